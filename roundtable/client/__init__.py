"""Python clients of the daemon. They need the standard library only, and anyio for the asynchronous one."""

from typing import TYPE_CHECKING, Any

from roundtable.client.blocking import Client
from roundtable.client.outcome import Outcome
from roundtable.client.wire import Request

if TYPE_CHECKING:
    from roundtable.client.asynchronous import AsyncClient

__all__ = ["AsyncClient", "Client", "Outcome", "Request"]


def __getattr__(name: str) -> Any:
    if name != "AsyncClient":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from roundtable.client.asynchronous import AsyncClient

    return AsyncClient
