"""An overview kept as a file, which people may rewrite: what it cites, and how far it is behind. It blocks."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from urllib.parse import unquote

from markdown_it import MarkdownIt

from roundtable.base import limits
from roundtable.base.errors import Conflict, InvalidInput
from roundtable.memory.knowledge.catalogue import Catalogue
from roundtable.memory.knowledge.folder import replace_file
from roundtable.memory.knowledge.links import stem_in, stems_in
from roundtable.memory.knowledge.parsing import FOLDER, FOLDERS, Knowledge, id_of, no_entry_by_name
from roundtable.memory.records.front_matter import split_front_matter
from roundtable.protocol.words import words
from roundtable.workspace.checkout import Checkout

OVERVIEW = f"{FOLDER}/overview.md"
_LARGEST = 4 * limits.RECORD_BYTES  # it has a line for every entry
_STAMP = re.compile(r"\n<!-- Written by `roundtable overview --write`\. Checksum: (\w+) -->\s*\Z")
# Quotes and link definitions are off because some inputs make them quadratic.
_BLOCKS = MarkdownIt("commonmark").disable(["inline", "text_join", "blockquote", "reference"])
_NEIGHBOUR = re.compile(r"\]\((?:\./)?([^()/\s]+?\.md)(?:#[^()]*+)?\)")
_FEWEST_WORDS_OF_A_CLAIM = 4


@dataclass(frozen=True)
class Citation:
    stem: str
    line: int


@dataclass(frozen=True)
class Paragraph:
    line: int
    text: str
    citations: tuple[Citation, ...]
    is_claim: bool


@dataclass(frozen=True)
class Outdated:
    stem: str
    line: int
    status: str  # the entry's, or "gone", or "ambiguous"
    superseded_by: tuple[str, ...] = ()


@dataclass(frozen=True)
class SavedOverview:
    source: str
    edited: bool  # since roundtable wrote it, if it ever did
    unseen: list[Knowledge]
    outdated: list[Outdated]
    unlinked: list[Paragraph]


class UnreadableOverview(InvalidInput):
    def __init__(self, source: str, reason: str) -> None:
        super().__init__(f"{source}: {reason}")
        self.source, self.reason = source, reason


def read_saved(checkout: Checkout, catalogue: Catalogue) -> SavedOverview | None:
    """Roundtable's own, else minerva's."""
    for source in (f"{folder}/overview.md" for folder in FOLDERS):
        if (text := _read(checkout, source)) is not None:
            paragraphs = list(_paragraphs(text))
            cited = {stem for paragraph in paragraphs for stem in _cited_by(paragraph, catalogue)}
            return SavedOverview(
                source,
                edited=_is_edited(text),
                unseen=[entry for entry in catalogue.standing if entry.stem not in cited],
                outdated=[each for paragraph in paragraphs for each in _outdated(paragraph, catalogue)],
                unlinked=[paragraph for paragraph in paragraphs if paragraph.is_claim and not paragraph.citations],
            )
    return None


def save(checkout: Checkout, markdown: str, *, force: bool) -> bool:
    """Whether the file changed."""
    text = f"{markdown}\n<!-- Written by `roundtable overview --write`. Checksum: {_checksum(markdown)} -->\n"
    if checkout.create(OVERVIEW, text):
        return True
    try:
        present = _read(checkout, OVERVIEW) or ""
    except UnreadableOverview:
        if not force:
            raise
        present = ""
    if present == text:
        return False
    if present.strip() and _is_edited(present) and not force:
        raise Conflict(
            f"{OVERVIEW} was edited by hand. `roundtable overview` lists what to add to it, and --force replaces it."
        )
    replace_file(checkout, OVERVIEW, text.encode())
    return True


def _read(checkout: Checkout, source: str) -> str | None:
    try:
        return checkout.read(source, _LARGEST)
    except InvalidInput as error:
        raise UnreadableOverview(source, str(error)) from None


def _checksum(markdown: str) -> str:
    return hashlib.sha256(markdown.encode()).hexdigest()[:16]


def _is_edited(text: str) -> bool:
    stamp = _STAMP.search(text)
    return stamp is None or stamp[1] != _checksum(text[: stamp.start()])


def _paragraphs(text: str) -> Iterator[Paragraph]:
    """Headings, paragraphs and list items, without code and comments."""
    body = split_front_matter(text)[1]
    first = text.count("\n") - body.count("\n") + 1
    tokens = _BLOCKS.parse(body)
    for opening, token in pairwise(tokens):
        if token.type == "inline" and token.map:
            start = first + token.map[0]
            citations = tuple(
                Citation(stem, number)
                for number, line in enumerate(token.content.split("\n"), start)
                for stem in (*stems_in(line), *_linked_neighbours(line))
                if not no_entry_by_name(stem)
            )
            leads_in = opening.type == "heading_open" or token.content.rstrip("*_ ").endswith(":")
            is_claim = not leads_in and len(list(words(token.content[:200]))) >= _FEWEST_WORDS_OF_A_CLAIM
            yield Paragraph(start, token.content, citations, is_claim)


def _linked_neighbours(line: str) -> list[str]:
    return [stem for target in _NEIGHBOUR.findall(line) if id_of(stem := stem_in(unquote(target)))]


def _cited_by(paragraph: Paragraph, catalogue: Catalogue) -> set[str]:
    meant = (catalogue.candidates(citation.stem) for citation in paragraph.citations)
    return {found[0].stem for found in meant if len(found) == 1}


def _outdated(paragraph: Paragraph, catalogue: Catalogue) -> Iterator[Outdated]:
    cited = _cited_by(paragraph, catalogue)
    for citation in paragraph.citations:
        found = catalogue.candidates(citation.stem)
        if len(found) != 1:
            yield Outdated(citation.stem, citation.line, "ambiguous" if found else "gone")
            continue
        status, successors = catalogue.status(found[0]), tuple(catalogue.successors.get(found[0].stem, ()))
        # Beside its successor, a superseded entry is history and not a claim.
        if status in ("retracted", "deprecated") or (status == "superseded" and cited.isdisjoint(successors)):
            yield Outdated(found[0].stem, citation.line, status, successors)
