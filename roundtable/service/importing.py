"""Importing files into memory."""

from pathlib import Path

import anyio.to_thread

from roundtable.api.importing import Import, ImportReply, Skipped
from roundtable.base.errors import Conflict, Forbidden, InvalidInput
from roundtable.memory.discovery import is_plain_name, record_folders
from roundtable.memory.reading import Root, source_of
from roundtable.service.context import Context
from roundtable.service.places import Place, locate


async def import_records(context: Context, request: Import) -> ImportReply:
    place = await locate(context, request, create=True)
    by_person = context.principal.role == "human"
    roots = await anyio.to_thread.run_sync(_roots, request.paths, place, by_person)
    if not request.paths:
        # What was imported before is read again, so that a folder that was renamed or emptied leaves memory.
        known = {root.path for root in roots}
        earlier = await context.rooms.memory.importer.roots(place.project_id) if place.checkout else ()
        roots += [root for root in earlier if root.path not in known and not root.path.startswith("/")]
    if not roots:
        raise InvalidInput("No folder of decision records was found here. Name one: `roundtable import PATH`.")
    return await import_roots(context, place, roots)


async def import_roots(context: Context, place: Place, roots: list[Root]) -> ImportReply:
    if place.dispute:
        raise Conflict(place.dispute)
    report = await context.rooms.memory.importer.run(
        place.project_id,
        place.checkout,
        roots,
        by_person=context.principal.role == "human",
        actor=context.actor,
    )
    await context.rooms.memory.recall.settle(place.project_id)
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
