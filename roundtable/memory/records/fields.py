"""Finds what a record says about itself, and passes over the examples in its body."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile

from roundtable.memory.records.document import Document, section_name
from roundtable.memory.records.inline import LONGEST_LINE, words
from roundtable.memory.records.values import Block
from roundtable.memory.records.vocabulary import FIELD_SECTIONS, FIELDS, PEOPLE_LABELS, STANDARD_SECTIONS, Field

# For each field, every place that gives it, the most trusted first. A value may have several lines.
Fields = dict[Field, list[str]]
_Found = Iterator[tuple[Field, str]]

_LABEL_END = re.compile(r"(?<=[\w*`>\s])(?:[:：=]|\s[-–—]\s|\s{2}|\t|\*\*\s)")
_NEXT_FIELD = re.compile(
    r"<br ?/?>|(?:\s[|·•]|[,;.])\s++(?=\W{0,3}\w[\w ]{0,20}\W{0,2}:)|\s(?=\*\*[\w ]{1,20}:?\*\*:?\s)"
)
_CELL_TAG = re.compile(r"</?(?:t[dhr]|d[dt]|li)\b[^<>]*+>", re.I)
_BADGE = re.compile(r"/badge/status-([^\s)/-]++)-", re.I)
_ANNOUNCES_EXAMPLE = re.compile(
    r"\b(?:example|e\.g|like|such as|template|format|sample|write|form)\b.{0,80}:\W*$", re.I
)
_ABOUT_SOMETHING_ELSE = re.compile(r"\b(?:examples?|templates?|samples?|options?|alternatives?|pros|appendix)\b")
_RULE = re.compile(r"\s*+(?:-{3,}|\*{3,}|_{3,})\s*+$")
_LONGEST_LABEL = 60
_MOST_LINES = 100


def find_fields(document: Document) -> Fields:
    fields: Fields = defaultdict(list)
    listed: Fields = defaultdict(list)
    for key, value in document.front_matter.fields:
        if (field := FIELDS.get(words(key))) and len(listed[field]) < _MOST_LINES:
            listed[field].append(value[:LONGEST_LINE])
    for field, values in listed.items():
        fields[field].append("\n".join(values))
    for field, value in _in_body(document):
        fields[field].append(value)
    return fields


def own_blocks(document: Document) -> Iterator[Block]:
    """The blocks that are not, and are not under, an example or an option."""
    foreign_level: int | None = None
    # Under a bare "ADR 7", the first subheading is the title, and may be about anything.
    has_bare_number = bool(re.fullmatch(r"\w* ?\d+", words(document.heading)))
    yield from document.blocks[:has_bare_number]
    for block in document.blocks[has_bare_number:]:
        if foreign_level is not None and block.level > foreign_level:
            continue
        foreign_level = block.level if _ABOUT_SOMETHING_ELSE.search(block.heading.lower()) else None
        if foreign_level is None:
            yield block


def own_lines(lines: Sequence[str]) -> list[str]:
    """The lines that have words in them, up to any that announces an example."""
    worded = [line[:LONGEST_LINE] for line in lines if re.search(r"[^\W_]", line)][:_MOST_LINES]
    return list(takewhile(lambda line: not _ANNOUNCES_EXAMPLE.search(line), worded))


def _in_body(document: Document) -> _Found:
    yield from _in_lines(own_lines(document.opening.prose))
    # Indented fields right under the title are code only by accident.
    indented = takewhile(lambda line: line[0].isspace(), own_lines(document.opening.text.split("\n")))
    yield from _in_lines(list(indented))
    blocks = list(own_blocks(document))[:_MOST_LINES]
    # `## Status` over `### Accepted` puts the value in a heading.
    subheadings = [after.heading if _is_value_under(after, block) else "" for block, after in pairwise(blocks)]
    for block, subheading in sorted(zip(blocks, [*subheadings, ""], strict=False), key=lambda pair: pair[0].level):
        lines = own_lines(block.prose)
        name = section_name(block.heading)
        if field := FIELDS.get(name) or FIELDS.get(name.partition(" and ")[0]):
            labelled = list(_in_lines(lines))
            yield field, "\n".join(lines or own_lines(block.text.split("\n"))) or subheading
            yield from labelled
        elif labelled := list(_in_lines([block.heading])):
            yield from labelled
            yield from _in_lines(lines)
        elif name in FIELD_SECTIONS:
            yield from _in_lines(list(takewhile(_is_field_like, lines)))
    yield from _in_lines(_footer(blocks[-1].prose) if blocks else [])


def _is_value_under(block: Block, label: Block) -> bool:
    return block.level > label.level and section_name(block.heading) not in STANDARD_SECTIONS


def _footer(lines: Sequence[str]) -> list[str]:
    rules = [number for number, line in enumerate(lines) if _RULE.match(line)]
    return own_lines(lines[rules[-1] :]) if rules else []


def _is_field_like(line: str) -> bool:
    line = line.strip()
    return line.startswith(("|", "<")) or bool(re.match(r"[^:]{1,30}:\W*+\w", line))


def _in_lines(lines: list[str]) -> _Found:
    rows = [_cells(line) for line in lines]
    rows = [row for row in rows if any(row)]
    for row, below in zip(rows, [*rows[1:], []], strict=False):
        if len(row) > 1:
            yield from _in_table_row(row, below)
            continue
        if badge := _BADGE.search(row[0]):
            yield "status", re.sub("_|%20", " ", badge[1])
        for part in _NEXT_FIELD.split(row[0]):
            field, value = _labelled(part)
            if field and not words(value) and len(below) == 1 and not _has_label(below[0]):
                value = below[0]
            if field and value:
                yield field, value


def _cells(line: str) -> list[str]:
    if _CELL_TAG.search(line):
        return [cell.strip() for cell in _CELL_TAG.split(line) if cell.strip()]
    line = line.strip()
    if line.startswith("|") or ("|" in line and ":" not in line):
        return [cell.strip() for cell in line.strip("|").split("|")]
    return [line]


def _in_table_row(row: list[str], below: list[str]) -> _Found:
    labels = [FIELDS.get(words(cell)) for cell in row]
    label_below = FIELDS.get(words(below[0])) if below else None
    # Labels run across the top of a wide table, and down the side of a narrow one.
    is_label_beside = any(labels[1::2]) or words(row[1]) in PEOPLE_LABELS
    is_header = len(below) == len(row) and (is_label_beside or (len(row) > 2 and not label_below))
    values = below if is_header else [*row[1:], ""]
    for cell, field, value in zip(row, labels, values, strict=True):
        if not field:
            field, value = _labelled(cell)
        if field and value:
            yield field, value


def _labelled(line: str) -> tuple[Field | None, str]:
    line = line.lstrip(" \t>*+-:.")
    end = _LABEL_END.search(line, 0, _LONGEST_LABEL)
    label, value = (line[: end.start()], line[end.end() :]) if end else (line, "")
    return FIELDS.get(words(label)), re.sub(r"^(?:\*\*|__|[*_])(?=\s|$)", "", value.lstrip(": ")).strip()


def _has_label(line: str) -> bool:
    return bool(re.match(r"\W*+[^\W\d][\w ]{0,30}\W{0,2}:(?!//)", line))
