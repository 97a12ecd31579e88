"""Finding the folders in which a repository keeps its decision records."""

import posixpath
import re
import unicodedata
from collections import defaultdict
from contextlib import suppress
from itertools import islice
from pathlib import Path

from roundtable.base.errors import InvalidInput
from roundtable.memory.records import SUFFIXES, parse_record
from roundtable.workspace.checkout import Checkout

_NAMED_FOR_RECORDS = re.compile(r"(?:^|[/_ -])(?:adrs?|decisions?(?:[_ -]?(?:records?|logs?))?)(?:/|$)", re.IGNORECASE)
_NUMBERED = re.compile(r"(?:adr[_ -]?)?\d{1,8}[_ .-]", re.IGNORECASE)
_OTHER_PEOPLES = re.compile(r"(?:^|/)(?:node_modules|vendor|third[_-]party|fixtures|testdata)(?:/|$)")
_OTHER_FORMATS = (".adoc", ".asciidoc", ".txt", ".org", ".html", ".doc", ".docx", ".odt", ".pdf")
_SAMPLE = 10
_SAMPLE_BYTES = 100 * 1024


def is_record_file(name: str) -> bool:
    return name.lower().endswith(tuple(SUFFIXES))


def is_record_in_another_format(name: str) -> bool:
    return bool(_NUMBERED.match(name)) and name.lower().endswith(_OTHER_FORMATS)


def is_plain_name(name: str) -> bool:
    return not any(unicodedata.category(character) in ("Cc", "Cs", "Zl", "Zp") for character in name)


def record_folders(checkout: Checkout) -> dict[Path, bool]:
    """Folders named for records, and folders of files that read like them; and whether their subfolders count."""
    folders: dict[str, list[str]] = defaultdict(list)
    for file in filter(is_record_file, checkout.files()):
        folders[posixpath.dirname(file)].append(file)
    found = {}
    for folder, files in folders.items():
        if _OTHER_PEOPLES.search(folder) or not is_plain_name(folder):
            continue
        if named := _NAMED_FOR_RECORDS.search(folder):
            found[checkout.root / folder[: named.end()]] = True
        elif _holds_records(checkout, files):
            found[checkout.root / folder] = False
    return found


def _holds_records(checkout: Checkout, files: list[str]) -> bool:
    """A numbered file needs a status or a decision; any other needs both."""
    numbered = [file for file in files if _NUMBERED.match(posixpath.basename(file))]
    others = (file for file in files if not file.lower().endswith(("readme.md", "index.md")))
    sample, needed = list(islice(numbered or others, _SAMPLE)), 1 if numbered else 2
    return bool(sample) and 2 * sum(_signs(checkout, file, needed) >= needed for file in sample) >= len(sample)


def _signs(checkout: Checkout, file: str, needed: int) -> int:
    with suppress(InvalidInput):
        text = checkout.read(file, _SAMPLE_BYTES) or ""
        if needed == 1 or "decision" in text.lower():  # spares parsing all of a repository's documentation
            record = parse_record(text, posixpath.basename(file))
            decides = any(section.heading.lower().startswith("decision") for section in record.sections)
            return decides + (record.status != "unknown")
    return 0
