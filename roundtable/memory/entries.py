"""Entries in the index: everything that a project knows, in one table with its full text."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from sqlite_utils import Database

from roundtable.protocol.passage import Authority, Passage, Status
from roundtable.protocol.words import terms

Kind = Literal["record", "decision"]

SCHEMA = """
    CREATE TABLE entries (
        number INTEGER PRIMARY KEY, id TEXT UNIQUE, project TEXT, kind TEXT, title TEXT, status TEXT, date TEXT,
        source TEXT, authority TEXT, position INTEGER, successor TEXT, text TEXT, sections TEXT
    );
    CREATE INDEX entries_by_position ON entries (project, position);
    CREATE VIRTUAL TABLE entry_terms USING fts5(shelf, title, body, tokenize = "ascii tokenchars '-'");
"""
_LISTED = "id, kind, title, status, date, source, authority, successor"


@dataclass(frozen=True)
class Listing:
    id: str
    kind: Kind
    title: str
    status: Status
    date: str | None
    source: str
    authority: Authority
    successor: str | None


@dataclass(frozen=True)
class Entry(Listing):
    text: str
    sections: Sequence[tuple[str, str]]  # heading and text

    @classmethod
    def of_decision(cls, passage: Passage) -> "Entry":
        about = passage.model_dump(include={"title", "status", "date", "source", "authority", "text"})
        return cls(id=passage.entry, kind="decision", successor=None, sections=[("", passage.text)], **about)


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
    row = (
        *(entry.id, project, entry.kind, entry.title, entry.status, entry.date, entry.source, entry.authority),
        *(position, entry.successor, entry.text, json.dumps(entry.sections, ensure_ascii=False)),
    )
    number = db.execute(f"INSERT INTO entries VALUES (NULL, {', '.join('?' * len(row))})", row).lastrowid
    db.execute(
        "INSERT INTO entry_terms (rowid, shelf, title, body) VALUES (?, ?, ?, ?)",
        [number, shelf(project, entry.authority), found_by.title, found_by.body],
    )


def remove(db: Database, entry_id: str) -> None:
    if known := db.execute("SELECT number FROM entries WHERE id = ?", [entry_id]).fetchone():
        db.execute("DELETE FROM entry_terms WHERE rowid = ?", known)
        db.execute("DELETE FROM entries WHERE number = ?", known)


def get(db: Database, entry_id: str) -> Entry | None:
    for row in db.query(f"SELECT {_LISTED}, text, sections FROM entries WHERE id = ?", [entry_id]):
        row["sections"] = json.loads(row["sections"])
        return Entry(**row)
    return None


def listing(db: Database, entry_id: str) -> Listing:
    return Listing(*db.execute(f"SELECT {_LISTED} FROM entries WHERE id = ?", [entry_id]).fetchone())


def listings(db: Database, project: str) -> list[Listing]:
    query = (
        f"SELECT {_LISTED} FROM entries WHERE project = ? ORDER BY kind DESC, iif(kind = 'record', source, position)"
    )
    return [Listing(*row) for row in db.execute(query, [project])]


def ruled_after(db: Database, project: str, entry_id: str) -> list[str]:
    """What people have decided or imported since this entry was made."""
    query = """SELECT id FROM entries WHERE project = ? AND authority IN ('person', 'document')
               AND position > (SELECT position FROM entries WHERE id = ?)"""
    return [each for (each,) in db.execute(query, [project, entry_id])]
