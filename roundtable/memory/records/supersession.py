"""Which records a record says it replaces, or is replaced by, as a whole."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from roundtable.memory.records.document import Document, section_name
from roundtable.memory.records.fields import Fields, own_blocks, own_lines
from roundtable.memory.records.inline import words
from roundtable.memory.records.references import first_link, leading_references, link_definitions
from roundtable.memory.records.statuses import IN_PART, status_lines
from roundtable.memory.records.vocabulary import LINK_SECTIONS

_VERB = (
    r"(?:(?P<replaced>(?:super[sc]ee?ded|replaced|obsoleted)[*_]{0,2}(?: on [\w ,/-]{6,20}?)?[ _-]{1,3}(?:by|with)"
    r"|deprecated in favou?r of)|super[sc]ee?des|replaces|obsoletes)(?![^\W_])"
)
_SUBJECT = r"\bthis (?:adr|rfc|decision|record|document|proposal|one)(?: record)?"
_AUXILIARIES = r"(?:(?:is|was|has|been|now|since|also|hereby|therefore|fully|entirely|and|but|later|then|it)[ *_]++)*+"
# Among a record's fields and links the subject goes without saying; in its body it has to be named.
_CLAIM_AMONG_FIELDS = re.compile(
    rf"(?:^|[^\w\s]|\d|accepted|approved|this|{_SUBJECT})[ _]*+{_AUXILIARIES}{_VERB}", re.I
)
_CLAIM_OPENING_A_LINE = re.compile(rf"^\W*+(?:(?:note|warning|update|important)\W++)?{_VERB}", re.I)
_CLAIM_IN_PROSE = re.compile(rf"{_SUBJECT}[ *_]++{_AUXILIARIES}{_VERB}", re.I)
_CONDITION = re.compile(r"\b(?:if|when|once|until|unless|whether)\b[^.]*+$", re.I)
_LIMITED_TO = re.compile(r"['’]s\b|\W*+(?:for|on the|with respect|as to|where)\b", re.I)
_MENTIONS_REPLACING = re.compile(r"super[sc]e|replace|obsolete|in favo", re.I)
_NAMES_A_RECORD = re.compile(r"\b(?:adr|rfc|decision|record)s?\W{0,3}\d|\b0\d|\.(?:md|rst)\b|\[\[|:doc:|:ref:", re.I)
_MOST_CLAIMS = 100


@dataclass
class Supersession:
    superseded_by: list[str] = field(default_factory=list)
    supersedes: list[str] = field(default_factory=list)


def find_supersession(document: Document, fields: Fields) -> Supersession:
    definitions = link_definitions("\n".join(block.text for block in (document.opening, *document.blocks)))
    found = Supersession()
    for values, references in (
        (fields["superseded_by"], found.superseded_by),
        (fields["supersedes"], found.supersedes),
    ):
        for line in "\n".join(values).split("\n")[:_MOST_CLAIMS]:
            references += _whole_references(line, definitions)
    for claim in _claims(document, fields):
        before, after = claim.string[: claim.end()], claim.string[claim.end() :]
        if not _CONDITION.search(before) and not IN_PART.search(before[-40:].rpartition(". ")[2]):
            references = found.superseded_by if claim["replaced"] else found.supersedes
            named = _whole_references(after, definitions)
            # In a sentence, "replaces 3 servers" and "replaces [Cron](https://…)" name no record.
            if claim.re is not _CLAIM_IN_PROSE or _NAMES_A_RECORD.search(after[:200]):
                references += named
    return found


def successor_in(status: str, document: Document) -> str | None:
    """The record that a superseded one points to in any other words, as in "Superseded, see ADR-7"."""
    definitions = link_definitions("\n".join(block.text for block in (document.opening, *document.blocks)))
    own = re.sub(r"(?i)(?:super[sc]ee?des|replaces|amends|amended).*", "", "\n".join(status_lines(status)))
    return first_link(own, definitions)


def _claims(document: Document, fields: Fields) -> Iterator[re.Match[str]]:
    for value in fields["status"][:2]:
        for line in status_lines(value):
            yield from _CLAIM_AMONG_FIELDS.finditer(line)
    mentions = [block for block in (document.opening, *own_blocks(document)) if _MENTIONS_REPLACING.search(block.text)]
    for block in mentions[:_MOST_CLAIMS]:
        if block is document.opening or section_name(block.heading) in LINK_SECTIONS:
            yield from filter(None, map(_CLAIM_OPENING_A_LINE.match, own_lines(block.prose)))
        for paragraph in own_lines(re.sub(r"(?<=\S) *+\n[ >]*+(?=[\w\[:`])", " ", "\n".join(block.prose)).split("\n")):
            yield from _CLAIM_IN_PROSE.finditer(paragraph)


def _whole_references(text: str, definitions: Mapping[str, str]) -> list[str]:
    references, rest = leading_references(text, definitions)
    qualifier = re.split(r"[.;](?:\s|$)|\bwhich\b|\bbecause\b", rest)[0]
    if IN_PART.search(words(qualifier)) or _LIMITED_TO.match(qualifier):
        return []
    return references
