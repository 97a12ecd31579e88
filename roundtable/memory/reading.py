"""Reading record files from a folder or from the base branch. All of it blocks."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from roundtable.base import limits
from roundtable.base.errors import InvalidInput
from roundtable.base.redaction import redact
from roundtable.memory.discovery import is_plain_name, is_record_file, is_record_in_another_format
from roundtable.memory.records import date_order, skip_reason
from roundtable.protocol.values import Value
from roundtable.workspace.base_branch import BaseBranch
from roundtable.workspace.checkout import Checkout
from roundtable.workspace.files import is_passed_over, read_text, walk

# Parsing costs about the same for each line and each list marker, and far less for the text between them.
_MOST_LINES_AND_ITEMS = 100_000
_LINE_OR_ITEM = re.compile(r"\n|(?<!\S)(?:[-*+]|\d{1,9}[.)])(?=[ \t])")


class Root(Value, frozen=True):
    """A file or folder that was imported. The path is relative to the checkout if it lies inside."""

    path: str
    recursive: bool


class Roots:
    def __init__(self, roots: Iterable[Root]) -> None:
        self.all = tuple(dict.fromkeys(roots))
        self._paths = {root.path for root in self.all}
        self._recursive = {root.path for root in self.all if root.recursive}

    def hold(self, source: str) -> bool:
        """Whether reading the roots would come to this file."""
        folder = posixpath.dirname(source) or "."
        if source in self._paths or folder in self._paths:
            return True
        while folder not in (".", "/") and not is_passed_over(posixpath.basename(folder)):
            if (folder := posixpath.dirname(folder) or ".") in self._recursive:
                return True
        return False

    def records_among(self, sources: Iterable[str]) -> list[str]:
        return [source for source in sources if is_record_file(source) and self.hold(source) and is_plain_name(source)]


@dataclass
class Found:
    """Records' texts by source, and why the other files are not among them."""

    texts: dict[str, str] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)

    def take(self, source: str, text: str) -> None:
        if len(_LINE_OR_ITEM.findall(text)) > _MOST_LINES_AND_ITEMS:
            self.skipped[source] = f"it has more than {_MOST_LINES_AND_ITEMS:,} lines and list items"
        elif reason := skip_reason(text, posixpath.basename(source)):
            self.skipped[source] = reason
        else:
            self.texts[source] = redact(text)

    def could_not_see(self, source: str) -> bool:
        """The file was skipped, or a folder above it."""
        return any(str(path) in self.skipped for path in (source, *Path(source).parents))

    def date_orders(self) -> dict[str, bool]:
        """Whether the day comes first, for the folders that show it."""
        by_folder: dict[str, list[str]] = defaultdict(list)
        for source, text in self.texts.items():
            by_folder[posixpath.dirname(source)].append(text)
        return {folder: order for folder, texts in by_folder.items() if (order := date_order(texts)) is not None}


def source_of(path: Path, checkout: Checkout | None) -> str:
    inside = checkout is not None and path.is_relative_to(checkout.root)
    return path.relative_to(checkout.root).as_posix() if checkout and inside else path.as_posix()


def path_of(source: str, checkout: Checkout | None) -> Path:
    return checkout.root / source if checkout else Path(source)


def read_working_file(source: str, checkout: Checkout | None) -> str | None:
    if checkout and not posixpath.isabs(source):
        return checkout.read(source, limits.RECORD_BYTES)
    return read_text(Path(source), limits.RECORD_BYTES)


def read_roots(roots: Sequence[Root], checkout: Checkout | None) -> Found:
    found = Found()

    def name_folder(error: OSError) -> None:
        found.skipped[_shown(source_of(Path(error.filename), checkout))] = f"it cannot be read: {error.strerror}"

    files = {source_of(file, checkout): file for root in roots for file in _files_of(root, checkout, name_folder)}
    for source, file in files.items():
        try:
            if not is_plain_name(source):
                raise InvalidInput("its name is not plain text")
            if not is_record_file(source):
                raise InvalidInput("it is not a Markdown or reStructuredText file")
            if (text := read_working_file(source, checkout)) is None:
                raise InvalidInput("it is a link to nothing")
            if file.is_symlink() and (target := source_of(file.resolve(), checkout)) in files:
                raise InvalidInput(f"it is a link to {_shown(target)}")
            found.take(source, text)
        except InvalidInput as error:
            found.skipped[_shown(source)] = str(error)
    return found


def read_from_base(sources: Iterable[str], base: BaseBranch) -> Found:
    """A source that the base branch does not have is in neither list."""
    found = Found()
    for source, text in base.read([source for source in sources if source in base.files], limits.RECORD_BYTES):
        if isinstance(text, str):
            found.take(source, text)
        else:
            found.skipped[source] = str(text)
    return found


def _files_of(root: Root, checkout: Checkout | None, on_error: Callable[[OSError], None]) -> Iterator[Path]:
    path = path_of(root.path, checkout)
    if os.path.isdir(path):  # noqa: PTH112 - this one never raises
        files = walk(path, recursive=root.recursive, on_error=on_error)
        yield from (file for file in files if is_record_file(file.name) or is_record_in_another_format(file.name))
    elif os.path.lexists(path):
        yield path


def _shown(source: str) -> str:
    return source if is_plain_name(source) else ascii(source)[1:-1]
