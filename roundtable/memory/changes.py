"""What memory should hold after an import or a merge. Reads files and git, so it blocks.

A file has authority as a person imported it, or as the base branch has it.
"""

import posixpath
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Literal

from roundtable.memory.reading import Found, Root, Roots, read_from_base, read_roots
from roundtable.workspace.base_branch import BaseBranch
from roundtable.workspace.checkout import Checkout

Voucher = Literal["person", "base_branch"] | None


@dataclass(frozen=True)
class Followed:
    """What a project has imported, and the commit of the base branch that memory has caught up with."""

    roots: tuple[Root, ...] = ()
    commit: str | None = None
    day_first: dict[str, bool] = field(default_factory=dict)
    at: datetime = field(default=datetime.min.replace(tzinfo=UTC), compare=False)

    def position_of(self, base: BaseBranch) -> Literal["same", "newer", "older", "unconnected"]:
        return base.compared_to(self.commit, self.at) if self.commit else "newer"


@dataclass(frozen=True)
class Version:
    text: str
    vouched_by: Voucher


@dataclass
class Changes:
    followed: Followed
    wanted: dict[str, Version | None] = field(default_factory=dict)  # None removes
    kept: int = 0
    skipped: dict[str, str] = field(default_factory=dict)
    is_out_of_date: bool = False  # the clone's base branch is older than the one that memory follows


def of_import(
    roots: Roots, checkout: Checkout | None, followed: Followed, trusted: Mapping[str, bool], *, by_person: bool
) -> Changes:
    """`trusted` has every source that memory knows."""
    found, base = read_roots(roots.all, checkout), BaseBranch.of(checkout)
    position = followed.position_of(base) if base else "same"

    def is_outdated(source: str) -> bool:
        """A checkout that is merely behind says nothing of a file."""
        if base is None or posixpath.isabs(source):
            return False
        if position == "older" and (source in base.files or source not in found.texts):
            return source not in base.touched_in_checkout
        return source in base.not_yet_in_checkout

    in_base = roots.records_among(base.files) if base else []
    sources = list(dict.fromkeys([*found.texts, *in_base, *filter(roots.hold, trusted)]))
    vouched = {source for source in sources if by_person and not is_outdated(source)}
    unsettled = [source for source in sources if source not in vouched and not trusted.get(source)]
    on_base = read_from_base(unsettled, base) if base else Found()

    changes = Changes(followed, skipped=dict(found.skipped), is_out_of_date=position == "older")
    for source in sources:
        text = found.texts.get(source)
        if source not in vouched and trusted.get(source):
            changes.kept += text is not None  # an edit shows in the dossier, beside the trusted text
        elif source in on_base.texts:
            changes.wanted[source] = Version(on_base.texts[source], "base_branch")
        elif text is not None and is_outdated(source):
            changes.skipped[source] = on_base.skipped.get(source, "the base branch no longer has it")
        elif text is not None:
            changes.wanted[source] = Version(text, "person" if source in vouched else None)
        elif source in trusted and not found.could_not_see(source):  # else its last good text stays
            changes.wanted[source] = None

    day_first = followed.day_first | found.date_orders() if by_person else on_base.date_orders() | followed.day_first
    starts_afresh = not followed.roots or (by_person and position == "unconnected")
    commit = base.tip if base and starts_afresh else followed.commit
    changes.followed = Followed(Roots((*followed.roots, *roots.all)).all, commit, day_first)
    return changes


def of_merge(base: BaseBranch, followed: Followed, *, since: str | None) -> Changes:
    """What has reached the base branch below the roots, which follow records that it has moved."""
    roots = Roots(followed.roots)
    changed = base.changed_since(since) if since else list(base.files)
    if since and any(source not in base.files for source in roots.records_among(changed)):
        folders = {posixpath.dirname(source) for source in base.files}
        moved = base.moved_since(since)
        strays = {old: moved[old] for old in roots.records_among(moved) if not roots.hold(moved[old])}
        roots = Roots([*roots.all, *(_root_after(old, new, folders) for old, new in strays.items())])
    sources = roots.records_among(changed)
    found = read_from_base(sources, base)
    now = replace(followed, roots=roots.all, commit=base.tip, day_first=found.date_orders() | followed.day_first)
    return Changes(
        now,
        {
            source: Version(found.texts[source], "base_branch") if source in found.texts else None
            for source in sources
            if source not in found.skipped
        },
    )


def _root_after(old: str, new: str, folders: set[str]) -> Root:
    whole_folder_moved = posixpath.dirname(old) not in folders
    return Root(path=posixpath.dirname(new) or "." if whole_folder_moved else new, recursive=False)
