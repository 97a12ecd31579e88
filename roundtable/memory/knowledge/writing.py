"""Adding and retracting entries. Each touches one file, so that branches do not conflict. All of it blocks."""

import datetime
import itertools
import os
import re
import threading
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from roundtable.base.errors import Conflict, InvalidInput
from roundtable.base.text import decode
from roundtable.memory.knowledge.catalogue import Catalogue
from roundtable.memory.knowledge.folder import read_catalogue, replace_file
from roundtable.memory.knowledge.formatting import Draft, as_field, as_markdown, slug_of
from roundtable.memory.knowledge.links import Link
from roundtable.memory.knowledge.parsing import FOLDER, Knowledge, parse_knowledge
from roundtable.workspace.checkout import Checkout

_WIDE_ENCODINGS = ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")
_MOST_PLACES_TRIED = 200
_locks: dict[Path, threading.Lock] = defaultdict(threading.Lock)


@dataclass(frozen=True)
class Written:
    source: str
    changed: bool
    before: str | None  # the text that it built on; None if the caller gave all of it
    after: str


def add(checkout: Checkout, draft: Draft, supersedes: Sequence[str], today: datetime.date) -> Written:
    with _locks[checkout.root]:
        catalogue = read_catalogue(checkout)
        replaced = [catalogue.find(name) for name in supersedes]
        links = [Link(entry.stem, "supersedes") for entry in replaced]
        links += [_related(catalogue, link) for link in draft.links]
        theme = draft.theme or next((entry.theme for entry in replaced if entry.theme), None)
        draft = replace(draft, theme=theme, links=tuple(dict.fromkeys(links)))
        text = as_markdown(draft, today)
        source = _free_source(checkout, catalogue, f"{today}-{draft.type}-{slug_of(draft.title)}")
        if twin := _twin(catalogue, draft, parse_knowledge(text, source), replaced):
            return Written(twin.source, changed=False, before=None, after=catalogue.texts[twin.source])
        for entry in replaced:
            if successor := next(iter(catalogue.successors.get(entry.stem, ())), None):
                raise Conflict(f"{entry.stem} is already superseded by {successor}. Supersede that one instead.")
        if not checkout.create(source, text):
            raise Conflict(f"Something else has just written {source}. Try again.")
        return Written(source, changed=True, before=None, after=text)


def retract(checkout: Checkout, name: str, reason: str, today: datetime.date) -> Written:
    with _locks[checkout.root]:
        catalogue = read_catalogue(checkout)
        entry = catalogue.find(name)
        if entry.record.status == "retracted":
            text = catalogue.texts[entry.source]
            return Written(entry.source, changed=False, before=text, after=text)
        try:
            data = (checkout.root / entry.source).read_bytes()
        except OSError as error:
            raise InvalidInput(f"{entry.source} cannot be read: {error.strerror}.") from None
        field = f"**Retracted**: {today} - {as_field(reason)}"
        replace_file(checkout, entry.source, edited := _with_retraction(data, field, entry.source))
        return Written(entry.source, changed=True, before=decode(data), after=decode(edited))


def _related(catalogue: Catalogue, link: Link) -> Link:
    if link.relation in ("supersedes", "superseded by"):
        raise InvalidInput(f"links: the label {link.label!r} would replace an entry. Use `supersedes` for that.")
    return Link(catalogue.find(link.stem).stem, link.label)


def _free_source(checkout: Checkout, catalogue: Catalogue, wanted: str) -> str:
    stems = itertools.chain([wanted], (f"{wanted}-{number}" for number in itertools.count(2)))
    sources = (f"{FOLDER}/{stem}.md" for stem in stems if not catalogue.candidates(stem))
    return next(source for source in sources if not os.path.lexists(checkout.root / source))


def _twin(catalogue: Catalogue, draft: Draft, new: Knowledge, replaced: list[Knowledge]) -> Knowledge | None:
    """The entry that says the same and no more, whatever its date: the caller is about to vouch for all of it."""
    for entry in catalogue.standing:
        if (entry.type, entry.record.title, entry.finding) == (new.type, new.record.title, new.finding):
            if entry.record.date and catalogue.texts[entry.source] == as_markdown(draft, entry.record.date):
                return entry
            if entry not in replaced:
                raise Conflict(f"{entry.stem} has this title and finding, and other details. Edit it or supersede it.")
    return None


def _with_retraction(data: bytes, field: str, source: str) -> bytes:
    """The same bytes and one more paragraph, in the file's own encoding and line ends, below the title if it can."""
    text = decode(data)
    before, encoding = parse_knowledge(text, source), _encoding(data, text)
    unit = len("\n".encode(encoding))
    line_end = re.compile(b"|".join(re.escape(end.encode(encoding)) for end in ("\r\n", "\n", "\r")))
    ends = [end for end in line_end.finditer(data) if end.start() % unit == 0][:_MOST_PLACES_TRIED]
    newline = ends[0][0] if ends else "\n".encode(encoding)
    paragraph = newline + field.encode(encoding, "xmlcharrefreplace") + newline
    lines = text.split("\n")
    title = next((number for number, line in enumerate(lines) if line.startswith(("# ", "==="))), 0)
    mark = "\ufeff".encode(encoding, "ignore")
    places = [end.end() for end in ends[title:] + ends[:title]] + [len(mark) if data.startswith(mark) else 0]
    for place in places:
        rest = data[place:]
        edited = data[:place] + paragraph + (rest if rest.startswith(newline) else newline + rest)
        after = parse_knowledge(decode(edited), source)
        if after.retraction and (after.record.title, after.links) == (before.record.title, before.links):
            return edited
    raise InvalidInput(f"{source} has no clear place for a field. Add `**Retracted**: REASON` under its title by hand.")


def _encoding(data: bytes, text: str) -> str:
    """For a file that is neither wide nor UTF-8, ASCII: it fits whichever code page the file is in."""
    for encoding in ("utf-8", *_WIDE_ENCODINGS):
        try:
            read = data.decode(encoding)
        except UnicodeDecodeError:
            continue
        if read.lstrip("\ufeff").removesuffix("\x1a").replace("\r\n", "\n").replace("\r", "\n") == text:
            return encoding
    return "ascii"
