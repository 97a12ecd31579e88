"""Working and personal notes in the index."""

from collections.abc import Sequence

from sqlite_utils import Database

from roundtable.base.home import Home
from roundtable.store.events import Event
from roundtable.store.index import Index
from roundtable.store.reader import Reader
from roundtable.workspace.checkout import Checkout


class NoteView:
    schema = ""

    def apply(self, db: Database, events: Sequence[Event], journal: Reader) -> None:
        """These notes live in files, not in the journal."""


class Notes:
    def __init__(self, index: Index, home: Home) -> None:
        self._index, self._home = index, home

    async def follow(self, project: str, checkout: Checkout | None) -> None:
        """Bring the index up to date with the files. It runs before every read, so it must be cheap."""
