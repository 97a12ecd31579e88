"""SDK clients: made off the event loop, and as many as the calls in flight need."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar
from urllib.parse import urlsplit

import anyio

from roundtable.models.failures import without_secrets
from roundtable.models.interface import ModelFailure

# The HTTP pool walks all its connections whenever a request starts or ends, so one large pool costs quadratic time.
_CALLS_PER_CLIENT = 32
_KEEPALIVE_SECONDS = 30
_CONNECT_SECONDS = 30


class _Closable(Protocol):
    async def close(self) -> None: ...


Client = TypeVar("Client", bound=_Closable)


@dataclass(eq=False)
class _Lane(Generic[Client]):
    client: Client
    calls: int = 0


class Clients(Generic[Client]):
    """`load` imports an SDK, which takes seconds, and returns a cheap way to make a client."""

    def __init__(self, load: Callable[[], Callable[[], Client]]) -> None:
        self._load = load
        self._make: Callable[[], Client] | None = None
        self._loading = anyio.Lock()
        self._lanes: list[_Lane[Client]] = []

    async def ready(self) -> Callable[[], Client]:
        if self._make is None:
            async with self._loading:
                if self._make is None:
                    self._make = await anyio.to_thread.run_sync(self._load, abandon_on_cancel=True)
        return self._make

    @asynccontextmanager
    async def borrow(self) -> AsyncIterator[Client]:
        make = await self.ready()
        lane = next((lane for lane in self._lanes if lane.calls < _CALLS_PER_CLIENT), None)
        if lane is None:
            lane = _Lane(make())
            self._lanes.append(lane)
        lane.calls += 1
        try:
            yield lane.client
        finally:
            lane.calls -= 1
            # Only the first lane stays, so that a burst leaves no thousands of idle sockets.
            if lane.calls == 0 and lane in self._lanes[1:]:
                self._lanes.remove(lane)
                await _close(lane)

    async def close(self) -> None:
        while self._lanes:
            await _close(self._lanes.pop())


async def _close(lane: _Lane[Client]) -> None:
    with anyio.CancelScope(shield=True):
        await lane.client.close()


def http_settings() -> dict[str, Any]:
    """Arguments for an SDK's HTTP client. Slow, for the certificates; the caller's deadline is the only read limit."""
    import httpx2

    return {
        "verify": httpx2.create_ssl_context(),
        "timeout": httpx2.Timeout(None, connect=_CONNECT_SECONDS),
        "limits": httpx2.Limits(
            max_connections=None, max_keepalive_connections=_CALLS_PER_CLIENT, keepalive_expiry=_KEEPALIVE_SECONDS
        ),
    }


def checked_url(url: str, variable: str) -> str:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise ModelFailure("denied", f"{variable} is not an http or https URL: {without_secrets(url, [])}")
    return url
