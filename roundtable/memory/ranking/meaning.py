"""Keeping every entry embedded, in the background, and waiting for that no longer than it is worth."""

import asyncio
import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, TypeVar

import anyio
import anyio.to_thread
import structlog
from sqlite_utils import Database

from roundtable.base.errors import Unavailable
from roundtable.base.home import Home
from roundtable.memory import entries
from roundtable.memory.ranking.cache import VectorCache
from roundtable.memory.ranking.fulltext import shelves_of
from roundtable.memory.ranking.space import Space
from roundtable.models.embedding import embedder
from roundtable.models.interface import ModelFailure
from roundtable.protocol.words import keywords, terms
from roundtable.store.index import Index
from roundtable.store.threads import Worker

if TYPE_CHECKING:
    from roundtable.models.embedding.encoder import Encoder, Vector

T = TypeVar("T")
log = structlog.get_logger()

_QUERY_TOKENS = 128
_FEW, _FEW_VERDICTS = 20, 3
_RETRY_MODEL_SECONDS, _RETRY_INDEX_SECONDS = 600, 5


@dataclass(frozen=True)
class Patience:
    for_the_model: float  # seconds since its first loading began, so that a dead hub is waited for only once
    for_entries: float  # seconds
    most_entries: int  # a shelf with a longer backlog would not be done in that time


SEARCHING, JUDGING, IMPORTING = Patience(20, 3, _FEW), Patience(60, 30, 300), Patience(60, 90, 2000)


@dataclass(frozen=True)
class Sense:
    """A query as the model reads it."""

    vector: "Vector"
    known_terms: frozenset[str]


def _sense(encoder: "Encoder", text: str) -> Sense | None:
    vector = encoder.encode(text, _QUERY_TOKENS)
    known = " ".join(filter(encoder.knows, keywords(text)[:_FEW]))
    return None if vector is None else Sense(vector, frozenset(terms(known)))


