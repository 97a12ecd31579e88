"""Searching and reading memory, and keeping decisions in it."""

from dataclasses import asdict

from sqlite_utils import Database

from roundtable.api.replies import EntryReply, WholeEntry
from roundtable.api.requests import Search, Where
from roundtable.base.errors import NotFound
from roundtable.gates import record
from roundtable.memory import entries
from roundtable.protocol.gate import Gate
from roundtable.service.context import Context
from roundtable.service.places import locate


def remember_decision(db: Database, gate: Gate, position: int) -> None:
    """The index calls this whenever a gate's state changes."""
    if not record.is_evidence(gate):
        return entries.remove(db, gate.id)
    entry = entries.Entry.of_decision(record.as_passage(gate))
    found_by = entries.Terms.of(" ".join((entry.title, *gate.asked.topics)), record.searchable_text(gate))
    return entries.put(db, gate.project, entry, found_by, position=position)


async def search(context: Context, request: Search) -> list[EntryReply]:
    project = await caught_up(context, request)
    found = await context.rooms.memory.recall.search([context.scope(project)], request.q, request.limit)
    return [entry_reply(listing) for listing in found]


async def list_entries(context: Context, request: Where) -> list[EntryReply]:
    project = await caught_up(context, request)
    return [
        entry_reply(listing) for listing in await context.rooms.index.read(lambda db: entries.listings(db, project))
    ]


async def show_entry(context: Context, entry_id: str) -> WholeEntry:
    if (entry := await context.rooms.index.read(lambda db: entries.get(db, entry_id))) is None:
        raise NotFound(f"Memory has no entry {entry_id!r}.")
    return WholeEntry(**asdict(entry), superseded_by=entry.successor)


async def caught_up(context: Context, where: Where) -> str:
    place = await locate(context, where)
    if place.project and not place.disputed:
        await context.rooms.memory.refresh(place.project_id, place.checkout)
    return place.project_id


def entry_reply(listing: entries.Listing) -> EntryReply:
    return EntryReply(**asdict(listing), superseded_by=listing.successor)
