"""Bringing files into memory, and keeping up with the base branch."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

import anyio
import anyio.to_thread

from roundtable.base.errors import NotFound, Unavailable
from roundtable.memory import changes, entries
from roundtable.memory.changes import Changes, Followed
from roundtable.memory.documents import PREFIX, DocumentStored, Parsed, document_id, parse
from roundtable.memory.reading import Root, Roots
from roundtable.store.events import Draft, Event, Write
from roundtable.store.index import Index
from roundtable.store.journal import Journal
from roundtable.store.reader import Reader
from roundtable.workspace.base_branch import BaseBranch
from roundtable.workspace.checkout import Checkout

_REMOVED, _FORGOTTEN = "document_removed", "document_forgotten"
_WRITTEN_FROM_A_GATE = re.compile(r'\A---.{0,1000}?^roundtable-gate: "?(g-\w+)', re.MULTILINE | re.DOTALL)
_READ_AT_ONCE = 200  # the journal has one reader for all projects


@dataclass
class Report:
    imported: int = 0
    unchanged: int = 0
    removed: int = 0
    skipped: dict[str, str] = field(default_factory=dict)


@dataclass
class _Plan:
    report: Report
    writes: list[Write] = field(default_factory=list)
    parsed: list[Parsed] = field(default_factory=list)


class _Unconnected(Unavailable):
    pass


class Importer:
    def __init__(self, journal: Journal, index: Index) -> None:
        self._journal, self._index = journal, index
        self._locks: dict[str, anyio.Lock] = defaultdict(anyio.Lock)

    async def run(
        self, project: str, checkout: Checkout | None, roots: Sequence[Root], *, by_person: bool, actor: str
    ) -> Report:
        with suppress(*([_Unconnected] if by_person else [])):
            await self.follow_base(project, checkout)
        async with self._locks[project]:
            followed = await self._followed(project)
            query = "SELECT source, trusted FROM documents WHERE project = ?"
            trusted = dict(await self._index.read(lambda db: db.execute(query, [project]).fetchall()))
            found = await anyio.to_thread.run_sync(
                lambda: changes.of_import(Roots(roots), checkout, followed, trusted, by_person=by_person)
            )
            plan = await self._plan(project, found)
            plan.writes += [_note(project, found.followed)] if found.followed != followed else []
            await self._carry_out(project, plan, actor)
            return plan.report

    async def follow_base(self, project: str, checkout: Checkout | None) -> None:
        """Take in what has reached the base branch, below the imported roots, since memory last looked."""
        if (base := BaseBranch.of(checkout)) is None or not _may_be_behind(await self._followed(project), base):
            return
        async with self._locks[project]:
            followed = await self._followed(project)
            position = await anyio.to_thread.run_sync(followed.position_of, base)
            if position in ("same", "older"):
                return
            since = followed.commit if position == "newer" else None
            merged = await anyio.to_thread.run_sync(lambda: changes.of_merge(base, followed, since=since))
            plan = await self._plan(project, merged)
            if position == "newer":
                plan.writes.append(_note(project, merged.followed))
                await self._carry_out(project, plan, "daemon")
            elif plan.writes:
                # It may be a shallow clone or a rewritten history, but also another repository under this id.
                raise _Unconnected(
                    f"The base branch of {base.root} has records that memory lacks, and its history does not join "
                    "the one that memory follows. Fetch all of it, or have a person run `roundtable import` there."
                )

    async def keep_up(self) -> None:
        """Background work, for as long as the daemon lives."""

    async def follow(self, project: str, checkout: Checkout | None) -> None:
        """Bring memory up to date with the files. It runs before every read, so it must be cheap when nothing moved."""
        await self.follow_base(project, checkout)

    async def take_in(
        self, project: str, checkout: Checkout, sources: Sequence[str], *, by_person: bool, actor: str
    ) -> None:
        """These files were just written or deleted on someone's behalf. Only they get that someone's authority."""
        roots = [Root(path=source, recursive=False) for source in sources]
        await self.run(project, checkout, roots, by_person=by_person, actor=actor)

    async def roots(self, project: str) -> tuple[Root, ...]:
        return (await self._followed(project)).roots

    async def project_of(self, entry_id: str) -> str:
        if last := await self._journal.read(lambda journal: journal.last(PREFIX + entry_id)):
            return str(last.project)
        raise NotFound(f"There is no gate or record {entry_id!r}.")

    async def forget(self, project: str, entry_id: str, *, actor: str, also: Sequence[Write]) -> None:
        async with self._locks[project]:
            writes = [Write(PREFIX + entry_id, None, (Draft(_FORGOTTEN),)), *also]
            await self._journal.append(writes, project=project, actor=actor, erase=[entry_id])

    async def _followed(self, project: str) -> Followed:
        last = await self._journal.read(lambda journal: journal.last(f"roots/{project}"))
        if last is None:
            return Followed()
        roots = tuple(Root(**root) for root in last.body["roots"])
        return Followed(roots, last.body["commit"], dict(last.body["day_first"]), last.at)

    async def _plan(self, project: str, found: Changes) -> _Plan:
        await self._leave_out_decisions(found)
        sources = list(found.wanted)
        latest: dict[str, Event | None] = {}
        for start in range(0, len(sources), _READ_AT_ONCE):
            latest |= await self._journal.read(partial(_latest, project, sources[start : start + _READ_AT_ONCE]))
        return await anyio.to_thread.run_sync(_plan, project, found, latest)

    async def _leave_out_decisions(self, found: Changes) -> None:
        """A decision's own file would count twice, with a document's authority, and outlive an overturning."""
        for source, version in list(found.wanted.items()):
            mark = _WRITTEN_FROM_A_GATE.match(version.text) if version else None
            if mark is not None and await self._index.read(partial(entries.get, entry_id=mark[1])) is not None:
                del found.wanted[source]
                found.skipped[source] = f"it is decision {mark[1]} written out, which memory already has"

    async def _carry_out(self, project: str, plan: _Plan, actor: str) -> None:
        if plan.writes:
            await self._journal.append(plan.writes, project=project, actor=actor)
            await self._index.read(lambda db: None)  # while the plan still holds the parsed records


def _may_be_behind(followed: Followed, base: BaseBranch) -> bool:
    return bool(followed.roots) and base.tip != followed.commit


def _latest(project: str, sources: Sequence[str], journal: Reader) -> dict[str, Event | None]:
    return {source: journal.last(PREFIX + document_id(project, source)) for source in sources}


def _plan(project: str, found: Changes, latest: Mapping[str, Event | None]) -> _Plan:
    plan = _Plan(Report(unchanged=found.kept, skipped=found.skipped))
    for source, version in found.wanted.items():
        entry_id, last = document_id(project, source), latest[source]
        last_type = last.type if last else None
        if version is None:
            if last_type == "document_stored":
                plan.report.removed += 1
                plan.writes.append(Write(PREFIX + entry_id, None, (Draft(_REMOVED),)))
            continue
        order = found.followed.day_first.get(posixpath.dirname(source))
        stored = DocumentStored(source=source, text=version.text, vouched_by=version.vouched_by, day_first=order)
        stays_out = last_type == _FORGOTTEN or (last_type == _REMOVED and found.is_out_of_date)
        if _is_stored(stored, last) or (stays_out and version.vouched_by != "person"):
            plan.report.unchanged += 1
        else:
            plan.report.imported += 1
            plan.parsed.append(parse(stored))
            plan.writes.append(Write(PREFIX + entry_id, None, (Draft.of(stored, owner=entry_id),)))
    return plan


def _is_stored(new: DocumentStored, last: Event | None) -> bool:
    if last is None or last.type != new.type:
        return False
    old = DocumentStored(**last.body)
    return (old.text, old.day_first, bool(old.vouched_by)) == (new.text, new.day_first, bool(new.vouched_by))


def _note(project: str, followed: Followed) -> Write:
    roots = [root.model_dump() for root in followed.roots]
    body = {"roots": roots, "commit": followed.commit, "day_first": list(followed.day_first.items())}
    return Write(f"roots/{project}", None, (Draft("roots_followed", body),))
