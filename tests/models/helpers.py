import socket
from contextlib import suppress

import anyio
import psutil
import pytest

from roundtable.models.interface import ModelFailure
from roundtable.protocol.calls import Prompt

KEY = "not-a-real-key-0123456789"
BALLOT = {"argument": "It fits the records.", "choice": "accept"}
SCHEMA = {
    "type": "object",
    "properties": {
        "argument": {"type": "string", "maxLength": 60},
        "choice": {"type": "string", "enum": ["accept", "reject"]},
    },
    "required": ["argument", "choice"],
    "additionalProperties": False,
}


def prompt(**changes):
    fields = {
        "system": "You judge proposals.",
        "shared": "Proposal: run the pipeline on Concourse.",
        "own": "You are the skeptic.",
        "reply_schema": SCHEMA,
        "max_output_tokens": 400,
    }
    return Prompt(**fields | changes)


async def failure_of(awaitable):
    with pytest.raises(ModelFailure) as raised:
        await awaitable
    return raised.value


async def until(condition):
    """The test's own timeout ends a wait that would never end."""
    while not condition():  # noqa: ASYNC110 (the state is in another thread or process)
        await anyio.sleep(0.02)


def closed_port_url():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return f"http://127.0.0.1:{listener.getsockname()[1]}"


def descendants():
    return set(psutil.Process().children(recursive=True))


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False
