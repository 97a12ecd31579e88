"""A file of any kind as an entry, or the reason why it is none. Pure functions of its text and path."""

import datetime
import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from roundtable.base.errors import InvalidInput
from roundtable.memory import claude_memory, kinds, minerva_work, records, rule_files
from roundtable.memory.entries import Entry, Terms
from roundtable.memory.kinds import FileKind
from roundtable.memory.knowledge import parsing as knowledge
from roundtable.memory.knowledge.named_files import named_files
from roundtable.memory.notes.parsing import parse_note
from roundtable.memory.records import Record, Section
from roundtable.memory.records.values import stem_of

_MOST_PATHS = 100
_FRONT_PAGE = re.compile(r"(?:readme|index)(?=\.)", re.IGNORECASE)
_CHANGE_LOG = re.compile(r"change[_ -]?log.*|changes|history|news|releases|release[_ -]?notes.*|whats[_ -]?new.*", re.I)
_GENERATED = re.compile(
    r"^\W*+(?:@generated|do not edit\W*+$|(?:code |(?:this )?(?:file|page|document\w*) (?:is|was|has been) )?"
    r"(?:auto(?:matically)?[ -]?generated (?:by|from|with|file)|generated (?:by|from|with|automatically))\b)",
    re.IGNORECASE | re.MULTILINE,
)
_LINK_TO_A_NEIGHBOUR = re.compile(r"\]\((?=\w[^():\s]*+\))")
_MARKED_WITHIN = 500  # characters from the top


@dataclass(frozen=True)
class Parsed:
    entry: Entry  # without an id, and as if it were trusted
    found_by: Terms
    superseded_by: str | None
    supersedes: tuple[str, ...]


def skip_reason(text: str, source: str, kind: FileKind) -> str | None:
    name, path = posixpath.basename(source), f"/{source}"
    if "/.minerva/worktrees/" in path:
        return "it belongs to one of minerva's worktrees"
    match kind:
        case "rules":
            return rule_files.skip_reason(text, source)
        case "knowledge":
            return knowledge.skip_reason(text, source)
        case "note":
            return _why_no_note(text, name)
    if "/.roundtable/" in path and not source.startswith("/"):
        return "it is neither knowledge nor a shared rule"
    if kind == "record":
        return records.skip_reason(text, name)
    if minerva_work.is_work_file(source):
        return minerva_work.skip_reason(text, source) or records.skip_reason(text, name)
    if "/.minerva/" in path and (reason := knowledge.no_entry_by_name(source)):
        return reason
    if _CHANGE_LOG.fullmatch(stem_of(name)):
        return "it is a change log"
    if _GENERATED.search(text[:_MARKED_WITHIN]):
        return "it is generated"
    # Among docs, a README or an index is a page like any other, unless it only lists the rest.
    return records.skip_reason(text, _FRONT_PAGE.sub("page", name))


def parse(text: str, source: str, kind: FileKind, day_first: bool | None) -> Parsed:
    record, more = _read(text, source, kind, day_first)
    sections = [(section.heading, section.text) for section in record.sections] or [("", record.summary)]
    body = "\n".join(f"{heading}\n{said}" for heading, said in sections)
    entry = Entry(
        id="",
        kind=kind,
        title=record.title,
        status=record.status,
        date=record.date.isoformat() if record.date else None,
        source=source,
        authority="document",
        summary=record.summary,
        topics=list(record.topics),
        text=text,
        sections=sections,
    )
    paths = more.pop("paths", None) or ([] if kind == "knowledge" else _paths_in(body, source))
    entry = replace(entry, paths=[path for path in paths if path != source][:_MOST_PATHS], **more)
    found_by = Terms.of(
        " ".join((entry.title, *entry.topics)),
        "\n".join((source, body, "" if entry.summary in body else entry.summary)),
    )
    if entry.kind not in ("record", "knowledge"):
        return Parsed(entry, found_by, None, ())
    return Parsed(entry, found_by, record.superseded_by, record.supersedes)


def signs_of_a_record(record: Record) -> int:
    """A status is one, and a section for the decision another."""
    decides = any(section.heading.lower().startswith("decision") for section in record.sections)
    return decides + (record.status != "unknown")


def _paths_in(body: str, source: str) -> list[str]:
    """A link leads from the file's own folder, also without `./`."""
    return named_files(_LINK_TO_A_NEIGHBOUR.sub("](./", body).split("\n"), source)


def _read(text: str, source: str, kind: FileKind, day_first: bool | None) -> tuple[Record, dict[str, Any]]:
    """What all kinds have, and the fields of an entry that this kind sets."""
    name = posixpath.basename(source)
    if kind == "knowledge":
        known = knowledge.parse_knowledge(text, source)
        record = replace(known.record, summary=known.summary, topics=(known.theme.lower(),) if known.theme else ())
        return record, {"type": known.type, "paths": known.paths}
    if kind == "rules":
        rules = rule_files.parse_rules(text, source)
        record = replace(_in_force(rules.title, None, rules.sections), summary=rules.summary, topics=rules.topics)
        return record, {"always_on": rules.always_on, "paths": rules.globs}
    if kind == "note":
        return _read_note(text, source)
    if minerva_work.is_work_file(source):
        return minerva_work.parse_work(text, source), {}
    record = records.parse_record(text, name, day_first=day_first)
    is_a_record = signs_of_a_record(record) >= (1 if kinds.NUMBERED.match(name) else 2)
    return record, {"kind": "record"} if is_a_record else {}


def _read_note(text: str, source: str) -> tuple[Record, dict[str, Any]]:
    name, layer = posixpath.basename(source), "personal" if kinds.is_personal(source) else "shared"
    record = records.parse_record(text, name)
    try:
        note = parse_note(text, name)
    except InvalidInput:  # stored when notes were read less strictly; the index must still be built
        return record, {}
    summary = f"Status of {note.date or 'unknown date'}: {note.summary}" if note.is_status else note.summary
    record = replace(_in_force(note.title, note.date, note.sections), summary=summary, topics=record.topics)
    return (
        replace(record, status="deprecated") if note.tier == "archive" else record,
        {"type": layer, "always_on": note.tier == "always", "paths": note.paths},
    )


def _in_force(title: str, date: datetime.date | None, sections: Sequence[Section]) -> Record:
    return Record(title, "accepted", date, superseded_by=None, supersedes=(), sections=tuple(sections))


def _why_no_note(text: str, name: str) -> str | None:
    if name.lower() == "readme.md" or claude_memory.is_index(text, name):
        return "it is an index or README"
    try:
        parse_note(text, name)
    except InvalidInput as error:
        return str(error)
    return None
