"""Reading and listing users' files, within limits."""

import os
from collections.abc import Iterator
from pathlib import Path

from roundtable.base.errors import InvalidInput, TooLarge
from roundtable.base.text import decode

_NOT_THE_PROJECTS_OWN = frozenset({"node_modules", "__pycache__", "site-packages", "venv", "vendor"})


def read_text(path: Path, limit: int, *, within: Path | None = None) -> str | None:
    """A file's text, or None if there is no such file. Raises InvalidInput if there is one that cannot be used."""
    try:
        if not path.exists():
            return None
        if within and not path.resolve().is_relative_to(within):
            raise InvalidInput("it is a link that leads outside the project")
        if not path.is_file():
            raise InvalidInput("it is not a regular file")
        with path.open("rb") as file:
            return within_limit(file.read(limit + 1), limit)
    except OSError as error:
        raise InvalidInput(f"it cannot be read: {error.strerror}") from None


def within_limit(data: bytes, limit: int) -> str:
    if len(data) > limit:
        raise TooLarge(f"it is over the limit of {limit // 1024:,} KB")
    return decode(data)


def walk(folder: Path) -> Iterator[Path]:
    """The files below a folder in a fixed order, without hidden folders and installed packages."""
    for parent, folders, files in os.walk(folder):
        folders[:] = sorted(name for name in folders if name[0] != "." and name not in _NOT_THE_PROJECTS_OWN)
        yield from (Path(parent, name) for name in sorted(files))
