"""Tells templates, indexes and broken files from the records that they sit among."""

import re

from roundtable.memory.records.dates import has_date
from roundtable.memory.records.document import Document, read_document, section_name
from roundtable.memory.records.fields import Fields, find_fields
from roundtable.memory.records.inline import LONGEST_LINE, plain, words
from roundtable.memory.records.references import number_of
from roundtable.memory.records.statuses import is_menu, read_status
from roundtable.memory.records.values import stem_of
from roundtable.memory.records.vocabulary import DECISION_SECTIONS

_TEMPLATE_NAME = re.compile(
    r"(?:(?:\d+|x+|n+|yyyy\w*|mm|dd|m?adr\d*|rfc|architecture|architectural|decisions?|records?) )*"
    r"(?:template|skeleton)(?: (?:m?adr|bare|minimal|short|long|full|simple|v?\d+))*"
)
_INDEX_NAME = re.compile(
    r"(?:0+ )?(?:(?:adrs?|decisions?) )?(?:readme(?: \w\w){0,2}|index|toc|contents|table of contents|summary|sidebar)"
)
_HOUSEKEEPING_NAMES = ("license", "licence", "changelog", "contributing", "code of conduct")
_PLACEHOLDER_TITLE = re.compile(
    r"(?:(?:adr|rfc)?[ -]?(?:\d+|[nx]+|number|[\[{<][^\]}>]*+[\]}>]+)[.:]? (?:- )?|adr: )?"
    r"(?:[\[{<][^\]}>]*+[\]}>]+|\$\{?\w+\}?|(?:(?:short|your|adr|decision) )*title(?: (?:goes )?here| of .*)?"
    r"|(?:(?:m?adr|architecture|architectural|decision|record) )*template)"
)
_PLACEHOLDER = re.compile(r"\W*?(?:[\[{<][^\[\]{}<>]{8,}+[\]}>]+\W*+$|\{\{)")
_PROMPT = re.compile(r"\W*+(?:what\b.*\?|(?:describe|explain|state|this section)\b.*)\W*", re.I)
_PLACEHOLDER_DATE = re.compile(r"yyyy|dd.mm|mm.dd|^\W*+date\W*+$", re.I)
_LISTED_LINK = re.compile(r"\s*+(?:[-*+|]|\d++\.|\[).*?(?:\]\((?!#|https?:)|\[\[|:doc:)")
_TABLE_OF_CONTENTS = re.compile(r"^\.\. toctree::|^```\{toctree\}", re.M)


def skip_reason(text: str, name: str) -> str | None:
    """Why the file is no record, or None if it may be one."""
    document = read_document(text, name)
    if fault := document.front_matter.fault:
        return f"its front matter cannot be read: {fault}"
    fields = find_fields(document)
    lines = [line for block in (document.opening, *document.blocks) for line in block.text.split("\n")]
    content = [line[:LONGEST_LINE] for line in lines if re.search(r"[^\W_]", line)]
    named = words(stem_of(name).replace("_", " "))
    if _is_template(document, fields, named, content):
        return "it is a template"
    if not content and not any(fields.values()) and not (document.heading and number_of(name)):
        return "it is empty"
    if _states_a_decision(document, fields):
        return None
    if named in _HOUSEKEEPING_NAMES:
        return "it is a licence, change log or contributors' guide"
    if _INDEX_NAME.fullmatch(named) or (number_of(name) in (None, "0") and _only_lists_files(content)):
        return "it is an index or README"
    return None


def _is_template(document: Document, fields: Fields, named: str, content: list[str]) -> bool:
    """One sign is not enough: real records are about templates, and keep a placeholder or two."""
    is_numbered = number_of(named) not in (None, "0")
    if _TEMPLATE_NAME.fullmatch(named) and not is_numbered:
        return True
    title = document.heading or next(filter(None, fields["title"]), "title" if fields["title"] else "")
    is_filled_in = _has_status(fields) or any(map(has_date, fields["date"]))
    signs = (
        "template" in named.split() and not is_numbered and not is_filled_in,
        bool(_PLACEHOLDER_TITLE.fullmatch(plain(title).lower())),
        _has_blank_fields(fields),
        _has_blank_body(document, content),
    )
    return sum(signs) >= 2


def _has_blank_fields(fields: Fields) -> bool:
    offers_statuses = any(is_menu(value) or words(value) == "status" for value in fields["status"])
    return (offers_statuses and not _has_status(fields)) or any(map(_PLACEHOLDER_DATE.search, fields["date"]))


def _has_blank_body(document: Document, content: list[str]) -> bool:
    decisions = [block.text.strip() for block in document.blocks if section_name(block.heading) == "decision"]
    if decisions and _PROMPT.fullmatch(decisions[0][:LONGEST_LINE]):
        return True
    return sum(bool(_PLACEHOLDER.match(line)) for line in content) * 3 >= len(content)


def _has_status(fields: Fields) -> bool:
    return any(read_status(value) != "unknown" for value in fields["status"])


def _states_a_decision(document: Document, fields: Fields) -> bool:
    """Some projects keep each record as the README or index of its own folder."""
    sections = {section_name(block.heading) for block in document.blocks}
    if sections & DECISION_SECTIONS:
        return _has_status(fields) or len(sections & {*DECISION_SECTIONS, "context"}) > 1
    in_front_matter = any(key.lower() == "status" for key, _ in document.front_matter.fields)
    return _has_status(fields) and (in_front_matter or bool(sections & {"context", "motivation", "proposal"}))


def _only_lists_files(content: list[str]) -> bool:
    links = sum(bool(_LISTED_LINK.match(line)) for line in content)
    return bool(_TABLE_OF_CONTENTS.search("\n".join(content))) or (links > 1 and links >= len(content) * 0.6)
