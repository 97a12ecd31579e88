"""Finding where a repository or a folder keeps what it knows. All of it blocks."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from roundtable.base import limits
from roundtable.base.errors import InvalidInput
from roundtable.memory import claude_memory, kinds, rule_files
from roundtable.memory.contents import signs_of_a_record, skip_reason
from roundtable.memory.reading import read_working_file, source_of, sources_under
from roundtable.memory.records import parse_record
from roundtable.memory.records.values import stem_of
from roundtable.memory.roots import OWN_ROOTS, Root, Roots
from roundtable.workspace.checkout import Checkout
from roundtable.workspace.files import read_text

# Tools look for these at the top of a repository, so they are followed before they exist.
USUAL_PLACES = (
    *OWN_ROOTS,
    *(Root(path=path, recursive=True) for path in dict.fromkeys((*rule_files.FILES, *rule_files.FOLDERS, ".minerva"))),
)
_DOCS_FOLDERS = ("docs", "doc", "documentation")
_NOT_THE_PROJECTS_OWN = re.compile(
    r"(?:^|/)(?:node_modules|site-packages|_?vendor(?:ed)?|third[_-]?party|fixtures|testdata|_build|_site|dist"
    r"|_?generated|\.minerva/worktrees|\.claude/worktrees|\.roundtable)/"
)
_NUMBERED_LIKE_A_RECORD = re.compile(r"adr[_ -]?\d|0\d{2,}[_ .-]", re.IGNORECASE)
_SAMPLE = 10
_SAMPLE_BYTES = 100 * 1024


def roots_in(searched: Checkout, checkout: Checkout | None) -> list[Root]:
    """All that a repository has. `checkout` is the project's own, which may be another."""
    files = _own_files(searched.files())
    roots = _roots_among(searched.root, files)
    taken = Roots(roots)
    for file in files:
        top, _, below = file.partition("/")
        if taken.hold(file):
            continue
        if below and top.lower() in _DOCS_FOLDERS:
            roots.append(Root(path=top, recursive=True, docs=True))
        elif not below and stem_of(file).lower() == "readme" and _is_a_page(file, searched):
            roots.append(Root(path=file, recursive=False, docs=True))
    return _placed(roots, searched.root, checkout)


def roots_at(paths: Sequence[Path], checkout: Checkout | None) -> list[Root]:
    """For files and folders that were named: each itself, and what is to be told apart below it."""
    roots = []
    among_records: dict[Path, bool] = {}
    for path in paths:
        source = source_of(path, checkout)
        if notes := claude_memory.folder_of(source):
            roots.append(Root(path=notes, recursive=True))  # the names of personal files stay out of the journal
        elif path.is_dir():
            roots += _roots_of_folder(path, checkout)
        else:
            if path.parent not in among_records:
                among_records[path.parent] = _is_for_records(path.parent, source_of(path.parent, checkout))
            roots.append(Root(path=source, recursive=True, docs=not among_records[path.parent]))
    return roots


def _roots_of_folder(folder: Path, checkout: Checkout | None) -> list[Root]:
    source, alone = source_of(folder, checkout), Checkout(folder, in_git=False, head=None, base=None)
    if kinds.kind_by_name(f"{source}/any.md") or _is_for_records(folder, source):
        return [Root(path=source, recursive=True)]
    files = _own_files(list(sources_under(Root(path=".", recursive=True, docs=True), alone)))
    below = _roots_among(folder, files)
    taken = Roots(below)
    is_for_docs = source == "." or folder.name.lower() in _DOCS_FOLDERS
    only_records = bool(below) and all(taken.hold(file) or _is_front_page(file) for file in files)
    itself = Root(path=source, recursive=True, docs=is_for_docs or not only_records)
    return [itself, *_placed(below, folder, checkout)]


def _own_files(files: Sequence[str]) -> list[str]:
    readable = (file for file in files if kinds.is_readable(file) and kinds.is_plain_name(file))
    return [file for file in readable if not _NOT_THE_PROJECTS_OWN.search(file)]


def _roots_among(top: Path, files: Sequence[str]) -> list[Root]:
    """Folders of records, rule files and minerva's folders, with paths from `top`."""
    roots = [root for root in USUAL_PLACES if os.path.lexists(top / root.path)]
    folders: dict[str, list[str]] = defaultdict(list)
    for file in files:
        above, minerva, _ = f"/{file}".partition("/.minerva/")
        if place := f"{above}/.minerva"[1:] if minerva else rule_files.place_of(file):
            roots.append(Root(path=place, recursive=True))
        else:
            folders[posixpath.dirname(file)].append(file)
    return [*_record_folders(top, folders), *roots]


def _record_folders(top: Path, folders: dict[str, list[str]]) -> Iterator[Root]:
    for folder, files in folders.items():
        if named := kinds.NAMED_FOR_RECORDS.search(folder):
            yield Root(path=folder[: named.end()].rstrip("/"), recursive=True)
        elif not any(map(kinds.NOT_DOCUMENTATION.fullmatch, folder.split("/"))):
            sample, needed = _sample(files)
            if sample and 2 * sum(_signs(top, file, needed) >= needed for file in sample) >= len(sample):
                yield Root(path=folder or ".", recursive=False)


def _is_for_records(folder: Path, source: str) -> bool:
    """Less is asked of a folder that was named than of one that was come upon."""
    if kinds.NAMED_FOR_RECORDS.search(source if not posixpath.isabs(source) else folder.name):
        return True
    alone = Checkout(folder, in_git=False, head=None, base=None)
    files = [file for file in sources_under(Root(path=".", recursive=False), alone) if not kinds.kind_by_name(file)]
    sample, _ = _sample(files)
    alike = sum(bool(_NUMBERED_LIKE_A_RECORD.match(file) or _signs(folder, file, 1)) for file in sample)
    return bool(sample) and 2 * alike >= len(sample)


def _sample(files: Sequence[str]) -> tuple[list[str], int]:
    """Some of a folder's files, and how many signs make each a record: a numbered file needs one, any other two."""
    if numbered := [file for file in files if kinds.NUMBERED.match(posixpath.basename(file))]:
        return numbered[:_SAMPLE], 1
    return [file for file in files if not _is_front_page(file)][:_SAMPLE], 2


def _signs(top: Path, file: str, needed: int) -> int:
    with suppress(InvalidInput):
        text = read_text(top / file, _SAMPLE_BYTES, within=top) or ""
        if needed == 1 or "decision" in text.lower():  # spares parsing all of a repository's documentation
            return signs_of_a_record(parse_record(text, posixpath.basename(file)))
    return 0


def _is_front_page(file: str) -> bool:
    return stem_of(file).lower() in ("readme", "index")


def _is_a_page(file: str, checkout: Checkout) -> bool:
    """One that cannot be read counts, so that the import names it."""
    with suppress(InvalidInput):
        return skip_reason((read_working_file(file, checkout) or "")[: limits.MB], file, "doc") is None
    return True


def _placed(roots: Sequence[Root], top: Path, checkout: Checkout | None) -> list[Root]:
    return [root.model_copy(update={"path": source_of(top / root.path, checkout)}) for root in dict.fromkeys(roots)]
