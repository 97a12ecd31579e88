"""The daemon's side of an embedded model: start its process, call it, and start it again if it dies."""

import asyncio
import re
import secrets
import sys
from collections.abc import Callable, Mapping
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import anyio

from roundtable.models import failures
from roundtable.models.chat_server import ChatServer
from roundtable.models.children import Child, run_child
from roundtable.models.context_size import context_override, llama_cpp_context
from roundtable.models.embedded.messages import Failed, Order, Report
from roundtable.models.interface import Capacity, ModelFailure, Progress
from roundtable.protocol.calls import Prompt, Reply, Usage

_WHO = "The embedded model"
# The default model needs 2.4 GB of memory for this many tokens, beside its weights.
_CONTEXT_TOKENS = 16_384
_MAX_OUTPUT_TOKENS = 2048
_CHECK_SECONDS = 60
# -P keeps the working folder off the import path.
_HOST_COMMAND = (sys.executable, "-P", "-m", "roundtable.models.embedded.host")
# Without the penalty a small model repeats itself until the output limit.
_SAMPLING = {"temperature": 0.4, "repeat_penalty": 1.15, "repeat_last_n": 256}
# llama.cpp reads `<|im_end|>` and its like as control tokens, with which a proposal could end the user's turn.
_CONTROL_TOKEN_START = re.compile(r"<(?=\|\w+\|>|/?s>|(?:start|end)_of_turn>)")


@dataclass(frozen=True)
class _Serving:
    server: ChatServer
    capacity: Capacity


class EmbeddedModel:
    def __init__(self, name: str, environ: Mapping[str, str], models_dir: Path) -> None:
        self._name = name
        self._environ = environ
        self._models_dir = models_dir
        self._run: _Run | None = None
        self._closed = False

    @property
    def progress(self) -> Progress | None:
        return self._run.progress if self._run else None

    async def prepare(self) -> Capacity:
        return (await self._serving()).capacity

    async def complete(self, prompt: Prompt) -> Reply:
        serving = await self._serving()
        inert = prompt.model_copy(update={"shared": _inert(prompt.shared), "own": _inert(prompt.own)})
        completion = await serving.server.chat(self._name, inert, _SAMPLING)
        if completion.prompt_tokens + completion.output_tokens >= serving.capacity.context_tokens:
            raise failures.abnormal_ending("model_context_window_exceeded", completion.spent(0.0))
        return completion.reply(usd=0.0)

    def price(self, usage: Usage) -> float | None:
        return 0.0

    async def check(self) -> str:
        if self._run and not self._run.over:
            return f"{self.progress.stage}." if self.progress else f"{self._name} is running."
        with anyio.move_on_after(_CHECK_SECONDS):
            try:
                async with self._start_host("check", key="") as child:
                    outcome = await _await_result(child, lambda _: None)
            except OSError as error:
                outcome = _not_started(error)
            if isinstance(outcome, Failed):
                raise outcome.failure()
            return outcome
        raise ModelFailure("timeout", f"Looking for {self._name} took more than {_CHECK_SECONDS} seconds.")

    async def close(self) -> None:
        self._closed = True
        if self._run:
            await self._run.stop()

    async def _serving(self) -> _Serving:
        if self._closed:
            raise _STOPPED.failure()
        if self._run is None or self._run.over:
            key = secrets.token_urlsafe(32)
            self._run = _Run(self._name, key, self._start_host("serve", key))
        return await self._run.serving()

    def _start_host(self, task: Literal["serve", "check"], key: str) -> AbstractAsyncContextManager[Child]:
        order = Order(
            task=task,
            name=self._name,
            models_dir=self._models_dir,
            context_tokens=context_override(self._environ) or _CONTEXT_TOKENS,
            key=key,
        )
        # On stdin, because every user can read a process's arguments.
        return run_child(_HOST_COMMAND, self._environ, ".", order.model_dump_json().encode())


_STOPPED = Failed("interrupted", f"{_WHO} was stopped.")


class _Run:
    """One life of the model's process. It has a task of its own, so a caller that gives up stops no download."""

    def __init__(self, name: str, key: str, host: AbstractAsyncContextManager[Child]) -> None:
        self._name = name
        self._key = key
        self.progress: Progress | None = Progress(f"Looking for {name}")
        self._outcome: _Serving | Failed = _STOPPED
        self._settled = anyio.Event()
        self._scope = anyio.CancelScope()
        self._task = asyncio.create_task(self._live(host))

    @property
    def over(self) -> bool:
        return self._settled.is_set() and isinstance(self._outcome, Failed)

    async def serving(self) -> _Serving:
        await self._settled.wait()
        if isinstance(self._outcome, Failed):
            raise self._outcome.failure()
        return self._outcome

    async def stop(self) -> None:
        self._scope.cancel()
        await asyncio.wait([self._task])

    async def _live(self, host: AbstractAsyncContextManager[Child]) -> None:
        ending = _STOPPED
        try:
            with self._scope:
                async with host as child:
                    result = await _await_result(child, self._show)
                    ending = result if isinstance(result, Failed) else await self._serve(child, result)
        except OSError as error:
            ending = _not_started(error)
        except ModelFailure as failure:
            ending = Failed(failure.fault.kind, failure.fault.message)
        finally:
            self._settle(ending)

    async def _serve(self, child: Child, url: str) -> Failed:
        server = ChatServer(f"{url}/v1", self._key, _WHO, use_proxies=False)
        try:
            context = await llama_cpp_context(server)
            if context is None:
                return Failed("outage", f"{_WHO} started, but gave no usable context size.")
            capacity = Capacity(f"local:{self._name}", context, min(_MAX_OUTPUT_TOKENS, context // 4), embedded=True)
            self._settle(_Serving(server, capacity))
            ending = await _died(child)
            self._settle(ending)
            return ending
        finally:
            await server.close()

    def _show(self, progress: Progress) -> None:
        self.progress = progress

    def _settle(self, outcome: _Serving | Failed) -> None:
        self._outcome, self.progress = outcome, None
        self._settled.set()


async def _await_result(child: Child, show: Callable[[Progress], None]) -> str | Failed:
    async for event in child.events():
        report = Report.model_validate(event)
        if report.progress:
            show(report.progress)
        elif outcome := report.failed or report.result:
            return outcome
    return await _died(child)


async def _died(child: Child) -> Failed:
    return Failed("outage", f"{_WHO}'s process ended with {failures.without_secrets(await child.last_words(), [])}")


def _not_started(error: OSError) -> Failed:
    return Failed("outage", f"{_WHO}'s process could not be started: {error}")


def _inert(text: str) -> str:
    return _CONTROL_TOKEN_START.sub("<\u200b", text)
