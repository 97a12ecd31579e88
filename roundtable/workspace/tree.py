"""Which of some files and folders' files have changed since the last look. All of it blocks."""

import os
import stat
import time
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from pathlib import Path

from roundtable.workspace.watcher import Watcher, WatchFailed

# Asking about each of this many files takes about as long as asking a watcher.
WATCHED_FROM = 1000
_COARSEST_CLOCK_NS = 2 * 10**9

Enters = Callable[[str], bool]


class Tree:
    """Paths are relative to `top`, or absolute. Each place is a file, or a folder and a test of its subfolders."""

    def __init__(self, top: Path, places: Sequence[tuple[str, Enters]], wanted: Callable[[str], bool]) -> None:
        self._top, self._places, self._wanted = os.path.join(top, ""), places, wanted  # noqa: PTH118 - ends in a slash
        self._stamps: dict[str, int] = {}
        self._folders: dict[str, str] = {}  # by their absolute paths
        self._unwatched: dict[str, int | None] = {}  # the places and links, which can change with no sign in a folder
        self._names_seen = 0
        self._watcher: Watcher | None = None

    @property
    def files(self) -> Collection[str]:
        return self._stamps.keys()

    def changes(self) -> set[str]:
        """The files that are new, changed or gone. The first time, all of them."""
        if self._watcher and (changed := self._as_watched(self._watcher)) is not None:
            return changed
        before, self._watcher = self._stamps, None
        self._scan()
        if self._names_seen >= WATCHED_FROM:
            with suppress(WatchFailed):  # then every look is a scan, which is slower and as right
                watched = set(self._folders)
                watcher = Watcher(watched)
                self._scan()  # for what changed before the watcher began
                self._watcher = watcher if watched == self._folders.keys() else None
        changed = {path for path, stamp in self._stamps.items() if before.get(path) != stamp}
        return changed | (before.keys() - self._stamps.keys())

    def _as_watched(self, watcher: Watcher) -> set[str] | None:
        """None if only a scan can tell."""
        try:
            touched = watcher.touched()
        except WatchFailed:
            return None
        # After very many events, some may have been dropped.
        if len(touched) > WATCHED_FROM or any(self._stamp(path) != was for path, was in self._unwatched.items()):
            return None
        if any(path in self._folders or os.path.isdir(path) or os.path.islink(path) for path in touched):  # noqa: PTH112, PTH114
            return None
        changed = set()
        for folder, name in map(os.path.split, touched):
            if folder in self._folders and self._wanted(path := _below(self._folders[folder], name)):
                changed.add(path)
                self._stamps.pop(path, None)
                if (stamp := self._stamp(path)) is not None:
                    self._stamps[path] = stamp
        return changed

    def _scan(self) -> None:
        self._stamps, self._folders, self._unwatched, self._names_seen = {}, {}, {}, 0
        for place, enters in self._places:
            stamp = self._unwatched[place] = self._stamp(place)
            if stamp is None:
                continue
            if os.path.isdir(self._absolute(place)):  # noqa: PTH112 - this one never raises
                folders = [place]
                while folders:
                    folders += filter(enters, self._scan_folder(folders.pop()))
            elif self._wanted(place):
                self._stamps[place] = stamp

    def _scan_folder(self, folder: str) -> list[str]:
        """Returns its subfolders."""
        subfolders = []
        with suppress(OSError), os.scandir(absolute := self._absolute(folder)) as listing:
            self._folders[absolute] = folder
            for entry in listing:
                self._names_seen += 1
                path = _below(folder, entry.name)
                if entry.is_dir(follow_symlinks=False):
                    subfolders.append(path)
                elif path not in self._stamps and self._wanted(path):
                    stamp = self._stamp(path)
                    if stamp is not None:
                        self._stamps[path] = stamp
                    if entry.is_symlink():
                        self._unwatched[path] = stamp
        return subfolders

    def _absolute(self, path: str) -> str:
        return path if path.startswith("/") else self._top[:-1] or "/" if path == "." else self._top + path

    def _stamp(self, path: str) -> int | None:
        """A file's changes with its contents; a folder's only when it is another folder."""
        try:
            facts = os.stat(self._absolute(path))  # noqa: PTH116 - a Path would double the cost
        except OSError:
            return None
        if stat.S_ISDIR(facts.st_mode):
            return hash((facts.st_dev, facts.st_ino))
        changed_at = facts.st_ctime_ns
        # Where times are whole seconds, a second edit within one would not show.
        if changed_at % 10**9 == 0 and abs(time.time_ns() - changed_at) < _COARSEST_CLOCK_NS:
            return time.time_ns()
        return hash((facts.st_ino, facts.st_size, facts.st_mtime_ns, changed_at))


def _below(folder: str, name: str) -> str:
    return name if folder == "." else f"{folder.rstrip('/')}/{name}"
