"""Cuts Markdown into blocks at its headings."""

import re
from collections.abc import Iterator
from itertools import groupby

from markdown_it import MarkdownIt

from roundtable.memory.records.values import Block

# Only the block structure is needed. Quotes and link definitions are off because some inputs make them quadratic.
_PARSER = MarkdownIt("commonmark", {"html": False}).disable(["inline", "text_join", "blockquote", "reference"])
_COMMENT_FINDER = MarkdownIt("commonmark").disable(["inline", "text_join", "blockquote", "reference"])
_CODE_SPAN_OR_COMMENT = re.compile(r"(?P<code>`[^`\n]*+`)|<!--(?:.*?-->|(?P<unclosed>.*+))", re.S)
_HTML_HEADING = re.compile(r" {0,3}<h([1-6])\b[^<>]*+>(.{1,500})</h\1>\s*+$", re.I)
_HEADING_WITHOUT_SPACE = re.compile(r"(#{1,6})([^\W\d_a-z].*+|\d++\. .*+)")
_ODD_SPACE_AFTER_HASHES = re.compile(r"^(#{1,6})[\xa0\u202f\u3000]", re.M)
_QUOTED_FENCE = re.compile(r" {0,3}>[ >]*+(?:```|~~~)")
_FIELD = re.compile(r"\W{0,4}(?:status|date)\W{0,3}:", re.I)

_Headings = dict[int, tuple[int, str, int]]  # first line: level, text, line after


def markdown_blocks(text: str) -> list[Block]:
    lines = _without_comments(_ODD_SPACE_AFTER_HASHES.sub(r"\1 ", text)).split("\n")
    headings, code = _structure(lines)
    starts = [(0, (0, "", 0)), *sorted(headings.items())]
    ends = [start for start, _ in starts[1:]] + [len(lines)]
    return [
        Block(
            level,
            heading,
            "\n".join(lines[first:end]),
            tuple("" if number in code else lines[number] for number in range(first, end)),
        )
        for (_, (level, heading, first)), end in zip(starts, ends, strict=True)
    ]


def _without_comments(text: str) -> str:
    """A comment shown inside code is content, and stays."""
    if "<!--" not in text:
        return text
    fenced = {
        number
        for token in _COMMENT_FINDER.parse(text)
        if token.type == "fence" and token.map
        for number in range(*token.map)
    }
    runs = (
        (is_code, "\n".join(line for _, line in run))
        for is_code, run in groupby(enumerate(text.split("\n")), key=lambda numbered: numbered[0] in fenced)
    )
    return "\n".join(run if is_code else _CODE_SPAN_OR_COMMENT.sub(_unless_comment, run) for is_code, run in runs)


def _unless_comment(match: re.Match[str]) -> str:
    return match[0] if match.lastgroup else ""


def _structure(lines: list[str]) -> tuple[_Headings, set[int]]:
    headings: _Headings = {}
    code = set(_quoted_code(lines))
    for token in _PARSER.parse("\n".join(lines)):
        if token.map is None:
            continue
        first, end = token.map
        if token.type in ("fence", "code_block"):
            code.update(range(first, end))
        elif token.type == "heading_open" and token.markup.startswith("#") and token.level == 0:
            heading = lines[first].strip().lstrip("#").strip()
            unclosed = heading.rstrip("#")
            headings[first] = (len(token.markup), unclosed.strip() if unclosed.endswith(" ") else heading, end)
        elif token.type == "heading_open" and token.level == 0:
            # Under a field, a table or a quotation, a line of dashes was meant as a rule.
            heading = lines[end - 2].strip()
            if not heading.startswith(("|", ">")) and not any(map(_FIELD.match, lines[first:end])):
                headings[end - 2] = (int(token.tag[1]), heading, end)
    has_headings = bool(headings)
    for number, line in enumerate(lines):
        if number in code or number in headings:
            continue
        if match := _HTML_HEADING.match(line):
            headings[number] = (int(match[1]), match[2].strip(), number + 1)
        elif (match := _HEADING_WITHOUT_SPACE.match(line)) and (number == 0 or len(match[1]) > 1 or not has_headings):
            headings[number] = (len(match[1]), match[2].strip(), number + 1)
    return headings, code


def _quoted_code(lines: list[str]) -> Iterator[int]:
    inside = False
    for number, line in enumerate(lines):
        if _QUOTED_FENCE.match(line):
            inside = not inside
        elif not line.lstrip().startswith(">"):
            inside = False
        elif inside:
            yield number
