"""`[[links]]` between entries, and what their labels mean."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from roundtable.memory.records.statuses import IN_PART
from roundtable.memory.records.values import stem_of

Relation = Literal["supersedes", "superseded by", "contradicts"]

LINK = re.compile(r"(?<!\\)\[\[([^\[\]\n]{1,400}+)\]\]")
_CODE_SPAN = re.compile(r"(?<!`)(`{1,3}+)[^`\n]++\1")
_BULLET = re.compile(r"\s*+(?:[-*+•]|\d{1,9}[.)])\s++")
_DASHES = "-‐‑‒–—―−:"
_JOINS_LINKS = re.compile(r"(?:[\s,;/&·*_]|and\b)*+")
_RELATIONS: dict[Relation, re.Pattern[str]] = {
    "superseded by": re.compile(r"\W*+(?:super[sc]eded|replaced)[ _-]by\b(?!\W*\[\[| this\b)", re.I),
    "supersedes": re.compile(r"\W*+(?:super[sc]edes|replaces)\b(?!\W*\[\[| this\b)", re.I),
    "contradicts": re.compile(r"\W*+(?:contradicts|contradicted by|conflicts with)\b(?!\W*\[\[)", re.I),
}


@dataclass(frozen=True)
class Link:
    stem: str  # as written: a whole stem, or an old id such as 007
    label: str = ""

    @property
    def relation(self) -> Relation | None:
        """Replacing only a part of an entry leaves it standing."""
        relation = next((name for name, pattern in _RELATIONS.items() if pattern.match(self.label)), None)
        is_in_part = IN_PART.search(re.split(r"[:;.—–]", self.label)[0])
        return None if is_in_part and relation != "contradicts" else relation


def stem_in(target: str) -> str:
    """What `folder/stem.md#heading|shown text` points to."""
    return unicodedata.normalize("NFC", stem_of(re.split(r"\\?\||#", target.lstrip("#"))[0].strip()))


def stems_in(line: str) -> list[str]:
    return [stem for target in LINK.findall(_without_code(line)) if (stem := stem_in(target))]


def listed_links(lines: Iterable[str]) -> list[Link]:
    """The links of a Related section."""
    return list(dict.fromkeys(link for item in _items(lines) for link in _links_in(item) if link.stem))


def _without_code(line: str) -> str:
    return _CODE_SPAN.sub(lambda span: span[0].replace("[[", "[ ["), line)


def _items(lines: Iterable[str]) -> Iterator[str]:
    """List items, with their wrapped lines joined."""
    item: list[str] = []
    for line in lines:
        bullet = _BULLET.match(line)
        is_wrapped_at_the_dash = bullet and line[0].isspace() and "[[" not in line and item and item[-1].endswith("]]")
        if is_wrapped_at_the_dash or not (bullet or line.startswith("[[") or not line.strip()):
            item.append(line.strip())
        else:
            yield " ".join(item).strip()
            item = [line[bullet.end() if bullet else 0 :].strip()]
    yield " ".join(item).strip()


def _links_in(item: str) -> list[Link]:
    lead, *parts = LINK.split(_without_code(item))
    targets, afters = parts[::2], parts[1::2]
    if _tidy(lead):  # "Supersedes [[a]] and [[b]], builds on [[c]]"
        labels = [_tidy(lead)]
        for before in afters[:-1]:
            labels.append(labels[-1] if _JOINS_LINKS.fullmatch(before) else _tidy(before))
        if len(targets) == 1 and not Link("", labels[0]).relation:
            labels = [_tidy(afters[0]) or labels[0]]
    else:
        labels = _trailing_labels(targets, afters)
    return [Link(stem_in(target), label) for target, label in zip(targets, labels, strict=False)]


def _trailing_labels(targets: list[str], afters: list[str]) -> list[str]:
    labels = [_tidy(after) for after in afters]
    for place in reversed(range(len(targets) - 1)):
        if _JOINS_LINKS.fullmatch(afters[place]):
            labels[place] = labels[place + 1]
        elif afters[place].rstrip()[-1].isalpha() and not afters[place + 1].lstrip().startswith(tuple(_DASHES)):
            # "[[a]] — superseded by [[b]]" is about those two, and not about the entry that lists them.
            labels[place], labels[place + 1] = f"{labels[place]} [[{targets[place + 1]}]]", ""
    return labels


def _tidy(label: str) -> str:
    tidied = " ".join(label.split()).strip(f" ,;.·*_{_DASHES}")
    return tidied[1:-1] if re.fullmatch(r"\([^()]*+\)", tidied) else tidied
