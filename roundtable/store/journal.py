"""The append-only journal on SQLite: one writer, grouped commits, durable before it answers."""

import asyncio
import json
import sqlite3
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import TypeVar

import anyio
from sqlite_utils import Database

from roundtable.base.errors import Unavailable
from roundtable.store import schema
from roundtable.store.events import FORMAT, StaleStream, Write
from roundtable.store.reader import COLUMNS, Reader
from roundtable.store.threads import Worker, scrub

T = TypeVar("T")

INSERT_EVENT = f"INSERT INTO events ({', '.join(COLUMNS)}) VALUES ({', '.join('?' * len(COLUMNS))})"
INSERT_BLOB = "INSERT OR IGNORE INTO blobs (id, text) VALUES (?, ?)"
ANY_STREAM = "*"


@dataclass(frozen=True)
class _Append:
    writes: Sequence[Write]
    project: str | None
    actor: str
    erase: Sequence[str]
    done: "asyncio.Future[None]"


class Journal:
    _write_db: Database
    _read_db: Database

    def __init__(self, path: Path) -> None:
        self.path = path
        self._writer, self._reader = Worker("journal-writer"), Worker("journal-reader")
        self._queued: list[_Append] = []
        self._committing = False
        self._watchers: dict[str, set[anyio.Event]] = {}

    @classmethod
    @asynccontextmanager
    async def open(cls, path: Path) -> AsyncIterator["Journal"]:
        journal = cls(path)
        async with AsyncExitStack() as stack:
            stack.callback(journal._writer.stop)
            stack.callback(journal._reader.stop)
            with _as_unavailable(f"The journal {path} cannot be opened"):
                journal._write_db = await stack.enter_async_context(journal._writer.connected(path))
                await journal._writer.run(lambda: schema.prepare(journal._write_db))
                journal._read_db = await stack.enter_async_context(journal._reader.connected(path))
            yield journal

    async def append(
        self, writes: Sequence[Write], *, project: str | None, actor: str, erase: Sequence[str] = ()
    ) -> None:
        """Store all the writes and delete the blobs of the `erase` owners, or do nothing and raise StaleStream."""
        append = _Append(writes, project, actor, erase, asyncio.get_running_loop().create_future())
        self._queued.append(append)
        self._commit_queued()
        # A cancelled caller must still learn whether its write went in.
        with anyio.CancelScope(shield=True):
            await append.done

    async def read(self, query: Callable[[Reader], T]) -> T:
        with _as_unavailable("The journal cannot be read"):
            return await self._reader.run(lambda: query(Reader(self._read_db)))

    async def rewrite(self, work: Callable[[Database], T]) -> T:
        """Run `work` in one transaction of its own on the writer's connection."""

        def in_transaction() -> T:
            with _transaction(self._write_db):
                return work(self._write_db)

        with _as_unavailable("The journal cannot be written"):
            result = await self._writer.run(in_transaction)
        self._wake(ANY_STREAM)
        return result

    async def scrub(self) -> None:
        with _as_unavailable("The journal could not be scrubbed"):
            await self._writer.run(lambda: scrub(self._write_db))

    @contextmanager
    def watch(self, stream: str = ANY_STREAM) -> Iterator[anyio.Event]:
        """An event that is set by the next commit to the stream. Enter before reading, so that none is missed."""
        moved = anyio.Event()
        self._watchers.setdefault(stream, set()).add(moved)
        try:
            yield moved
        finally:
            self._watchers[stream].discard(moved)
            if not self._watchers[stream]:
                del self._watchers[stream]

    def wake_all(self) -> None:
        self._wake(*self._watchers)

    def _wake(self, *streams: str) -> None:
        for stream in streams:
            for moved in self._watchers.get(stream, ()):
                moved.set()

    def _commit_queued(self) -> None:
        """Whatever queues up during one commit shares the next one's fsync."""
        if self._committing or not self._queued:
            return
        batch, self._queued, self._committing = self._queued, [], True
        self._writer.start(lambda: self._commit(batch)).add_done_callback(lambda done: self._answer(batch, done))

    def _answer(self, batch: list[_Append], commit: "asyncio.Future[list[Exception | None]]") -> None:
        failure = commit.exception()
        for append, error in zip(batch, [failure] * len(batch) if failure else commit.result(), strict=True):
            if error is None:
                self._wake(ANY_STREAM, *(write.stream for write in append.writes if write.drafts))
            if append.done.cancelled():
                continue
            if error:
                append.done.set_exception(error)
            else:
                append.done.set_result(None)
        self._committing = False
        self._commit_queued()

    def _commit(self, batch: list[_Append]) -> list[Exception | None]:
        errors: list[Exception | None] = []
        with _as_unavailable("The journal cannot be written, and nothing was stored"), _transaction(self._write_db):
            for append in batch:
                try:
                    with self._write_db.atomic():
                        self._store(append)
                    errors.append(None)
                except (StaleStream, TypeError, ValueError) as error:
                    errors.append(error)
        return errors

    def _store(self, append: _Append) -> None:
        connection, now = self._write_db.conn, datetime.now(UTC)
        for write in append.writes:
            version = Reader(self._write_db).version(write.stream)
            if write.expected not in (None, version):
                raise StaleStream(write.stream)
            for number, draft in enumerate(write.drafts, start=version + 1):
                place, at = (None, write.stream, number), (draft.at or now).isoformat()
                about = (draft.type, FORMAT, at, append.project, append.actor, "project")
                connection.execute(INSERT_EVENT, (*place, *about, json.dumps(draft.body)))
                connection.executemany(INSERT_BLOB, draft.blobs.items())
        for owner in append.erase:
            connection.execute("DELETE FROM blobs WHERE id > ? AND id < ?", (f"{owner}/", f"{owner}0"))


@contextmanager
def _transaction(db: Database) -> Iterator[None]:
    # A deferred transaction that reads and then writes fails at once beside another writer; this one waits.
    db.conn.execute("BEGIN IMMEDIATE")
    try:
        yield
        db.conn.execute("COMMIT")
    except BaseException:
        db.rollback()
        raise


@contextmanager
def _as_unavailable(what: str) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        raise Unavailable(f"{what}: {error}. Try again once that is mended.") from error
