"""The base branch of a checkout: what it holds, and how far the checkout is from it. All of it blocks."""

import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Literal

from roundtable.base.errors import InvalidInput, Unavailable
from roundtable.workspace.checkout import Checkout
from roundtable.workspace.files import too_large, within_limit
from roundtable.workspace.git import commits, git, git_or_none, names

_LINK_MODE = "120000"


@dataclass(frozen=True)
class BaseBranch:
    root: Path
    tip: str

    @classmethod
    def of(cls, checkout: Checkout | None) -> "BaseBranch | None":
        return cls(checkout.root, checkout.base) if checkout and checkout.base else None

    @cached_property
    def files(self) -> dict[str, tuple[str, str]]:
        """Each file's mode and blob."""
        rows = (entry.split("\t", 1) for entry in names(git(self.root, "ls-tree", "-r", "-z", self.tip)))
        return {name: (facts[:6], facts.split()[2]) for facts, name in rows if " blob " in facts}

    def read(self, wanted: Iterable[str], limit: int) -> Iterator[tuple[str, str | InvalidInput]]:
        """Each file's text, or why it has none."""
        blobs = {name: self.files[name][1] for name in wanted}
        fitting = {}
        for name, line in zip(blobs, self._batch("--batch-check", blobs.values()).splitlines(), strict=True):
            if line.endswith(b"missing"):
                raise Unavailable(f"git cannot read {name!r} on the base branch of {self.root}.")
            if self.files[name][0] == _LINK_MODE:
                yield name, InvalidInput("it is a link on the base branch")
            elif int(line.split()[2]) > limit:
                yield name, too_large(limit)
            else:
                fitting[name] = blobs[name]
        contents = io.BytesIO(self._batch("--batch", fitting.values()))
        for name in fitting:
            size = int(contents.readline().split()[2])
            try:
                yield name, within_limit(contents.read(size + 1)[:size], limit)
            except InvalidInput as error:
                yield name, error

    def compared_to(self, commit: str, seen_at: datetime) -> Literal["same", "newer", "older", "unconnected"]:
        """A clone that lacks the commit is out of date, unless its tip was made after the commit was seen."""
        if commit == self.tip:
            return "same"
        if commits(self.root, [commit]) == [None]:
            made_at = int(git(self.root, "rev-list", "--timestamp", "-1", self.tip, "--").split()[0])
            return "unconnected" if made_at > seen_at.timestamp() else "older"
        return "newer" if git_or_none(self.root, "merge-base", "--is-ancestor", self.tip, commit) is None else "older"

    def changed_since(self, commit: str) -> list[str]:
        return names(git(self.root, "diff-tree", "-r", "-z", "--name-only", commit, self.tip))

    def moved_since(self, commit: str) -> dict[str, str]:
        """New names by old."""
        return self._moved("diff-tree", "-r", commit, self.tip)

    def moved_in_checkout(self) -> dict[str, str]:
        """New names by old, committed or staged."""
        return self._moved("diff-index", self._fork or self.tip)

    @cached_property
    def touched_in_checkout(self) -> frozenset[str]:
        """What the checkout has added, changed or deleted since it left this branch, committed or not."""
        changed = git(self.root, "diff", "-z", "--name-only", "--no-renames", self._fork or self.tip, "--")
        return frozenset(names(changed + git(self.root, "ls-files", "-z", "--others", "--exclude-standard")))

    @cached_property
    def not_yet_in_checkout(self) -> frozenset[str]:
        """Files that differ in the checkout only because this branch has moved on."""
        if self._fork is None or self._fork == self.tip:
            return frozenset()
        return frozenset(self.changed_since(self._fork)) - self.touched_in_checkout

    @cached_property
    def _fork(self) -> str | None:
        return (git_or_none(self.root, "merge-base", "HEAD", self.tip) or b"").decode().strip() or None

    def _moved(self, command: str, *arguments: str) -> dict[str, str]:
        fields = names(git(self.root, command, "-z", "-M", "--diff-filter=R", "--name-status", *arguments, "--"))
        return dict(zip(fields[1::3], fields[2::3], strict=True))

    def _batch(self, option: str, blobs: Iterable[str]) -> bytes:
        feed = "".join(f"{blob}\n" for blob in blobs).encode()
        return git(self.root, "cat-file", option, feed=feed) if feed else b""
