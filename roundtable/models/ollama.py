"""Ollama, which cuts a prompt that does not fit and answers as if it had read it all."""

import re

from roundtable.models.chat_server import ChatServer, Completion
from roundtable.models.context_size import credible_context, listed_models
from roundtable.models.interface import ModelFailure
from roundtable.protocol.calls import Prompt

DEFAULT_WINDOW = 4096
FINGERPRINT = "fp_ollama"
_LOAD_SECONDS = 120.0
_USUAL_WINDOW_STEP = 1024
_MARK_TOLERANCE_TOKENS = 32
_MOST_BYTES_PER_TOKEN = 8
_PADDING = "\n1 2 3 4 5 6 7 8"


async def is_ollama(server: ChatServer) -> bool:
    match await server.look_up(f"{server.root}/api/version"):
        case {"version": str()}:
            return True
    return False


async def ollama_window(server: ChatServer, model: str) -> int | None:
    """The window that the model runs with. The server picks it on loading, often far below the model's own."""
    if window := await _loaded_window(server, model):
        return window
    # With no prompt, this only loads the model.
    await server.look_up(f"{server.root}/api/generate", {"model": model, "stream": False}, _LOAD_SECONDS)
    return await _loaded_window(server, model) or await _configured_window(server, model)


async def refuse_if_truncated(
    server: ChatServer, model: str, prompt: Prompt, completion: Completion, window: int | None
) -> None:
    """Raises `too_large` unless the model had the whole prompt before it for the whole reply."""
    # When a reply outgrows the window, the start of the prompt is shifted out.
    lost_text = window is not None and completion.prompt_tokens + completion.output_tokens >= window
    if not lost_text and _could_be_cut(prompt, completion.prompt_tokens, window):
        # A prompt can land on such a count by chance. Only one that was cut counts no more when it grows.
        longer = prompt.model_copy(update={"own": prompt.own + _PADDING, "max_output_tokens": 1})
        lost_text = (await server.chat(model, longer)).prompt_tokens <= completion.prompt_tokens
    if lost_text:
        raise ModelFailure(
            "too_large",
            f"Ollama dropped part of the prompt to fit the context of {model}, so its reply was discarded. "
            "Start Ollama with a larger OLLAMA_CONTEXT_LENGTH, then restart the daemon.",
            usage=completion.spent(None),
        )


def _could_be_cut(prompt: Prompt, counted: int, window: int | None) -> bool:
    """Ollama cuts to the window or, in newer versions, to half of it. The window may have changed since it was read."""
    size = len(f"{prompt.system}{prompt.shared}{prompt.own}".encode())
    marks = [max(1, round(counted / _USUAL_WINDOW_STEP)) * _USUAL_WINDOW_STEP]
    if window:
        marks += [window, window // 2]
    on_a_mark = any(abs(counted - mark) <= _MARK_TOLERANCE_TOKENS for mark in marks)
    return (on_a_mark and size > counted) or size > counted * _MOST_BYTES_PER_TOKEN


async def _loaded_window(server: ChatServer, model: str) -> int | None:
    for entry in listed_models(await server.look_up(f"{server.root}/api/ps"), "models"):
        if entry.get("name") in (model, f"{model}:latest"):
            return credible_context(entry.get("context_length"))
    return None


async def _configured_window(server: ChatServer, model: str) -> int | None:
    match await server.look_up(f"{server.root}/api/show", {"model": model}):
        case {"parameters": str(parameters)} if found := re.search(r"^num_ctx\s+(\d+)", parameters, re.MULTILINE):
            return credible_context(int(found[1]))
    return None
