"""Puts a record together from its parts."""

import datetime
import re

from roundtable.memory.records.dates import first_date, has_date
from roundtable.memory.records.document import Document, read_document, section_name
from roundtable.memory.records.fields import Fields, find_fields, own_lines
from roundtable.memory.records.gist import find_summary, find_tags
from roundtable.memory.records.inline import plain, words
from roundtable.memory.records.statuses import read_status, status_lines
from roundtable.memory.records.supersession import find_supersession, successor_in
from roundtable.memory.records.titles import find_title, status_in_title
from roundtable.memory.records.values import Record, Section, Status, stem_of
from roundtable.memory.records.vocabulary import STATUSES

_BANNER = re.compile(
    r"(?:(?:note|warning|important|caution|update) )*(?:(?:this (?:adr|decision|record|document) (?:is|was|has been) )"
    r"(?:now )?)?(?P<status>deprecated|superseded|rejected|withdrawn|retracted|obsolete)(?:$| (?:by|on|see|in fav))"
)
_LONGEST_DATELINE = 6  # words


def parse_record(text: str, name: str, *, day_first: bool | None = None) -> Record:
    """Read any text as a record. `name` is the file's name; `day_first` settles dates such as 01/02/2024."""
    document = read_document(text, name)
    fields = find_fields(document)
    status, stated_in = _status(document, fields, day_first)
    supersession = find_supersession(document, fields)
    successor = next(iter(supersession.superseded_by), None)
    if successor and status not in ("rejected", "retracted"):
        status = "superseded"
    elif status == "superseded":
        successor = successor_in(stated_in, document)
    return Record(
        title=find_title(document, fields, name),
        status=status,
        date=_date(document, fields, stated_in, name, day_first),
        superseded_by=successor,
        supersedes=tuple(dict.fromkeys(supersession.supersedes)),
        sections=_sections(document),
        summary=find_summary(document),
        topics=find_tags(document),
    )


def _status(document: Document, fields: Fields, day_first: bool | None) -> tuple[Status, str]:
    """The status, and the text that states it."""
    for value in (*fields["status"], *_unlabelled_statuses(document)):
        if (status := read_status(value, day_first)) != "unknown":
            return status, value
    return status_in_title(document.heading), ""


def _unlabelled_statuses(document: Document) -> list[str]:
    """Lines under the title that need no label: "Accepted 2024-03-01", or a banner on an outdated record."""
    return [
        re.sub(r"(?i)^\W*+(?:note|warning|important|caution|update)\b", "", line)
        for line in own_lines(document.opening.prose)[:5]
        if _BANNER.match(words(line)) or re.sub(r"(?: on)?(?: \d+)+$", "", words(line)) in STATUSES
    ]


def _date(document: Document, fields: Fields, status: str, name: str, day_first: bool | None) -> datetime.date | None:
    in_name = re.sub(r"^(\d{1,4}[-_])(?=\d{4}-?\d\d-?\d\d)", "", stem_of(name))
    datelines = [line for line in own_lines(document.opening.prose)[:3] if _is_dateline(line)]
    changelogs = [block.prose for block in document.blocks[:1] if section_name(block.heading) == "changelog"]
    for value in (
        *fields["date"],
        *fields["created"],
        *_status_datelines(status),
        *datelines,
        in_name,
        *fields["updated"],
        *(line for changelog in changelogs for line in own_lines(changelog)),
    ):
        for line in value.split("\n")[:3]:
            # An ambiguous date is still the record's date: a lesser one must not stand in for it.
            if has_date(line):
                return first_date(line, day_first) or first_date(in_name, day_first)
    return None


def _status_datelines(status: str) -> list[str]:
    """The lines of a status that date it. In a history, acceptance is the decision's date."""
    dating = [line for line in status_lines(status) if read_status(line) != "unknown" or _is_dateline(line)]
    return sorted(dating, key=lambda line: read_status(line) != "accepted")


def _is_dateline(line: str) -> bool:
    is_another_field = re.match(r"[^\d:]*+:", line)
    return not is_another_field and len(plain(line).split()) <= _LONGEST_DATELINE and has_date(line)


def _sections(document: Document) -> tuple[Section, ...]:
    sections = (
        Section(plain(block.heading), block.text.strip("\n").rstrip()) for block in (document.opening, *document.blocks)
    )
    return tuple(section for section in sections if section.heading or section.text)
