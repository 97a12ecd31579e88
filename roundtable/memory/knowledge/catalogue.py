"""A checkout's entries as one body: which is which, what links to what, and what still stands."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from roundtable.base.errors import InvalidInput, NotFound
from roundtable.memory.knowledge.links import Link, stem_in
from roundtable.memory.knowledge.parsing import Knowledge, id_of
from roundtable.memory.records import Status

_MOST_NAMED = 5


@dataclass(frozen=True)
class Edge:
    origin: Knowledge
    link: Link
    target: Knowledge


class Catalogue:
    """Computed from the files each time: a stored index would conflict in every merge."""

    def __init__(self, entries: Iterable[Knowledge], texts: Mapping[str, str], unreadable: Mapping[str, str]) -> None:
        self.texts, self.unreadable = texts, unreadable  # by source
        self.by_stem: dict[str, Knowledge] = {}
        self.shadowed: list[Knowledge] = []  # an earlier file has the same stem
        self._by_short_name: dict[str, list[Knowledge]] = defaultdict(list)
        for entry in entries:
            if self.by_stem.setdefault(entry.stem, entry) is not entry:
                self.shadowed.append(entry)
                continue
            for name in {_comparable(entry.stem), _comparable(id_of(entry.stem) or entry.stem)}:
                self._by_short_name[name].append(entry)
        self.entries = sorted(self.by_stem.values(), key=lambda entry: (str(entry.record.date or ""), entry.stem))

        self.outgoing: dict[str, list[Edge]] = defaultdict(list)
        self.incoming: dict[str, list[Edge]] = defaultdict(list)
        self.successors: dict[str, dict[str, Edge]] = defaultdict(dict)
        self.predecessors: dict[str, dict[str, Edge]] = defaultdict(dict)
        for entry in self.entries:
            for link in links_of(entry):
                if len(meant := self.candidates(link.stem, entry)) == 1:
                    self._connect(Edge(entry, link, meant[0]))
        self.standing = [entry for entry in self.entries if self.status(entry) == "accepted"]

    def candidates(self, stem: str, origin: Knowledge | None = None) -> list[Knowledge]:
        """The entries that a link may mean. Old numbers were reused, and many entries share a date."""
        if entry := self.by_stem.get(stem):
            return [entry]
        found = self._by_short_name.get(_comparable(stem), [])
        if origin is None or not 1 < len(found) <= _MOST_NAMED:
            return found
        others = [each for each in found if each is not origin]
        return [each for each in others if any(link.stem == origin.stem for link in each.links)] or others

    def find(self, written: str) -> Knowledge:
        """The entry that a caller names, by stem, path, `[[link]]` or old id."""
        stem = stem_in(written.strip().strip("[]"))
        found = self.candidates(stem)
        if len(found) > 1:
            raise InvalidInput(f"{written!r} fits {len(found):,} entries: {stems_of(found)}. Give the whole name.")
        if found:
            return found[0]
        for source, reason in self.unreadable.items():
            if stem_in(source) == stem:
                raise InvalidInput(f"{source} is no usable entry: {reason}")
        similar = [entry for entry in self.entries if stem and stem.casefold() in entry.stem.casefold()]
        hint = f"Did you mean {stems_of(similar)}?" if similar else "`roundtable knowledge list` shows them."
        raise NotFound(f"There is no knowledge entry {written!r}. {hint}")

    def status(self, entry: Knowledge) -> Status:
        is_replaced = self.successors.get(entry.stem) and entry.record.status not in ("retracted", "rejected")
        return "superseded" if is_replaced else entry.record.status

    def line_of(self, entry: Knowledge, *wanted: str) -> int | None:
        """The last line that has the first of `wanted` that is there at all. Links come last in a file."""
        text = self.texts[entry.source]
        place = next((place for each in wanted if (place := text.rfind(each)) >= 0), None)
        return None if place is None else text.count("\n", 0, place) + 1

    def _connect(self, edge: Edge) -> None:
        self.outgoing[edge.origin.stem].append(edge)
        self.incoming[edge.target.stem].append(edge)
        if edge.link.relation == "superseded by":
            old, new = edge.origin, edge.target
        elif edge.link.relation == "supersedes" and edge.origin.record.supersedes:
            old, new = edge.target, edge.origin
        else:
            return
        self.successors[old.stem][new.stem] = self.predecessors[new.stem][old.stem] = edge


def links_of(entry: Knowledge) -> list[Link]:
    """Those that it lists, then those in its text, which have no label."""
    listed = {link.stem for link in entry.links}
    return [*entry.links, *(Link(stem) for stem in entry.mentions if stem not in listed)]


def stems_of(entries: list[Knowledge]) -> str:
    return ", ".join(entry.stem for entry in entries[:_MOST_NAMED]) + (", …" if len(entries) > _MOST_NAMED else "")


def _comparable(name: str) -> str:
    return re.sub(r"^0+(?=\d+$)", "", name.casefold())
