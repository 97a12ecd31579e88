"""Memory: importing, searching, and keeping decisions in it."""

from dataclasses import asdict
from pathlib import Path

import anyio.to_thread
from sqlite_utils import Database

from roundtable.api.replies import EntryReply, ImportReply, Skipped, WholeEntry
from roundtable.api.requests import Import, Search, Where
from roundtable.base.errors import Conflict, Forbidden, InvalidInput, NotFound
from roundtable.gates import record
from roundtable.memory import entries, recall
from roundtable.memory.discovery import is_plain_name, record_folders
from roundtable.memory.reading import Root, source_of
from roundtable.protocol.gate import Gate
from roundtable.service.context import Context
from roundtable.service.places import Place, locate


def remember_decision(db: Database, gate: Gate, position: int) -> None:
    """The index calls this whenever a gate's state changes."""
    if not record.is_evidence(gate):
        return entries.remove(db, gate.id)
    entry = entries.Entry.of_decision(record.as_passage(gate))
    found_by = entries.Terms.of(" ".join((entry.title, *gate.asked.topics)), record.searchable_text(gate))
    return entries.put(db, gate.project, entry, found_by, position=position)


async def import_records(context: Context, request: Import) -> ImportReply:
    place = await locate(context, request, create=True)
    by_person = context.principal.role == "human"
    roots = await anyio.to_thread.run_sync(_roots, request.paths, place, by_person)
    if not request.paths:
        # What was imported before is read again, so that a folder that was renamed or emptied leaves memory.
        known = {root.path for root in roots}
        earlier = await context.rooms.importer.roots(place.project_id) if place.checkout else ()
        roots += [root for root in earlier if root.path not in known and not root.path.startswith("/")]
    if not roots:
        raise InvalidInput("No folder of decision records was found here. Name one: `roundtable import PATH`.")
    return await import_roots(context, place, roots)


async def import_roots(context: Context, place: Place, roots: list[Root]) -> ImportReply:
    if place.dispute:
        raise Conflict(place.dispute)
    report = await context.rooms.importer.run(
        place.project_id,
        place.checkout,
        roots,
        by_person=context.principal.role == "human",
        actor=context.actor,
    )
    return ImportReply(
        project=context.rooms.registry.name_of(place.project_id),
        imported=report.imported,
        unchanged=report.unchanged,
        removed=report.removed,
        skipped=[Skipped(path=path, reason=reason) for path, reason in report.skipped.items()],
        roots=list(dict.fromkeys(root.path for root in roots)),
    )


def discovered_roots(place: Place) -> list[Root]:
    searched = place.checkout or place.callers
    folders = record_folders(searched) if searched else {}
    return [Root(path=source_of(folder, place.checkout), recursive=deep) for folder, deep in folders.items()]


def _roots(paths: list[str], place: Place, by_person: bool) -> list[Root]:
    roots = [] if paths else discovered_roots(place)
    for written in paths:
        if not Path(written).is_absolute():
            raise InvalidInput(f"paths: {written!r} is not an absolute path.")
        try:
            path = Path(written).resolve(strict=True)
        except (OSError, RuntimeError):
            raise InvalidInput(f"There is no file or folder {written}.") from None
        if not is_plain_name(str(path)):
            raise InvalidInput(f"{written} leads to a name that is not plain text.")
        roots.append(Root(path=source_of(path, place.checkout), recursive=True))
    if not by_person and (outside := [root.path for root in roots if root.path.startswith("/")]):
        raise Forbidden(f"Only a person may import from outside the project's checkout: {outside[0]}")
    return roots


async def search(context: Context, request: Search) -> list[EntryReply]:
    project = await _caught_up(context, request)
    found = await context.rooms.index.read(
        lambda db: [entries.listing(db, each) for each in recall.search(db, project, request.q, request.limit)]
    )
    return [_reply(listing) for listing in found]


async def list_entries(context: Context, request: Where) -> list[EntryReply]:
    project = await _caught_up(context, request)
    return [_reply(listing) for listing in await context.rooms.index.read(lambda db: entries.listings(db, project))]


async def show_entry(context: Context, entry_id: str) -> WholeEntry:
    if (entry := await context.rooms.index.read(lambda db: entries.get(db, entry_id))) is None:
        raise NotFound(f"Memory has no entry {entry_id!r}.")
    return WholeEntry(**asdict(entry), superseded_by=entry.successor)


async def _caught_up(context: Context, where: Where) -> str:
    place = await locate(context, where)
    if place.project and not place.disputed:
        await context.rooms.importer.follow_base(place.project_id, place.checkout)
    return place.project_id


def _reply(listing: entries.Listing) -> EntryReply:
    return EntryReply(**asdict(listing), superseded_by=listing.successor)
