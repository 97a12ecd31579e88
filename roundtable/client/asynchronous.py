"""The asynchronous client, for asyncio and trio."""

import math
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

import anyio
import anyio.to_thread

from roundtable.base.errors import Unavailable
from roundtable.client import wire
from roundtable.client.finding import RETRY_SECONDS, Outage
from roundtable.client.operations import Operations, is_pending, poll
from roundtable.client.wire import Endpoint, Json, Request


class AsyncClient(Operations[Awaitable[Json], Awaitable[list[Json]]]):
    """As `Client`, with every operation awaitable."""

    async def ask(self, question: str, *, for_person: bool = False, **fields: Any) -> Json:
        return await self.wait(await self.open(question, **fields), for_person=for_person)

    async def wait(
        self,
        gate: Json | str,
        *,
        for_person: bool = False,
        timeout: float = math.inf,  # noqa: ASYNC109 - unlike a cancel scope, it returns the open gate
        on_event: Callable[[Json], None] | None = None,
    ) -> Json:
        current, deadline = await self.show(gate) if isinstance(gate, str) else gate, anyio.current_time() + timeout
        while is_pending(current, for_person=for_person) and (left := deadline - anyio.current_time()) > 0:
            request = poll(current, left, for_person=for_person, each_event=on_event is not None)
            try:
                current = await self._send(request, left if for_person else min(left, self._patience), resuming=True)
            except Unavailable:
                if anyio.current_time() < deadline:
                    raise
            if on_event:
                on_event(current)
        return current

    async def send(self, request: Request) -> Any:
        return await self._send(request, self._patience, resuming=False)

    async def _send(self, request: Request, patience: float, *, resuming: bool) -> Any:
        outage = Outage(self.finder, request, patience, resuming=resuming)
        while True:
            try:
                endpoint = await anyio.to_thread.run_sync(outage.endpoint)
                status, version, body = wire.decode(await _exchange(request, endpoint))
            except OSError as error:
                outage.bear(error)
                await anyio.sleep(RETRY_SECONDS)
            else:
                self.finder.compare_version(version)
                return wire.result(status, body)


async def _exchange(request: Request, endpoint: Endpoint) -> bytes:
    with anyio.fail_after(request.seconds):
        try:
            connection = await anyio.connect_tcp(*endpoint.address)
        except OSError as error:
            raise ConnectionRefusedError(str(error)) from None
        async with connection:
            with suppress(anyio.BrokenResourceError):  # a refusal can come before the whole body has gone
                await connection.send(wire.encode(request, endpoint))
            chunks = []
            with suppress(anyio.BrokenResourceError):
                async for chunk in connection:
                    chunks.append(chunk)
    return b"".join(chunks)
