"""Working and personal notes in the index. Shared ones get there through the importer, which weighs authority."""

import os
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TypeVar

import anyio
import anyio.to_thread
from sqlite_utils import Database

from roundtable.base.errors import InvalidInput, Unavailable
from roundtable.base.home import Home
from roundtable.memory import entries
from roundtable.memory.notes.folders import folders_of
from roundtable.memory.notes.notebook import Notebook
from roundtable.memory.notes.settings import read_settings
from roundtable.memory.notes.stored import load, note_id, today
from roundtable.store.events import Event
from roundtable.store.index import Index
from roundtable.store.reader import Reader
from roundtable.workspace.checkout import Checkout

T = TypeVar("T")

_CLOCK_TICK_NS = 50_000_000


class NoteView:
    schema = """
        CREATE TABLE note_files (project TEXT, path BLOB, id TEXT, stamp TEXT, PRIMARY KEY (project, path));
    """

    def apply(self, db: Database, events: Sequence[Event], journal: Reader) -> None:
        """These notes live in files, not in the journal."""


@dataclass(frozen=True)
class _Reading:
    path: bytes
    id: str
    stamp: str
    entry: entries.Entry | None  # None for a file that is no note


@dataclass
class _Moved:
    read: list[_Reading] = field(default_factory=list)
    gone: list[bytes] = field(default_factory=list)
    any_deleted: bool = False  # and not merely in another clone


class Notes:
    def __init__(self, index: Index, home: Home) -> None:
        self._index, self._home = index, home
        self._using: dict[str | None, anyio.Lock] = defaultdict(anyio.Lock)
        self._following: dict[str, anyio.Lock] = defaultdict(anyio.Lock)

    async def use(
        self, project: str | None, checkout: Checkout | None, name: str | None, work: Callable[[Notebook], T]
    ) -> T:
        """One at a time in a project, so that no writer loses another's change."""

        def opened() -> T:
            return work(Notebook(project or "", folders_of(self._home, project, checkout, name), checkout))

        async with self._using[project]:
            return await anyio.to_thread.run_sync(opened)

    async def follow(self, project: str, checkout: Checkout | None, *, scrub: bool = True) -> None:
        """Bring the index up to date with the files. It runs before every read, so it must be cheap."""
        async with self._following[project]:
            query = "SELECT path, stamp FROM note_files WHERE project = ?"
            known = dict(await self._index.read(lambda db: db.execute(query, [project]).fetchall()))
            moved = await anyio.to_thread.run_sync(self._look, project, checkout, known)
            if moved.read or moved.gone:
                await self._index.read(lambda db: _store(db, project, moved))
        if scrub and moved.any_deleted:
            with suppress(Unavailable):  # another program that reads the index must not stop a search
                await self._index.scrub()

    def _look(self, project: str, checkout: Checkout | None, known: dict[bytes, str]) -> _Moved:
        moved, seen = _Moved(), set()
        settings, _ = read_settings(checkout)
        # A status also changes by growing old.
        dated = f" {today()} {settings.stale_after_days}"
        for folder in folders_of(self._home, project, checkout, None).values():
            for file in () if folder.layer == "shared" else folder.files():
                seen.add(path := os.fsencode(f"{folder.path}/{file}"))
                stamp = _stamp(path)
                if stamp and known.get(path) in (stamp, stamp + dated):
                    continue
                entry = None
                with suppress(InvalidInput):  # `note list` names it
                    stored = load(project, folder, file, settings)
                    entry, stamp = stored.as_entry(), stamp + (dated if stamp and stored.note.is_status else "")
                moved.read.append(_Reading(path, note_id(project, folder, file), stamp, entry))
        moved.gone = [path for path in known if path not in seen]
        moved.any_deleted = not all(map(os.path.lexists, moved.gone))
        return moved


def _stamp(path: bytes) -> str:
    """Empty for a file so new that another edit could leave its times the same."""
    try:
        facts = os.stat(path)  # noqa: PTH116 - making a Path costs more than the call
    except OSError:
        return "unreadable"
    if abs(time.time_ns() - facts.st_ctime_ns) < _CLOCK_TICK_NS:
        return ""
    return f"{facts.st_ino} {facts.st_size} {facts.st_mtime_ns} {facts.st_ctime_ns}"


def _store(db: Database, project: str, moved: _Moved) -> None:
    with db.atomic():
        for path in moved.gone:
            query = "DELETE FROM note_files WHERE project = ? AND path = ? RETURNING id"
            for (entry_id,) in db.execute(query, [project, path]).fetchall():
                entries.remove(db, entry_id)
        for each in moved.read:
            db.execute("REPLACE INTO note_files VALUES (?, ?, ?, ?)", [project, each.path, each.id, each.stamp])
            if (entry := each.entry) is None:
                entries.remove(db, each.id)
            else:
                found_by = entries.Terms.of(entry.title, "\n".join((*entry.paths, entry.summary, entry.text)))
                entries.put(db, project, entry, found_by, position=0)
