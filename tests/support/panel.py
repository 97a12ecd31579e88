"""Scripts for the loopback model. They exercise the protocol, and say nothing of any model's judgment."""

import asyncio
import threading

SEATS = ("advocate", "skeptic", "arbiter")


def ballot(choice, argument=None, *, evidence=(), objections=(), fixes=(), confidence=0.8):
    return {
        "argument": argument or "The records speak to this.",
        "evidence": list(evidence),
        "objections": [{"severity": severity, "text": text} for severity, text in objections],
        "fixes": list(fixes),
        "choice": choice,
        "confidence": confidence,
    }


def task_of(call):
    if "choice" not in call.schema["properties"]:
        return "amender"
    return next(seat for seat in SEATS if f"You are the {seat}." in call.text)


def round_of(call):
    return 2 if "# The first round" in call.text else 1


def votes(*first, then=None, amendment=None):
    """One reply for all seats, or one each; `then` is the second round. A bare word is a ballot for that choice."""

    async def script(call):
        if task_of(call) == "amender":
            reply = amendment or {"changes": [], "proposal": ""}
        else:
            replies = then if then and round_of(call) == 2 else first
            reply = replies[SEATS.index(task_of(call)) % len(replies)]
        if isinstance(reply, Held):
            reply = await reply.when_released()
        return ballot(reply) if isinstance(reply, str) else reply

    return script


def in_turn(*scripts):
    """Each seat's first call gets the first script, its second call the second, and the rest the last."""
    calls = {}

    def script(call):
        turn = calls[task_of(call)] = calls.get(task_of(call), -1) + 1
        return scripts[min(turn, len(scripts) - 1)](call)

    return script


class Held:
    """A reply that waits until the test lets it go."""

    def __init__(self, reply):
        self._reply = reply
        self._called, self._released = threading.Event(), threading.Event()

    async def when_released(self):
        self._called.set()
        while not self._released.is_set():  # noqa: ASYNC110 - the test runs on another thread
            await asyncio.sleep(0.01)
        return self._reply

    def await_call(self):
        assert self._called.wait(60), "the seat was never called"

    def release(self):
        self._released.set()
