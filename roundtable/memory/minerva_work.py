"""The files that minerva keeps for a piece of work: proposal, replan, follow-ups and scratchpad."""

import re
from dataclasses import replace

from roundtable.memory.records import Record, Section, parse_record
from roundtable.memory.records.dates import first_date
from roundtable.memory.records.document import read_document, section_name
from roundtable.memory.records.gist import first_words

_WORK_FILE = re.compile(
    r"(?:^|/)\.minerva/work/(?:archive/)?(?P<id>\d{4}-\d\d-\d\d|\d++)?-?(?P<slug>[^/]++)/(?:[^/]++/)*(?P<name>[^/]+)\.md$"
)


def is_work_file(source: str) -> bool:
    return bool(_WORK_FILE.search(source))


def skip_reason(text: str, source: str) -> str | None:
    if _is_scratchpad(source) and not _decisions(text):
        return "it is a scratchpad without decisions"
    return None


def parse_work(text: str, source: str) -> Record:
    work = _WORK_FILE.search(source)
    assert work is not None  # only work files come here
    record, subject = parse_record(text, f"{work['name']}.md"), work["slug"].replace("-", " ")
    names_its_work = len(record.title.split()) > 1 and record.title.lower() not in ("follow ups", "follow up")
    title = record.title if names_its_work else f"{record.title}: {subject}"
    record = replace(record, title=title, date=record.date or first_date(work["id"] or "", None))
    if not _is_scratchpad(source) or not (decisions := _decisions(text)):
        return record
    return replace(
        record,
        title=f"Decisions: {subject}",
        date=first_date(decisions[-1].heading, None) or record.date,
        summary=first_words(decisions[0].text.split("\n")),
        sections=decisions,
    )


def _is_scratchpad(source: str) -> bool:
    return source.rpartition("/")[2].startswith("scratchpad")


def _decisions(text: str) -> tuple[Section, ...]:
    """The rest of a scratchpad is an agent thinking aloud."""
    blocks = read_document(f"# Scratchpad\n\n{text}", "scratchpad.md").blocks
    return tuple(
        Section(block.heading, block.text.strip())
        for block in blocks
        if "decisions" in section_name(block.heading).split()[:2] and block.text.strip()
    )
