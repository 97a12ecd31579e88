"""How many tokens a self-hosted model takes: the user's word, or the server's."""

from collections.abc import Mapping
from typing import Any

from roundtable.models.chat_server import ChatServer
from roundtable.models.interface import ModelFailure

_VARIABLE = "ROUNDTABLE_CONTEXT_TOKENS"
_SMALLEST_CONTEXT = 512
# vLLM and SGLang; OpenRouter and Together; Groq; Mistral.
_LISTING_FIELDS = ("max_model_len", "context_length", "context_window", "max_context_length")


def context_override(environ: Mapping[str, str]) -> int | None:
    written = environ.get(_VARIABLE, "").strip()
    if not written:
        return None
    if not written.isdecimal() or int(written) < _SMALLEST_CONTEXT:
        raise ModelFailure("denied", f"{_VARIABLE} is {written!r}, not a whole number of {_SMALLEST_CONTEXT} or more.")
    return int(written)


def credible_context(value: object) -> int | None:
    return value if isinstance(value, int) and value >= _SMALLEST_CONTEXT else None


def listed_models(listing: object, field: str = "data") -> list[dict[str, Any]]:
    entries = listing.get(field) if isinstance(listing, dict) else None
    return [entry for entry in entries if isinstance(entry, dict)] if isinstance(entries, list) else []


async def listed_context(server: ChatServer, model: str) -> int | None:
    entries = listed_models(await server.look_up(f"{server.base_url}/models"))
    sizes = (entry.get(field) for entry in entries if entry.get("id") == model for field in _LISTING_FIELDS)
    return next(filter(None, map(credible_context, sizes)), None)


async def llama_cpp_context(server: ChatServer) -> int | None:
    """Of one slot, which can be far less than the model was trained on."""
    match await server.look_up(f"{server.root}/props"):
        case {"default_generation_settings": {"n_ctx": size}}:
            return credible_context(size)
    return None
