"""Bringing files into memory. One has authority as a person imported it, or as the base branch has it."""

import posixpath
from collections import defaultdict
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal

import anyio
import anyio.to_thread

from roundtable.base.errors import NotFound
from roundtable.memory.discovery import is_record_file
from roundtable.memory.documents import PREFIX, DocumentStored, document_id
from roundtable.memory.reading import Found, Root, read_from_base, read_roots
from roundtable.store.events import Draft, Event, Write
from roundtable.store.index import Index
from roundtable.store.journal import Journal
from roundtable.workspace.checkout import Checkout

_REMOVED, _FORGOTTEN = "document_removed", "document_forgotten"


@dataclass
class Report:
    imported: int = 0
    unchanged: int = 0
    removed: int = 0
    skipped: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class _Followed:
    """What a project has imported, and the commit of the base branch that memory has caught up with."""

    roots: tuple[Root, ...] = ()
    commit: str | None = None
    day_first: dict[str, bool] = field(default_factory=dict)


class Importer:
    def __init__(self, journal: Journal, index: Index) -> None:
        self._journal, self._index = journal, index
        self._locks: dict[str, anyio.Lock] = defaultdict(anyio.Lock)

    async def run(
        self,
        project: str,
        checkout: Checkout | None,
        roots: Sequence[Root],
        *,
        by_person: bool,
        actor: str,
        objection_to: Callable[[str], Awaitable[str | None]],
    ) -> Report:
        await self.follow_base(project, checkout)
        async with self._locks[project]:
            followed = await self._followed(project)
            found = await anyio.to_thread.run_sync(read_roots, roots, checkout)
            for source, text in list(found.texts.items()):
                if reason := await objection_to(text):
                    del found.texts[source]
                    found.skipped[source] = reason
            orders = await anyio.to_thread.run_sync(found.date_orders)
            day_first = followed.day_first | {folder: order for folder, order in orders.items() if order is not None}
            on_base = Found()
            if checkout and not by_person:
                on_base = await anyio.to_thread.run_sync(read_from_base, list(found.texts), checkout)

            report, writes = Report(skipped=found.skipped), []
            for source, text in found.texts.items():
                last = await self._last(project, source)
                if by_person:
                    stored = _stored(source, text, "person", day_first)
                elif last and (last.type == _FORGOTTEN or last.body.get("vouched_by")):
                    # What is trusted or erased stays so; an edit shows in the dossier beside the trusted text.
                    report.unchanged += 1
                    continue
                elif source in on_base.texts:
                    stored = _stored(source, on_base.texts[source], "base_branch", day_first)
                else:
                    stored = _stored(source, text, None, day_first)
                if _is_stored(stored, last):
                    report.unchanged += 1
                else:
                    report.imported += 1
                    writes.append(_write(project, source, stored))

            if by_person:
                gone = await self._gone(project, roots, found)
                report.removed = len(gone)
                writes += [_write(project, source, None) for source in gone]
            commit = followed.commit if followed.roots else checkout.base if checkout else None
            now_followed = _Followed(tuple(dict.fromkeys((*followed.roots, *roots))), commit, day_first)
            writes += [_note(project, now_followed)] if now_followed != followed else []
            if writes:
                await self._journal.append(writes, project=project, actor=actor)
            return report

    async def follow_base(self, project: str, checkout: Checkout | None) -> None:
        """Take in what has reached the base branch, below the imported roots, since memory last looked."""
        if checkout is None or not _is_behind(await self._followed(project), checkout):
            return
        async with self._locks[project]:
            if not _is_behind(followed := await self._followed(project), checkout):
                return
            if (changed := await anyio.to_thread.run_sync(checkout.changed_on_base, followed.commit)) is None:
                return
            sources = [
                source
                for source in changed
                if is_record_file(source)
                and source.isprintable()
                and any(root.holds(source) for root in followed.roots)
            ]
            found = await anyio.to_thread.run_sync(read_from_base, sources, checkout)
            day_first = {folder: order for folder, order in found.date_orders().items() if order is not None}
            day_first |= followed.day_first
            writes = [_note(project, _Followed(followed.roots, checkout.base, day_first))]
            for source in sources:
                last = await self._last(project, source)
                if last and last.type == _FORGOTTEN:
                    continue
                if source in found.texts:
                    stored = _stored(source, found.texts[source], "base_branch", day_first)
                    writes += [] if _is_stored(stored, last) else [_write(project, source, stored)]
                elif last and source not in found.skipped:
                    writes.append(_write(project, source, None))
            await self._journal.append(writes, project=project, actor="daemon")

    async def project_of(self, entry_id: str) -> str:
        if last := await self._journal.read(lambda journal: journal.last(PREFIX + entry_id)):
            return str(last.project)
        raise NotFound(f"There is no gate or record {entry_id!r}.")

    async def forget(self, project: str, entry_id: str, *, actor: str, also: Sequence[Write]) -> None:
        async with self._locks[project]:
            writes = [Write(PREFIX + entry_id, None, (Draft(_FORGOTTEN),)), *also]
            await self._journal.append(writes, project=project, actor=actor, erase=[entry_id])

    async def _last(self, project: str, source: str) -> Event | None:
        return await self._journal.read(lambda journal: journal.last(PREFIX + document_id(project, source)))

    async def _followed(self, project: str) -> _Followed:
        last = await self._journal.read(lambda journal: journal.last(f"roots/{project}"))
        if last is None:
            return _Followed()
        roots = tuple(Root(**root) for root in last.body["roots"])
        return _Followed(roots, last.body["commit"], dict(last.body["day_first"]))

    async def _gone(self, project: str, roots: Sequence[Root], found: Found) -> list[str]:
        """A file that is there and cannot be read keeps its last good text."""
        query = "SELECT source FROM documents WHERE project = ?"
        known = await self._index.read(lambda db: db.execute(query, [project]).fetchall())
        missing = (source for (source,) in known if source not in found.texts and source not in found.skipped)
        return [source for source in missing if any(root.holds(source) for root in roots)]


def _is_behind(followed: _Followed, checkout: Checkout) -> bool:
    return bool(followed.roots) and checkout.base not in (None, followed.commit)


def _stored(
    source: str, text: str, vouched_by: Literal["person", "base_branch"] | None, day_first: dict[str, bool]
) -> DocumentStored:
    order = day_first.get(posixpath.dirname(source))
    return DocumentStored(source=source, text=text, vouched_by=vouched_by, day_first=order)


def _is_stored(new: DocumentStored, last: Event | None) -> bool:
    if last is None or last.type != new.type:
        return False
    old = DocumentStored(**last.body)
    return (old.text, old.day_first, bool(old.vouched_by)) == (new.text, new.day_first, bool(new.vouched_by))


def _write(project: str, source: str, stored: DocumentStored | None) -> Write:
    entry_id = document_id(project, source)
    return Write(PREFIX + entry_id, None, (Draft.of(stored, owner=entry_id) if stored else Draft(_REMOVED),))


def _note(project: str, followed: _Followed) -> Write:
    roots = [root.model_dump() for root in followed.roots]
    body = {"roots": roots, "commit": followed.commit, "day_first": list(followed.day_first.items())}
    return Write(f"roots/{project}", None, (Draft("roots_followed", body),))
