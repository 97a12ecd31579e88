"""What the panel needs of a model."""

from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from roundtable.protocol.calls import Fault, FaultKind, Prompt, Reply, Usage


@dataclass(frozen=True)
class Capacity:
    """What a model that is ready can take."""

    spec: str  # `provider:NAME` of the model that really answers
    context_tokens: int
    max_output_tokens: int
    # Runs on this machine, one call at a time: slow, and its grammar holds length bounds and per-call enums for free.
    embedded: bool = False


@dataclass(frozen=True)
class Progress:
    """How far a model is from being ready."""

    stage: str
    done_bytes: int = 0
    total_bytes: int = 0


class ModelFailure(Exception):
    """A call that gave no whole reply. `usage` is what it cost all the same."""

    def __init__(
        self,
        kind: FaultKind,
        message: str,
        *,
        usage: Usage | None = None,
        retry_after: float | None = None,
        resets_at: datetime | None = None,
    ) -> None:
        super().__init__(message)
        self.fault = Fault(kind=kind, message=message)
        self.usage = usage or Usage()
        self.retry_after = retry_after
        self.resets_at = resets_at


class Model(Protocol):
    async def prepare(self) -> Capacity:
        """Get ready to answer, which may mean a download. Free once done. Raises ModelFailure."""

    async def complete(self, prompt: Prompt) -> Reply:
        """Make one attempt, with no retry and no deadline of its own. Raises ModelFailure."""

    def price(self, usage: Usage) -> float | None:
        """US dollars for this usage, or None if the price is unknown."""

    async def check(self) -> str:
        """Say in a line that the model can be reached, without paying or downloading. Raises ModelFailure."""

    async def close(self) -> None: ...
