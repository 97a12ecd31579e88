"""Reading files from a folder or from the base branch. All of it blocks."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from roundtable.base import limits
from roundtable.base.errors import InvalidInput
from roundtable.base.redaction import redact
from roundtable.memory import rule_files
from roundtable.memory.contents import skip_reason
from roundtable.memory.documents import text_hash
from roundtable.memory.kinds import FileKind, is_personal, is_plain_name, is_readable, is_record_in_another_format
from roundtable.memory.progress import Progress
from roundtable.memory.records import date_order
from roundtable.memory.roots import Root, Roots
from roundtable.workspace.base_branch import BaseBranch
from roundtable.workspace.checkout import Checkout
from roundtable.workspace.files import read_text, walk

# Parsing costs about the same for each line and each list marker, and far less for the text between them.
_MOST_LINES_AND_ITEMS = 100_000
_TWIN = "it is a link to"
_LINE_OR_ITEM = re.compile(r"\n|(?<!\S)(?:[-*+]|\d{1,9}[.)])(?=[ \t])")


@dataclass
class Found:
    """Files' texts by source, and why the other files are not among them."""

    texts: dict[str, str] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)

    def take(self, source: str, text: str, kind: FileKind) -> None:
        if len(_LINE_OR_ITEM.findall(text)) > _MOST_LINES_AND_ITEMS:
            self.skipped[source] = f"it has more than {_MOST_LINES_AND_ITEMS:,} lines and list items"
        elif reason := skip_reason(text, source, kind):
            self.skipped[source] = reason
        else:
            self.texts[source] = redact(text)

    def could_not_see(self, source: str) -> bool:
        """The file was skipped, or a folder above it. But rules that were emptied or moved elsewhere are gone."""
        gone = (rule_files.EMPTY, rule_files.ONLY_INCLUDES, _TWIN)
        if rule_files.place_of(source) and self.skipped.get(source, "").startswith(gone):
            return False
        return any(str(path) in self.skipped for path in (source, *Path(source).parents))

    def date_orders(self) -> dict[str, bool]:
        """Whether the day comes first, for the folders that show it."""
        by_folder: dict[str, list[str]] = defaultdict(list)
        for source, text in self.texts.items():
            if not is_personal(source):
                by_folder[posixpath.dirname(source)].append(text)
        return {folder: order for folder, texts in by_folder.items() if (order := date_order(texts)) is not None}


@dataclass(frozen=True)
class WorkingFiles:
    """The files below a project's roots, as they are on the disk."""

    roots: Roots
    checkout: Checkout | None

    def read(self, source: str) -> str | None:
        """None if there is no such file. Raises InvalidInput if there is one that cannot be used."""
        if not is_plain_name(source):
            raise InvalidInput("its name is not plain text")
        if not is_readable(source):
            raise InvalidInput("it is not a Markdown or reStructuredText file")
        text, file = read_working_file(source, self.checkout), path_of(source, self.checkout)
        if os.path.islink(file):  # noqa: PTH114 - this one never raises
            if text is None:
                raise InvalidInput("it is a broken link")
            if self.roots.readable_among([target := source_of(file.resolve(), self.checkout)]):
                raise InvalidInput(f"{_TWIN} {target}")
        return text

    def is_build_output(self, source: str) -> bool:
        """What git ignores in a folder of docs. A file or folder that was itself named is wanted all the same."""
        over = self.roots.over(source)
        if not over or not all(root.docs for root in over) or not self._is_ignored(source):
            return False
        return not any(self._is_ignored(root.path) for root in over)

    def _is_ignored(self, source: str) -> bool:
        return bool(self._ignored) and any(str(path) in self._ignored for path in (source, *Path(source).parents))

    @cached_property
    def _ignored(self) -> frozenset[str]:
        folders = [root.path for root in self.roots.all if root.docs and not posixpath.isabs(root.path)]
        return self.checkout.ignored(folders) if self.checkout else frozenset()


def source_of(path: Path, checkout: Checkout | None) -> str:
    inside = checkout is not None and path.is_relative_to(checkout.root)
    return path.relative_to(checkout.root).as_posix() if checkout and inside else path.as_posix()


def path_of(source: str, checkout: Checkout | None) -> Path:
    return checkout.root / source if checkout else Path(source)


def read_working_file(source: str, checkout: Checkout | None) -> str | None:
    if checkout and not posixpath.isabs(source):
        return checkout.read(source, limits.RECORD_BYTES)
    return read_text(Path(source), limits.RECORD_BYTES)


def read_roots(roots: Iterable[Root], files: WorkingFiles, progress: Progress) -> Found:
    found, checkout = Found(), files.checkout

    def name_folder(error: OSError) -> None:
        found.skipped[_shown(source_of(Path(error.filename), checkout))] = f"it cannot be read: {error.strerror}"

    listed = dict.fromkeys(source for root in roots for source in sources_under(root, checkout, name_folder))
    for source in progress.through("reading", [source for source in listed if not files.is_build_output(source)]):
        try:
            if (text := files.read(source)) is not None:
                found.take(source, text, files.roots.kind_of(source))
        except InvalidInput as error:
            found.skipped[_shown(source)] = str(error)
    return found


def read_from_base(sources: Iterable[str], base: BaseBranch, roots: Roots) -> Found:
    """A source that the base branch does not have is in neither list, nor is a personal one."""
    found = Found()
    shared = [source for source in sources if source in base.files and not is_personal(source)]
    for source, text in base.read(shared, limits.RECORD_BYTES):
        if isinstance(text, str):
            found.take(source, text, roots.kind_of(source))
        else:
            found.skipped[source] = str(text)
    return found


def same_on_base(hashes: Mapping[str, str], base: BaseBranch) -> dict[str, str]:
    """The texts of those files that the base branch has with that very hash."""
    same = {}
    for source, text in base.read(filter(base.files.__contains__, hashes), limits.RECORD_BYTES):
        if isinstance(text, str) and (
            text_hash(text) == hashes[source] or text_hash(text := redact(text)) == hashes[source]
        ):
            same[source] = text
    return same


def sources_under(
    root: Root, checkout: Checkout | None, on_error: Callable[[OSError], None] | None = None
) -> Iterator[str]:
    path = path_of(root.path, checkout)
    if os.path.isdir(path):  # noqa: PTH112 - this one never raises
        for file in walk(path, enters=lambda folder: root.enters(source_of(folder, checkout)), on_error=on_error):
            if is_readable(source := source_of(file, checkout)) or is_record_in_another_format(file.name):
                yield source
    elif os.path.lexists(path):
        yield root.path


def _shown(source: str) -> str:
    return source if is_plain_name(source) else ascii(source)[1:-1]
