"""The parts of memory, together."""

from dataclasses import dataclass

from roundtable.memory.importing import Importer
from roundtable.memory.notes.shelves import Notes
from roundtable.memory.recall import Recall
from roundtable.workspace.checkout import Checkout


@dataclass(frozen=True)
class Memory:
    importer: Importer
    notes: Notes
    recall: Recall

    async def refresh(self, project: str, checkout: Checkout | None) -> None:
        """Catch up with the files, before anything is read."""
        await self.importer.follow(project, checkout)
        await self.notes.follow(project, checkout)
