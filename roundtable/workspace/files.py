"""Reading and listing users' files, within limits."""

import os
import re
import tomllib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from roundtable.base.errors import InvalidInput, TooLarge
from roundtable.base.text import decode

_NOT_THE_PROJECTS_OWN = frozenset({"node_modules", "__pycache__", "site-packages", "venv", "vendor"})
_ENDLESS_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"[^"\n]*+"|'[^'\n]*+')[ \t]*+){50}""")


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
        raise too_large(limit)
    return decode(data)


def too_large(limit: int) -> TooLarge:
    return TooLarge(f"it is over the limit of {limit // 1024:,} KB")


def parse_toml(text: str) -> dict[str, Any]:
    if _ENDLESS_KEY.search(text):  # tomllib needs memory by the square of a key's parts
        raise InvalidInput("a key has more than 50 parts")
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"not valid TOML: {error}") from None


def is_passed_over(folder_name: str) -> bool:
    return folder_name.startswith(".") or folder_name in _NOT_THE_PROJECTS_OWN


def walk(
    folder: Path,
    *,
    enters: Callable[[Path], bool] = lambda subfolder: not is_passed_over(subfolder.name),
    on_error: Callable[[OSError], None] | None = None,
) -> Iterator[Path]:
    """The files below a folder in a fixed order; by default, without hidden folders and installed packages."""
    for parent, folders, files in os.walk(folder, onerror=on_error):
        folders[:] = sorted(name for name in folders if enters(Path(parent, name)))
        yield from (Path(parent, name) for name in sorted(files))
