"""The files and folders that memory follows."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Iterator

from roundtable.memory import kinds
from roundtable.memory.kinds import FileKind
from roundtable.protocol.values import Value
from roundtable.workspace.files import is_passed_over

_WORKTREES = ("/.minerva/worktrees", "/.claude/worktrees")


class Root(Value, frozen=True):
    """A file or folder that was imported. The path is relative to the checkout if it lies inside."""

    path: str
    recursive: bool
    docs: bool = False  # else its Markdown is decision records

    def enters(self, folder: str) -> bool:
        """Whether reading goes on into a subfolder."""
        name = posixpath.basename(folder)
        if not self.recursive or is_passed_over(name) or f"/{folder}".endswith(_WORKTREES):
            return False
        return not (self.docs and kinds.NOT_DOCUMENTATION.fullmatch(name))


OWN_ROOTS = (Root(path=kinds.OWN_KNOWLEDGE, recursive=True), Root(path=kinds.OWN_RULES, recursive=True))


class Roots:
    def __init__(self, roots: Iterable[Root]) -> None:
        self.all = tuple(dict.fromkeys(roots))
        self._at: dict[str, list[Root]] = defaultdict(list)
        for root in self.all:
            self._at[root.path].append(root)
        self._over_folder: dict[str, list[Root]] = {}

    def hold(self, source: str) -> bool:
        """Whether reading the roots would come to this file."""
        return bool(self.over(source))

    def over(self, source: str) -> list[Root]:
        folder = posixpath.dirname(source) or "."
        if folder not in self._over_folder:
            self._over_folder[folder] = list(self._reaching(folder))
        return [*self._at.get(source, ()), *self._over_folder[folder]]

    def readable_among(self, sources: Iterable[str]) -> list[str]:
        return [each for each in sources if self.hold(each) and kinds.is_readable(each) and kinds.is_plain_name(each)]

    def kind_of(self, source: str) -> FileKind:
        if kind := kinds.kind_by_name(source):
            return kind
        over = self.over(source)
        is_a_doc = over and all(root.docs for root in over)
        return "doc" if is_a_doc and not kinds.NAMED_FOR_RECORDS.search(posixpath.dirname(source)) else "record"

    def _reaching(self, folder: str) -> Iterator[Root]:
        between: list[str] = []
        while True:
            yield from (root for root in self._at.get(folder, ()) if all(map(root.enters, between)))
            if (parent := posixpath.dirname(folder) or ".") == folder:
                return
            between.append(folder)
            folder = parent
