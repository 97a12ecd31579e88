"""An entry as a passage that fits its share of a dossier."""

import difflib
import math
import re
from dataclasses import dataclass

from roundtable.base.errors import InvalidInput
from roundtable.base.redaction import redact
from roundtable.memory.entries import Entry
from roundtable.memory.reading import read_working_file
from roundtable.memory.recall import Query
from roundtable.protocol.calls import estimate_tokens
from roundtable.protocol.passage import Passage
from roundtable.protocol.words import terms
from roundtable.workspace.checkout import Checkout

GAP = "[…]"
_VERDICT_HEADING = re.compile(r"decision(?! drivers)|outcome|chosen|conclusion|status", re.IGNORECASE)
_MOST_LINES_COMPARED = 3000  # difflib is quadratic


@dataclass(frozen=True)
class _Paragraph:
    number: int
    heading: str
    text: str


def as_passage(entry: Entry, query: Query, tokens: int) -> Passage:
    return Passage(
        entry=entry.id,
        source=entry.source,
        title=entry.title,
        date=entry.date,
        status=entry.status,
        authority=entry.authority,
        text=shorten(entry.text, tokens) if entry.kind == "decision" else _excerpt(entry, query, tokens),
    )


def beside_the_checkout(entry: Entry, passage: Passage, checkout: Checkout | None, tokens: int) -> list[Passage]:
    """The passage, and after it what the work under review does to its file."""
    if entry.kind != "record" or (checkout is None and not entry.source.startswith("/")):
        return [passage]
    try:
        working = read_working_file(entry.source, checkout)
    except InvalidInput as error:
        change = f"The file has been made unreadable: {error}."
    else:
        if working is not None and (working == entry.text or (working := redact(working)) == entry.text):
            return [passage.model_copy(update={"freshness": "current"})]
        change = "The file is deleted." if working is None else _difference(entry.text, working)
    if entry.authority == "unreviewed":
        return [passage.model_copy(update={"freshness": "stale"})]
    proposed = {
        "status": "proposed",
        "authority": "unreviewed",
        "date": None,
        "freshness": "current",
        "remark": "A change to the passage before this one, proposed by the work under review. It supersedes nothing.",
        "text": shorten(change, tokens),
    }
    trusted = {"freshness": "contradicted", "remark": "The checkout changes this file. This text still holds."}
    return [passage.model_copy(update=trusted), passage.model_copy(update=proposed)]


def shorten(text: str, tokens: int) -> str:
    if estimate_tokens(text) <= tokens:
        return text
    return text.encode()[: 3 * tokens].decode(errors="ignore") + f" {GAP}"


def _difference(trusted: str, working: str) -> str:
    before, after = trusted.splitlines(), working.splitlines()
    if len(before) + len(after) > _MOST_LINES_COMPARED:
        known = set(before)
        return "\n".join(["The file is changed. Its new lines:", *(line for line in after if line not in known)])
    return "\n".join(difflib.unified_diff(before, after, "trusted", "checkout", n=1, lineterm=""))


def _excerpt(entry: Entry, query: Query, tokens: int) -> str:
    """The whole record if it fits; else what it decides, then its paragraphs nearest the query, with gaps marked."""
    pieces = [
        (heading, piece.strip("\n"))
        for heading, text in entry.sections
        for piece in re.split(r"\n\s*\n", text)
        if piece.strip()
    ]
    paragraphs = [
        _Paragraph(number, heading, shorten(text, tokens // 2)) for number, (heading, text) in enumerate(pieces)
    ]
    whole = _join([_Paragraph(number, *piece) for number, piece in enumerate(pieces)], len(pieces))
    if estimate_tokens(whole) <= tokens:
        return whole
    wanted = set(query.terms)

    def nearness(paragraph: _Paragraph) -> float:
        own = terms(paragraph.text)
        return len(wanted.intersection(own)) / math.log(len(own) + 10)

    verdict = [each for each in paragraphs if _VERDICT_HEADING.search(each.heading)]
    chosen: dict[int, _Paragraph] = {}
    spent = 0
    for candidates, share in ((verdict, tokens * 2 // 3), (sorted(paragraphs, key=nearness, reverse=True), tokens)):
        for paragraph in candidates:
            cost = estimate_tokens(paragraph.heading + paragraph.text) + 4
            if paragraph.number not in chosen and spent + cost <= share:
                chosen[paragraph.number] = paragraph
                spent += cost
    return _join([chosen[number] for number in sorted(chosen)], len(paragraphs))


def _join(paragraphs: list[_Paragraph], of: int) -> str:
    parts, previous = [], _Paragraph(-1, "", "")
    for paragraph in paragraphs:
        parts += [GAP] if paragraph.number > previous.number + 1 else []
        parts += [f"## {paragraph.heading}"] if paragraph.heading not in (previous.heading, "") else []
        parts.append(paragraph.text)
        previous = paragraph
    return "\n\n".join([*parts, GAP] if previous.number < of - 1 else parts)
