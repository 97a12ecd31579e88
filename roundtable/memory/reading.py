"""Reading record files from a folder or from the base branch. All of it blocks."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from roundtable.base import limits
from roundtable.base.errors import InvalidInput
from roundtable.base.redaction import redact
from roundtable.memory.discovery import is_record_file
from roundtable.memory.records import date_order, skip_reason
from roundtable.protocol.values import Value
from roundtable.workspace.checkout import Checkout
from roundtable.workspace.files import read_text, walk, within_limit


class Root(Value, frozen=True):
    """A file or folder that was imported. The path is relative to the checkout if it lies inside."""

    path: str
    recursive: bool

    def holds(self, source: str) -> bool:
        if posixpath.isabs(source) != posixpath.isabs(self.path):
            return False
        folder = posixpath.dirname(source) or "."
        below = self.recursive and (self.path == "." or folder.startswith(f"{self.path}/"))
        return below or self.path in (source, folder)


@dataclass
class Found:
    """Records' texts by source, and why the other files are not among them."""

    texts: dict[str, str] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)

    def take(self, source: str, text: str) -> None:
        if reason := skip_reason(text, posixpath.basename(source)):
            self.skipped[source] = reason
        else:
            self.texts[source] = redact(text)

    def date_orders(self) -> dict[str, bool | None]:
        by_folder: dict[str, list[str]] = defaultdict(list)
        for source, text in self.texts.items():
            by_folder[posixpath.dirname(source)].append(text)
        return {folder: date_order(texts) for folder, texts in by_folder.items()}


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
    for root in roots:
        for file in _files_of(path_of(root.path, checkout), root.recursive):
            source = source_of(file, checkout)
            try:
                if not source.isprintable():
                    source = ascii(source)
                    raise InvalidInput("its name is not plain text")
                if not is_record_file(source):
                    raise InvalidInput("it is not a Markdown or reStructuredText file")
                if (text := read_working_file(source, checkout)) is None:
                    raise InvalidInput("it is a link to nothing")
                found.take(source, text)
            except InvalidInput as error:
                found.skipped[source] = str(error)
    return found


def read_from_base(sources: Iterable[str], checkout: Checkout) -> Found:
    """A source that the base branch does not have is in neither list."""
    found = Found()
    for source in sources:
        if (data := checkout.on_base(source)) is not None:
            try:
                found.take(source, within_limit(data, limits.RECORD_BYTES))
            except InvalidInput as error:
                found.skipped[source] = str(error)
    return found


def _files_of(path: Path, recursive: bool) -> list[Path]:
    if not path.is_dir():
        return [path]
    return [file for file in (walk(path) if recursive else sorted(path.iterdir())) if is_record_file(file.name)]
