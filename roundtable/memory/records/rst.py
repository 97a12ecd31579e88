"""Cuts reStructuredText into blocks at its headings.

Docutils is not used: it runs directives, stops at malformed titles, and does not keep the source of a section.
"""

import re
from collections.abc import Iterator

from roundtable.memory.records.values import Block

_ADORNMENT = re.compile(r"""([=\-~^"'`#*+_:.<>])\1++\s*+$""")
_COMMENT_OR_LABEL = re.compile(r"\s*+\.\.(?:\s*+$|\s++_[^:]++:\s*+$|\s++(?![_\[|]|[\w:-]+::))")
_OPENS_CODE = re.compile(r"\s*+(?:\.\. (?:code|code-block|sourcecode|parsed-literal|raw)::|(?!\.\. ).*::\s*+$)")


def rst_blocks(text: str) -> list[Block]:
    lines, prose = [], []
    for line, is_code in _visible_lines(text):
        lines.append(line)
        prose.append("" if is_code else line)
    blocks = []
    levels: dict[str, int] = {}
    level, heading, first, number = 0, "", 0, 0
    while number < len(lines):
        found = _heading_at(prose, number)
        if found is None:
            number += 1
            continue
        blocks.append(Block(level, heading, "\n".join(lines[first:number]), tuple(prose[first:number])))
        style, heading, first = found
        level = levels.setdefault(style, len(levels) + 1)
        number = first
    return [*blocks, Block(level, heading, "\n".join(lines[first:]), tuple(prose[first:]))]


def _visible_lines(text: str) -> Iterator[tuple[str, bool]]:
    """Each line outside comments, and whether it is code."""
    opened_at: int | None = None
    in_comment = False
    for line in text.split("\n"):
        indent = len(line) - len(line.lstrip())
        if opened_at is not None and (indent > opened_at or not line.strip()):
            if not in_comment or not line.strip():
                yield line, True
            continue
        in_comment = bool(_COMMENT_OR_LABEL.match(line))
        is_label = in_comment and line.lstrip(". \t").startswith("_")
        opened_at = indent if (in_comment and not is_label) or _OPENS_CODE.match(line) else None
        if not in_comment:
            yield line, False


def _heading_at(lines: list[str], number: int) -> tuple[str, str, int] | None:
    """The style and text of a heading that starts on this line, and the line after it."""
    first, second, third = [*lines[number : number + 3], "", ""][:3]
    if _ADORNMENT.match(first):
        if second.strip() and _ADORNMENT.match(third) and third[0] == first[0]:
            return first[0] * 2, second.strip(), number + 3
    elif first.strip() and _ADORNMENT.match(second) and len(second.strip()) >= min(3, len(first.strip())):
        return second[0], first.strip(), number + 2
    return None
