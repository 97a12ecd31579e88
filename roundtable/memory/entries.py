"""Entries in the index: everything that a project knows, in one table with its full text."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal

from sqlite_utils import Database

from roundtable.protocol.passage import Authority, Passage, Status
from roundtable.protocol.words import terms

# A decision is a gate's. Records, knowledge, rules and docs are files; notes and the log are agents' and people's own.
Kind = Literal["decision", "record", "knowledge", "rules", "doc", "note", "log"]

SCHEMA = """
    CREATE TABLE entries (
        number INTEGER PRIMARY KEY, id TEXT UNIQUE, project TEXT, kind TEXT, title TEXT, status TEXT, date TEXT,
        source TEXT, authority TEXT, position INTEGER, successor TEXT, type TEXT, summary TEXT, always_on INTEGER,
        personal INTEGER, pending TEXT, topics TEXT, paths TEXT, text TEXT, sections TEXT
    );
    CREATE INDEX entries_by_kind ON entries (project, kind, date);
    CREATE INDEX entries_always_on ON entries (project) WHERE always_on;
    CREATE INDEX entries_by_successor ON entries (successor) WHERE successor IS NOT NULL;
    CREATE TABLE entry_labels (number INTEGER, project TEXT, label TEXT, value TEXT);
    CREATE INDEX labels_by_entry ON entry_labels (number);
    CREATE INDEX labels_by_value ON entry_labels (project, label, value);
    CREATE INDEX entries_by_position ON entries (project, position);
    CREATE VIRTUAL TABLE entry_terms USING fts5(shelf, title, body, tokenize = "ascii tokenchars '-'");
"""


@dataclass(frozen=True, kw_only=True)
class Listing:
    id: str
    kind: Kind
    title: str
    status: Status
    date: str | None
    source: str
    authority: Authority
    successor: str | None = None
    type: str | None = None  # within its kind: a bug or a pattern, a blocker or a milestone
    summary: str = ""  # one line: what it decides or says
    always_on: bool = False  # in every dossier and briefing, whatever the subject
    personal: bool = False  # never in a dossier, which is a shared record
    pending: Literal["edited", "deleted"] | None = None  # what the checkout does to its file
    topics: Sequence[str] = ()
    paths: Sequence[str] = ()  # files and folders that it is about, from the repository's top


LISTED = ", ".join(field.name for field in fields(Listing))
_AS_JSON = ("topics", "paths", "sections")


@dataclass(frozen=True, kw_only=True)
class Entry(Listing):
    text: str
    sections: Sequence[tuple[str, str]]  # heading and text

    @classmethod
    def of_decision(cls, passage: Passage, **more: Any) -> "Entry":
        about = passage.model_dump(include={"title", "status", "date", "source", "authority", "text"})
        return cls(id=passage.entry, kind="decision", sections=[("", passage.text)], **about, **more)


def shelf(project: str, authority: Authority) -> str:
    """One full-text token for a project's entries of one authority."""
    return f"{project}-{authority}"


@dataclass(frozen=True)
class Terms:
    """What an entry is found by."""

    title: str
    body: str

    @classmethod
    def of(cls, title: str, body: str) -> "Terms":
        return cls(" ".join(terms(title)), " ".join(terms(body)))


def put(db: Database, project: str, entry: Entry, found_by: Terms, *, position: int) -> None:
    remove(db, entry.id)
    row = vars(entry) | {"project": project, "position": position}
    row |= {name: json.dumps(row[name], ensure_ascii=False) for name in _AS_JSON}
    number = db.execute(f"INSERT INTO entries ({', '.join(row)}) VALUES (:{', :'.join(row)})", row).lastrowid
    labels = [*(("topic", topic) for topic in entry.topics), *(("path", path) for path in entry.paths)]
    db.conn.executemany("INSERT INTO entry_labels VALUES (?, ?, ?, ?)", [(number, project, *each) for each in labels])
    db.execute(
        "INSERT INTO entry_terms (rowid, shelf, title, body) VALUES (?, ?, ?, ?)",
        [number, shelf(project, entry.authority), found_by.title, found_by.body],
    )


def remove(db: Database, entry_id: str) -> None:
    if known := db.execute("SELECT number FROM entries WHERE id = ?", [entry_id]).fetchone():
        db.execute("DELETE FROM entry_terms WHERE rowid = ?", known)
        db.execute("DELETE FROM entry_labels WHERE number = ?", known)
        db.execute("DELETE FROM entries WHERE number = ?", known)


def get(db: Database, entry_id: str) -> Entry | None:
    rows = db.query(f"SELECT {LISTED}, text, sections FROM entries WHERE id = ?", [entry_id])
    return next((Entry(**_decoded(row)) for row in rows), None)


def select(db: Database, condition: str, *values: object) -> list[Listing]:
    """`condition` is SQL, and may go on to an order and a limit."""
    return [Listing(**_decoded(row)) for row in db.query(f"SELECT {LISTED} FROM entries WHERE {condition}", values)]


def listing(db: Database, entry_id: str) -> Listing:
    return select(db, "id = ?", entry_id)[0]


def listings(db: Database, project: str) -> list[Listing]:
    return select(db, "project = ? ORDER BY kind DESC, iif(kind IN ('decision', 'log'), position, source)", project)


def _decoded(row: dict[str, Any]) -> dict[str, Any]:
    flags = {name: bool(row[name]) for name in ("always_on", "personal")}
    return row | flags | {name: json.loads(row[name]) for name in _AS_JSON if name in row}
