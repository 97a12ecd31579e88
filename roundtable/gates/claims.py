"""Streams that are claimed in the same append as a gate's events, so that a race has one winner."""

from dataclasses import dataclass

from roundtable.base.errors import Conflict
from roundtable.protocol.values import digest
from roundtable.store.events import Draft, Write
from roundtable.store.journal import Journal


@dataclass(frozen=True)
class Key:
    """An idempotency key, with a hash of the request that it was sent with."""

    scope: str
    key: str | None
    request: str

    @property
    def _stream(self) -> str:
        return f"key/{digest(self.scope, self.key)}"

    async def used_for(self, journal: Journal) -> str | None:
        """The gate of an earlier request with this key."""
        used = await journal.read(lambda reader: reader.last(self._stream)) if self.key else None
        if used and used.body["request"] != self.request:
            raise Conflict(f"The key {self.key!r} was used for a different request, on gate {used.body['gate']}.")
        return used.body["gate"] if used else None

    def claim(self, gate_id: str) -> list[Write]:
        used = Draft("key_used", {"gate": gate_id, "request": self.request})
        return [Write(self._stream, 0, (used,))] if self.key else []


@dataclass(frozen=True)
class Asking:
    """The latest gate that judged one motion under one policy."""

    stream: str
    version: int
    gate_id: str | None

    @classmethod
    async def find(cls, journal: Journal, project: str, motion_digest: str, policy_hash: str) -> "Asking":
        stream = f"question/{digest(project, motion_digest, policy_hash)}"
        last = await journal.read(lambda reader: reader.last(stream))
        return cls(stream, last.version, last.body["gate"]) if last else cls(stream, 0, None)

    def claim(self, gate_id: str) -> Write:
        return Write(self.stream, self.version, (Draft("question_asked", {"gate": gate_id}),))


@dataclass(frozen=True)
class Copies:
    """The gates that were given one gate's ruling as precedent. What befalls the ruling must reach them all."""

    original: str

    @property
    def _stream(self) -> str:
        return f"copies/{self.original}"

    def add(self, gate_id: str) -> Write:
        return Write(self._stream, None, (Draft("ruling_copied", {"gate": gate_id}),))

    def still_at(self, count: int) -> Write:
        return Write(self._stream, count)

    async def ids(self, journal: Journal) -> list[str]:
        return [event.body["gate"] for event in await journal.read(lambda reader: reader.stream(self._stream))]


@dataclass(frozen=True)
class Rulings:
    """A project's list of what people ruled or erased, by which a sitting learns that it was overtaken."""

    project: str

    @property
    def stream(self) -> str:
        return f"rulings/{self.project}"

    def add(self, entry_id: str) -> Write:
        return Write(self.stream, None, (Draft("person_ruled", {"about": entry_id}),))

    def still_at(self, version: int) -> Write:
        return Write(self.stream, version)

    async def count(self, journal: Journal) -> int:
        return await journal.read(lambda reader: reader.version(self.stream))

    async def since(self, journal: Journal, version: int) -> list[str]:
        return [event.body["about"] for event in await journal.read(lambda reader: reader.stream(self.stream, version))]
