"""A file's structure, whichever markup it is in: front matter, the heading that titles it, and the blocks below."""

import re
from dataclasses import dataclass

from roundtable.memory.records.front_matter import FrontMatter, split_front_matter
from roundtable.memory.records.inline import words
from roundtable.memory.records.markdown import markdown_blocks
from roundtable.memory.records.rst import rst_blocks
from roundtable.memory.records.values import RST_SUFFIXES, Block
from roundtable.memory.records.vocabulary import FIELDS, STANDARD_SECTIONS

_EMBEDDED_DATA = re.compile(
    r"data:[\w.+/-]{0,80}+(?:;[\w=.-]{1,40}){0,3}?;base64,[\w+/=%-]*+"
    r"(?:\n[ \t]*+(?:[A-Za-z0-9+/=]{40,}+|[A-Za-z0-9+/=]++(?=[)\"'>])))*+",
    re.ASCII,
)
_LICENCE_ABOVE_FRONT_MATTER = re.compile(r"\A(?>\s*+<!--.*?-->)++(?=\s*+---\n)", re.S)
_SECTION_NUMBER = re.compile(r"^(?:\d{1,2} )+")


@dataclass(frozen=True)
class Document:
    front_matter: FrontMatter
    heading: str  # empty when no heading titles the file
    opening: Block  # all that comes before the first subheading
    blocks: list[Block]


def read_document(text: str, name: str) -> Document:
    text = text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    text = _LICENCE_ABOVE_FRONT_MATTER.sub("", _EMBEDDED_DATA.sub("", text))
    front_matter, body = split_front_matter(text)
    opening, *blocks = rst_blocks(body) if name.lower().endswith(RST_SUFFIXES) else markdown_blocks(body)
    if not blocks or not _is_title(blocks[0], blocks[1:], front_matter):
        return Document(front_matter, "", opening, blocks)
    titled, *blocks = blocks
    opening = Block(0, "", f"{opening.text}\n{titled.text}", (*opening.prose, "", *titled.prose))
    return Document(front_matter, titled.heading, opening, blocks)


def section_name(heading: str) -> str:
    """A heading as the vocabulary would list it: `## 2. Status:` is `status`."""
    return _SECTION_NUMBER.sub("", words(heading))


def _is_title(first: Block, others: list[Block], front_matter: FrontMatter) -> bool:
    stands_alone = all(other.level > first.level for other in others)
    name = section_name(first.heading)
    if name in STANDARD_SECTIONS:
        return first.level == 1 and stands_alone and name not in FIELDS
    if FIELDS.get(words(first.heading.partition(":")[0])) in ("status", "date"):
        return False
    if any(key.lower() == "title" for key, _ in front_matter.fields):
        return first.level == 1 and stands_alone
    return True
