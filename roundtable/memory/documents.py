"""Imported files: their events, and the view that turns them into entries."""

import posixpath
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal
from urllib.parse import unquote
from weakref import WeakValueDictionary

from sqlite_utils import Database

from roundtable.memory import entries
from roundtable.memory.records import Record, parse_record, resolve_reference
from roundtable.memory.records.references import number_of
from roundtable.memory.records.values import stem_of
from roundtable.protocol.values import Prose, Value, digest
from roundtable.store.events import Event
from roundtable.store.reader import Reader

PREFIX = "document/"
_IN_FORCE = ("accepted", "unknown", "superseded")  # the last leads on to one that is


class DocumentStored(Value, frozen=True):
    """A file's text as it was trusted. The file can change afterwards, so the journal must keep it."""

    type: Literal["document_stored"] = "document_stored"
    source: Prose
    text: Prose
    vouched_by: Literal["person", "base_branch"] | None
    day_first: bool | None  # how its folder writes dates


@dataclass(frozen=True)
class Parsed:
    record: Record
    found_by: entries.Terms


_parsed: WeakValueDictionary[DocumentStored, Parsed] = WeakValueDictionary()


def parse(stored: DocumentStored) -> Parsed:
    """While an import holds on to the result, the index's one thread, which all projects wait for, need not parse."""
    if (parsed := _parsed.get(stored)) is None:
        record = parse_record(stored.text, posixpath.basename(stored.source), day_first=stored.day_first)
        body = "\n".join([stored.source, *(f"{section.heading}\n{section.text}" for section in record.sections)])
        parsed = _parsed[stored] = Parsed(record, entries.Terms.of(record.title, body))
    return parsed


def document_id(project: str, source: str) -> str:
    return f"r-{digest(project, source)[:12]}"


class DocumentView:
    schema = f"""{entries.SCHEMA}
        CREATE TABLE supersession_claims (claimant TEXT, project TEXT, reference TEXT, is_newer INTEGER);
        CREATE INDEX claims_by_claimant ON supersession_claims (claimant);
        CREATE TABLE documents (id TEXT PRIMARY KEY, project TEXT, source TEXT, own_status TEXT, trusted INTEGER);
        CREATE INDEX documents_by_project ON documents (project);
    """

    def apply(self, db: Database, events: Sequence[Event], journal: Reader) -> None:
        latest = {event.stream: event for event in events if event.stream.startswith(PREFIX)}
        for stream, event in latest.items():
            entry_id = stream.removeprefix(PREFIX)
            entries.remove(db, entry_id)
            db.execute("DELETE FROM documents WHERE id = ?", [entry_id])
            db.execute("DELETE FROM supersession_claims WHERE claimant = ?", [entry_id])
            if event.type == "document_stored":
                _put(db, entry_id, journal.with_text([event])[0])
        for project in {event.project for event in latest.values()}:
            _link_successors(db, str(project))


def _put(db: Database, entry_id: str, event: Event) -> None:
    stored, project = DocumentStored(**event.body), str(event.project)
    parsed, trusted = parse(stored), stored.vouched_by is not None
    record = parsed.record
    status = record.status if trusted or record.status == "retracted" else "proposed"
    entry = entries.Entry(
        id=entry_id,
        kind="record",
        title=record.title,
        status=status,
        date=record.date.isoformat() if record.date else None,
        source=stored.source,
        authority="document" if trusted else "unreviewed",
        successor=None,
        text=stored.text,
        sections=[(section.heading, section.text) for section in record.sections],
    )
    entries.put(db, project, entry, parsed.found_by, position=event.position)
    db.execute("INSERT INTO documents VALUES (?, ?, ?, ?, ?)", [entry_id, project, stored.source, status, trusted])
    claims = [(record.superseded_by, False)] if record.superseded_by else []
    if status not in ("proposed", "rejected", "retracted"):
        claims += [(reference, True) for reference in record.supersedes]
    for reference, is_newer in claims if trusted else ():
        db.execute("INSERT INTO supersession_claims VALUES (?, ?, ?, ?)", [entry_id, project, reference, is_newer])


def _link_successors(db: Database, project: str) -> None:
    db.execute(
        """UPDATE entries SET successor = NULL, status = (SELECT own_status FROM documents WHERE id = entries.id)
           WHERE project = ? AND successor IS NOT NULL""",
        [project],
    )
    statuses = dict(db.execute("SELECT id, own_status FROM documents WHERE project = ?", [project]).fetchall())
    # Of several successors the last stays: one that holds, and of those the highest numbered.
    pairs = sorted(_superseding_pairs(db, project), key=lambda pair: statuses[pair[1]] in _IN_FORCE)
    successors = dict(pairs)
    for older, newer in successors.items():
        passed = {older}
        while statuses[newer] == "retracted" and newer not in passed and newer in successors:
            passed.add(newer)
            newer = successors[newer]
        if statuses[older] != "retracted" and newer != older:
            db.execute("UPDATE entries SET successor = ?, status = 'superseded' WHERE id = ?", [newer, older])


def _superseding_pairs(db: Database, project: str) -> list[tuple[str, str]]:
    """Older and newer, in the order of the newer one's path. Only a trusted record supersedes another."""
    ids = dict(db.execute("SELECT source, id FROM documents WHERE project = ? AND trusted", [project]).fetchall())
    sources = {entry_id: source for source, entry_id in ids.items()}
    by_handle: dict[str, list[str]] = defaultdict(list)
    for source in ids:
        for handle in _handles(source):
            by_handle[handle].append(source)
    pairs = []
    claims = db.execute("SELECT claimant, reference, is_newer FROM supersession_claims WHERE project = ?", [project])
    for claimant, reference, is_newer in claims.fetchall():
        linked = unquote(reference).partition("#")[0].rstrip("/")
        candidates = [source for handle in _handles(linked) for source in by_handle[handle]]
        if other := resolve_reference(reference, sources[claimant], candidates):
            pairs.append((ids[other], claimant) if is_newer else (claimant, ids[other]))
    return sorted(pairs, key=lambda pair: sources[pair[1]])


def _handles(path: str) -> list[str]:
    """What a reference shares with the file it means, so that it need not be compared with every file."""
    return [stem_of(path).lower().removesuffix(".html"), *filter(None, [number_of(path)])]
