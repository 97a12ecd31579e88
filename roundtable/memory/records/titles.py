"""A record's title, without the numbering in front of it."""

import re

from roundtable.memory.records.document import Document, section_name
from roundtable.memory.records.fields import Fields
from roundtable.memory.records.inline import plain, words
from roundtable.memory.records.references import number_of
from roundtable.memory.records.values import Status, stem_of
from roundtable.memory.records.vocabulary import STANDARD_SECTIONS, STATUSES

_KIND = r"(?:(?:architectur(?:e|al) |any )?decision(?: record)?(?: \(adr\))?|m?adr|rfc|title)"
_SEPARATOR = r"(?: ?[:：|–—] ?| -+ |\. |\) )"
_NUMBER = r"(?:\d{4}-\d\d-\d\d|\d{1,8}[a-z]?(?:[.-]\d{1,4})?)"
_NUMBERING = re.compile(
    rf"\[(?:{_KIND}[ _#-]{{0,2}}{_NUMBER}|{_NUMBER}|{_KIND})\](?:{_SEPARATOR}| )"
    rf"|(?!rfc ?[1-9]\d{{3}} \w){_KIND}[ _#:-]{{0,3}}{_NUMBER}(?:{_SEPARATOR}|[ _-]|$)"
    rf"|(?:{_KIND}|(?:(?-i:[A-Z]{{2,6}})[ -]0\d{{1,4}})|{_NUMBER}){_SEPARATOR}(?!\d\d\b)"
    rf"|0\d{{1,5}}[ ._-](?!\d)|\d{{1,4}}\.(?=[^\W\dx])|{_KIND}$",
    re.I,
)
_BARE_NUMBER = re.compile(r"(?:(?P<prefix>[A-Z]{2,6})[ -])?(?P<number>\d{1,8})(?::? |-)(?:[-–—] )?(?=\D)")
_ANCHOR = re.compile(r" ?\{[#:][^{}]*+\}$")
_STATUS_TAG = re.compile(r"^\[([^\[\]]++)\]:? ?|^([A-Z]{5,12}): |[\[(]([^\[\]()]++)[\])]$")


def find_title(document: Document, fields: Fields, name: str) -> str:
    heading = _cleaned(document.heading, name)
    stated = _cleaned(fields["title"][0].partition("\n")[0], name) if fields["title"] else ""
    in_front_matter = any(key.lower() == "title" for key, _ in document.front_matter.fields)
    # A site's menu may shorten the heading; any other title in front matter is the author's word.
    if stated and in_front_matter and stated.lower() not in heading.lower():
        return stated
    return heading or stated or _subtitle(document, name) or _from_file_name(name)


def status_in_title(heading: str) -> Status:
    """The status in a heading such as `[Superseded] Use cron`."""
    tag = _STATUS_TAG.search(_NUMBERING.sub("", plain(heading), count=1))
    said = words(tag[tag.lastindex or 0]).partition(" by ")[0] if tag else ""
    return STATUSES[said] if said in ("draft", "proposed", "deprecated", "superseded", "rejected") else "unknown"


def _cleaned(heading: str, name: str) -> str:
    title = _ANCHOR.sub("", plain(heading))
    for _ in range(2):  # "1. ADR: Use queues" is numbered twice
        numbering = _NUMBERING.match(title) or _bare_number(title, name)
        title = title[numbering.end() :].strip() if numbering else title
    return title


def _bare_number(title: str, name: str) -> re.Match[str] | None:
    """The number in "23 Logging" is the record's; the one in "12 Factor apps" is part of the title."""
    match = _BARE_NUMBER.match(title)
    record_number = number_of(name)
    if not match or not record_number:
        return None
    if int(match["number"]) == int(record_number):
        return match
    repeated_in_name = match["number"] in re.findall(r"\d+", name)
    starts_a_title = match[0].endswith(" ") and title[match.end()].isupper()
    return match if starts_a_title and len(match["number"]) < 4 and not (match["prefix"] or repeated_in_name) else None


def _subtitle(document: Document, name: str) -> str:
    """What titles a record whose heading is missing, or is only "ADR 7"."""
    first_line = next((line.strip() for line in document.opening.prose if line.strip()), "")
    if re.fullmatch(r"\*\*[^*]++\*\*", first_line) or (_NUMBERING.match(first_line) and not first_line[0].isdigit()):
        candidate = first_line
    else:
        candidate = document.blocks[0].heading if document.heading and document.blocks else ""
    is_a_section = section_name(candidate.partition(":")[0]) in STANDARD_SECTIONS or words(candidate) in STATUSES
    return "" if is_a_section else _cleaned(candidate, name)


def _from_file_name(name: str) -> str:
    stem = stem_of(name)
    slug = re.sub(r"(?i)^(?:adr[-_ ]?)?(?:\d{4}-\d\d-\d\d|\d++)[-_. ]++", "", stem)
    title = " ".join(re.sub(r"[-_]", " ", slug).split())
    return title[:1].upper() + title[1:] or stem or name
