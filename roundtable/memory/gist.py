"""The parts of a record that a reader asks for: what it decides, why, and what else it weighed."""

import re
from collections.abc import Iterator

from roundtable.base.clipping import clip
from roundtable.memory.entries import Entry

_PART_CHARACTERS = 1200
_PARTS = {
    "against": re.compile(r"alternative|considered|dissent|rejected|negative|drawback|\bcons\b", re.IGNORECASE),
    "decision": re.compile(r"decision(?! drivers)|outcome|finding|conclusion|resolution", re.IGNORECASE),
    "reasons": re.compile(r"context|rationale|reason|drivers|motivation|problem|background|\bwhy\b", re.IGNORECASE),
    "other": re.compile(r"consequence|status|implication|link|reference|related|more information", re.IGNORECASE),
}
_IMAGE = re.compile(r"!\[[^\[\]]*+\]\([^()]*+\)")
_ITEM_OR_PARAGRAPH = re.compile(r"\n\s*\n|\n(?=[-*+] |\d+[.)] )")


def part(entry: Entry, name: str) -> str:
    """A heading of no known kind continues the part before it, as a subsection does."""
    texts, current = [], None
    for heading, text in entry.sections:
        named = next((each for each, pattern in _PARTS.items() if pattern.search(heading)), None)
        current = named or current
        if current == name and (prose := _IMAGE.sub("", text).strip()):
            texts.append(prose if named else f"{heading}: {prose}")
    return clip("\n\n".join(texts), _PART_CHARACTERS)


def statements(entry: Entry) -> Iterator[str]:
    """Each paragraph and list item, after its heading."""
    for heading, text in entry.sections:
        for statement in filter(str.strip, _ITEM_OR_PARAGRAPH.split(_IMAGE.sub("", text))):
            yield f"{heading}: {statement.strip().lstrip('-*+ ')}".removeprefix(": ")
