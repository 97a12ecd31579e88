"""What a file's path tells of it."""

import posixpath
import re
import unicodedata
from typing import Literal

from roundtable.memory import claude_memory, rule_files
from roundtable.memory.knowledge.parsing import is_knowledge_file
from roundtable.memory.records import SUFFIXES

FileKind = Literal["record", "knowledge", "rules", "doc", "note"]

OWN_KNOWLEDGE, OWN_RULES = ".roundtable/knowledge", ".roundtable/rules"
NAMED_FOR_RECORDS = re.compile(r"(?:^|[/_ -])(?:adrs?|decisions?(?:[_ -]?(?:records?|logs?))?)(?:/|$)", re.IGNORECASE)
NUMBERED = re.compile(r"(?:adr[_ -]?)?\d{1,8}[_ .-]", re.IGNORECASE)
# Folders of other people's files, of a build's output, and of what happened in each release.
NOT_DOCUMENTATION = re.compile(
    r"node_modules|_?vendor(?:ed)?|third[_-]?party|fixtures|testdata|_?build|dist|_?site|_?generated|_autosummary"
    r"|change[_-]?logs?(?:\.d)?|changes|news(?:fragments)?|releases|release[_-]?notes",
    re.IGNORECASE,
)
_OTHER_FORMATS = (".adoc", ".asciidoc", ".txt", ".org", ".html", ".doc", ".docx", ".odt", ".pdf")


def kind_by_name(source: str) -> FileKind | None:
    """None for a record or a plain doc, which can be anywhere."""
    path = f"/{source}"
    if rule_files.place_of(source):
        return "rules"
    if is_knowledge_file(source):
        return "knowledge"
    if f"/{OWN_RULES}/" in path or claude_memory.folder_of(source):
        return "note"
    return "doc" if "/.minerva/" in path else None


def is_personal(source: str) -> bool:
    """Then it goes into the index alone, never the journal."""
    return posixpath.basename(source) == rule_files.LOCAL or bool(claude_memory.folder_of(source))


def is_readable(source: str) -> bool:
    return source.lower().endswith(SUFFIXES) or bool(rule_files.place_of(source))


def is_record_in_another_format(name: str) -> bool:
    return bool(NUMBERED.match(name)) and name.lower().endswith(_OTHER_FORMATS)


def is_plain_name(name: str) -> bool:
    return name.isprintable() or not any(unicodedata.category(each) in ("Cc", "Cs", "Zl", "Zp") for each in name)