class Meaning:
    def __init__(self, index: Index, home: Home, environ: Mapping[str, str]) -> None:
        self._index, self._home, self._environ = index, home, environ
        self._name = embedder.chosen_model(environ)
        self._space = Space(VectorCache(home.path / "vectors.db"))
        self._encoder: Encoder | None = None
        self._failure = ""
        self._first_wanted = math.inf
        self._wanted, self._tried, self._changed, self._advanced = (asyncio.Event() for _ in range(4))
        self._queries = Worker("queries")
        self._anticipated: dict[str, asyncio.Future[Sense | None]] = {}

    async def keep_up(self) -> None:
        loop = asyncio.get_running_loop()

        def wake() -> None:
            if not self._changed.is_set():
                loop.call_soon_threadsafe(self._changed.set)

        try:
            with entries.watched(wake):
                async with anyio.create_task_group() as tasks:
                    tasks.start_soon(self._load)
                    tasks.start_soon(self._follow)
        finally:
            with anyio.CancelScope(shield=True), suppress(Exception):
                await self._index.read(lambda db: self._space.close())
            self._queries.stop()

    async def read(self, query: Callable[[Database, Space], T]) -> T:
        """Like the index's `read`, with the vectors caught up too. Other readers get their turn between batches."""
        while not (done := await self._index.read(lambda db: self._space.catch_up(db) and [query(db, self._space)])):
            pass
        return done[0]

    async def wait_for(self, projects: Sequence[str], patience: Patience) -> None:
        """Until what these projects hold now is embedded, or patience ends."""
        if self._name is None or (self._encoder is None and not await self._wait_for_model(projects, patience)):
            return

        def worth_waiting_for(db: Database, space: Space) -> list[tuple[int, int]]:
            # Verdicts arrive for as long as gates do, so a rush of gates must not wait for its own.
            return [
                (shelf.number, number)
                for shelf in shelves_of(db, projects)
                if len(space.waiting(shelf.number))
                <= (_FEW_VERDICTS if shelf.authority == "panel" else patience.most_entries)
                for number in space.waiting(shelf.number)
            ]

        if not (awaited := await self.read(worth_waiting_for)):
            return
        self._changed.set()
        with anyio.move_on_after(patience.for_entries) as waiting:
            for shelf, number in awaited:
                while number in self._space.waiting(shelf):
                    await self._advanced.wait()
        if waiting.cancelled_caught:
            log.warning("recall_before_all_is_embedded")

    def anticipate(self, text: str) -> None:
        """Begin on a text whose sense will soon be asked for. In a rush there is no idle time to be won."""
        if self._encoder and text not in self._anticipated and all(each.done() for each in self._anticipated.values()):
            self._anticipated = {text: self._queries.start(partial(_sense, self._encoder, text))}

    async def sense_of(self, text: str) -> Sense | None:
        """None without a model, or if it cannot read the text."""
        if self._encoder is None:
            return None
        begun = self._anticipated.pop(text, None)
        return await (begun or self._queries.start(partial(_sense, self._encoder, text)))

    async def describe(self) -> tuple[bool, str]:
        if self._name is None:
            return True, "full text only, as ROUNDTABLE_EMBEDDINGS is off"
        if self._first_wanted < math.inf:
            with anyio.move_on_after(SEARCHING.for_entries):
                await self._tried.wait()
        if self._encoder:
            backlog = await self.read(lambda db, space: space.backlog)
            behind = f"; {backlog:,} entries are found by full text only until they are embedded" if backlog else ""
            return not backlog, f"full text and embeddings ({self._name}){behind}"
        if self._failure:
            return False, f"full text only: the embedding model {self._name} is not to be had. {self._failure}"
        if self._first_wanted < math.inf:
            return False, f"full text only, while the embedding model {self._name} is downloaded and loaded"
        return True, f"full text and embeddings ({self._name}, fetched when memory has its first entry)"

    async def _wait_for_model(self, projects: Sequence[str], patience: Patience) -> bool:
        if not self._tried.is_set() and await self._index.read(lambda db: bool(shelves_of(db, projects))):
            self._want_model()
            with anyio.CancelScope(deadline=self._first_wanted + patience.for_the_model) as waiting:
                await self._tried.wait()
            if waiting.cancelled_caught:
                log.warning("recall_before_the_model_is_ready")
        return self._encoder is not None

    def _want_model(self) -> None:
        self._first_wanted = min(self._first_wanted, anyio.current_time())
        self._wanted.set()

    async def _load(self) -> None:
        await self._wanted.wait()
        while self._name and self._encoder is None:
            try:
                encoder = await embedder.load(self._name, self._home.models, self._environ)
            except ModelFailure as failure:
                self._failure = failure.fault.message
                log.warning("no_embedding_model", model=self._name, reason=self._failure)
                self._tried.set()
                await anyio.sleep(_RETRY_MODEL_SECONDS)
            else:
                self._space.use(encoder)
                self._encoder = encoder
                self._tried.set()
                self._changed.set()

    async def _follow(self) -> None:
        while True:
            self._changed.clear()
            try:
                await self._embed_all()
            except Exception as error:
                log.warning("embedding_behind", reason=str(error), exc_info=not isinstance(error, Unavailable))
                await anyio.sleep(_RETRY_INDEX_SECONDS)
            await self._changed.wait()

    async def _embed_all(self) -> None:
        if await self.read(lambda db, space: db.execute("SELECT 1 FROM entry_terms LIMIT 1").fetchone()):
            self._want_model()
        while self._encoder:
            job = await self.read(lambda db, space: space.next_job(db))
            advanced, self._advanced = self._advanced, asyncio.Event()
            advanced.set()
            if job is None:
                return
            packed = await anyio.to_thread.run_sync(job.embed, self._encoder)
            await self.read(lambda db, space: space.finish(job, packed))  # noqa: B023 - awaited at once
