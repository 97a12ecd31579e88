"""Finding the folders in which a repository keeps its decision records."""

import posixpath
import re
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from roundtable.base import limits
from roundtable.base.errors import InvalidInput
from roundtable.memory.records import SUFFIXES, parse_record
from roundtable.workspace.checkout import Checkout

_NAMED_FOR_RECORDS = re.compile(r"(?:^|[/_ -])(?:adrs?|decisions?(?:[_ -]?(?:records?|logs?))?)(?:/|$)", re.IGNORECASE)
_NUMBERED = re.compile(r"(?:adr[_ -]?)?\d{1,8}[_ .-]", re.IGNORECASE)
_OTHER_PEOPLES = re.compile(r"(?:^|/)(?:node_modules|vendor|third[_-]party|fixtures|testdata)(?:/|$)")
_SAMPLE = 10


def is_record_file(name: str) -> bool:
    return name.lower().endswith(tuple(SUFFIXES))


def record_folders(checkout: Checkout) -> list[Path]:
    """Folders named for records, and folders of numbered files that read like them."""
    folders: dict[str, list[str]] = defaultdict(list)
    for file in filter(is_record_file, checkout.files()):
        folders[posixpath.dirname(file)].append(file)
    return [
        checkout.root / folder
        for folder, files in folders.items()
        if not _OTHER_PEOPLES.search(folder) and (_NAMED_FOR_RECORDS.search(folder) or _holds_records(checkout, files))
    ]


def _holds_records(checkout: Checkout, files: list[str]) -> bool:
    sample = [file for file in files if _NUMBERED.match(posixpath.basename(file))][:_SAMPLE]
    return bool(sample) and 2 * sum(_reads_like_a_record(checkout, file) for file in sample) >= len(sample)


def _reads_like_a_record(checkout: Checkout, file: str) -> bool:
    with suppress(InvalidInput):
        record = parse_record(checkout.read(file, limits.RECORD_BYTES) or "", posixpath.basename(file))
        return record.status != "unknown" or any(
            each.heading.lower().startswith("decision") for each in record.sections
        )
    return False
