"""One call to a model, as plain values: what goes in, what it cost and how it can fail."""

from typing import Any, Literal

from roundtable.protocol.values import Prose, Value

FaultKind = Literal[
    "outage",  # no connection, a 5xx or a passing rate limit
    "denied",  # a bad key, no credit, an unknown model or a request that the provider will never take
    "usage_limit",  # a quota that comes back at a known time
    "refusal",
    "cut_off",
    "malformed",
    "too_large",
    "timeout",
    "budget",
    "interrupted",  # the daemon stopped during each attempt
]
_RETRYABLE: frozenset[FaultKind] = frozenset({"outage", "cut_off", "malformed"})


class Prompt(Value, frozen=True):
    """A fresh one-turn request. `system` and `shared` are the same for all seats of a round, so they can be cached."""

    system: str
    shared: str
    own: str
    reply_schema: dict[str, Any]
    max_output_tokens: int


class Usage(Value, frozen=True):
    """`input_tokens` leaves out the tokens read from or written to the cache. `usd` is None at an unknown price."""

    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    usd: float | None = 0.0

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens + self.cache_read_tokens + self.cache_write_tokens


class Reply(Value, frozen=True):
    text: str
    usage: Usage


class Fault(Value, frozen=True):
    kind: FaultKind
    message: Prose

    @property
    def retryable(self) -> bool:
        return self.kind in _RETRYABLE


def estimate_tokens(text: str) -> int:
    """Errs high for prose, so that what seems to fit a context does."""
    return len(text.encode()) // 3 + 1
