"""What the daemon and the model's process tell each other: one order on stdin, then a report a line on stdout."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from roundtable.models.interface import ModelFailure, Progress
from roundtable.protocol.calls import FaultKind


class HubUnavailable(ModelFailure):
    """The hub refused a model or could not be reached, and the model is not in the cache."""


class Order(BaseModel, frozen=True):
    task: Literal["serve", "check"]
    name: str
    models_dir: Path
    context_tokens: int
    key: str


@dataclass(frozen=True)
class Failed:
    kind: FaultKind
    message: str
    by_hub: bool = False

    def failure(self) -> ModelFailure:
        return (HubUnavailable if self.by_hub else ModelFailure)(self.kind, self.message)


class Report(BaseModel, frozen=True):
    progress: Progress | None = None
    failed: Failed | None = None
    result: str | None = None  # the server's address, or the line that a check gives
