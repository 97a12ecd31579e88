"""How far an import has come."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Literal, TypeVar

T = TypeVar("T")
Stage = Literal["finding", "reading", "parsing", "indexing", "embedding"]


@dataclass(eq=False)
class Progress:
    stage: Stage = "finding"
    done: int = 0
    total: int | None = None  # None while there is no telling

    def begin(self, stage: Stage, total: int | None = None) -> None:
        self.stage, self.done, self.total = stage, 0, total

    def through(self, stage: Stage, items: Collection[T]) -> Iterator[T]:
        self.begin(stage, len(items))
        for item in items:
            yield item
            self.done += 1
