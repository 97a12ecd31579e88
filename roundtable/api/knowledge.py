"""Knowledge entries, their lint and their overview: requests and replies."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, Field

from roundtable.api.requests import Request, Where
from roundtable.api.text import FilePath, Line, Reason, clean
from roundtable.base import limits
from roundtable.protocol.passage import Authority, Status


def _as_one_line(text: str) -> str:
    line = " ".join(text.split())
    if not line:
        raise ValueError("must not be empty")
    if re.search(r"[\x00-\x1f\x7f-\x9f]", line):
        raise ValueError("must not hold control characters")
    return clean(line)  # joining lines can put a secret beside its name


def _as_prose(text: str) -> str:
    """A file with many control characters would be taken for binary data."""
    if found := re.search(r"[\x00-\x08\x0e-\x1a\x1c-\x1f\x7f]", text):
        raise ValueError(f"holds a control character at character {found.start() + 1}")
    return clean(text)


EntryType = Literal["decision", "bug", "pattern", "constraint", "reference"]
OneLine = Annotated[Line, AfterValidator(_as_one_line)]
Short = Annotated[str, Field(max_length=limits.NAME_CHARACTERS), AfterValidator(_as_one_line)]
Summary = Annotated[str, Field(max_length=300), AfterValidator(_as_one_line)]
Prose = Annotated[str, Field(max_length=limits.REASON_CHARACTERS), AfterValidator(_as_prose)]
EntryName = Annotated[FilePath, Field(description="An entry's file name without `.md`, its path, or its old number.")]


class NewLink(Request):
    entry: EntryName
    label: Short = "see also"


class AddKnowledge(Where):
    type: EntryType
    title: Short
    finding: Annotated[Reason, AfterValidator(_as_prose)]
    context: Prose = ""
    implications: Prose = ""
    theme: Short | None = Field(None, description="By default, that of the entry which it supersedes.")
    summary: Summary | None = Field(None, description="Else the first sentence.")
    links: list[NewLink] = Field(default_factory=list, max_length=100)
    supersedes: list[EntryName] = Field(default_factory=list, max_length=100)


class ListKnowledge(Where):
    type: EntryType | None = None
    theme: Short | None = None
    all: bool = Field(False, description="Also the superseded and the retracted.")


class ShowKnowledge(Where):
    entry: EntryName


class RetractKnowledge(ShowKnowledge):
    reason: OneLine


class WriteOverview(Where):
    force: bool = Field(False, description="Replace an overview that was edited by hand.")


class KnowledgeReply(BaseModel):
    stem: str
    type: EntryType
    title: str
    status: Status = Field(description="As the checkout's files have it.")
    date: str | None
    theme: str | None
    summary: str
    source: str
    superseded_by: list[str]
    id: str | None = Field(description="In memory, if it has the file.")
    authority: Authority | None = Field(description="Of the text that memory has.")


class LinkReply(BaseModel):
    stem: str
    label: str
    title: str | None = Field(description="Null if the link leads to no single entry.")
    status: Status | None


class SectionReply(BaseModel):
    heading: str
    text: str


class WholeKnowledge(KnowledgeReply):
    finding: str
    sections: list[SectionReply]
    retraction: str | None
    paths: list[str]
    links: list[LinkReply]
    backlinks: list[LinkReply]


class WrittenKnowledge(WholeKnowledge):
    changed: bool = Field(description="False if the files said so already.")
    warnings: list[str]


class LintFinding(BaseModel):
    severity: Literal["error", "warning"]
    rule: str
    file: str
    line: int | None
    message: str
    fix: str


class LintReply(BaseModel):
    entries: int
    errors: int
    warnings: int
    findings: list[LintFinding]


class ClaimReply(BaseModel):
    text: str
    entries: list[str]


class ThemeReply(BaseModel):
    name: str | None
    claims: dict[str, list[ClaimReply]] = Field(description="By heading.")


class OutdatedCitation(BaseModel):
    stem: str
    line: int
    status: str = Field(description="superseded, retracted, deprecated, gone or ambiguous")
    superseded_by: list[str]


class SavedOverviewReply(BaseModel):
    source: str
    edited: bool
    unseen: list[str] = Field(description="Standing entries that it does not cite.")
    outdated: list[OutdatedCitation]


class OverviewReply(BaseModel):
    text: str = Field(description="Markdown, computed from the entries as they are now.")
    themes: list[ThemeReply]
    saved: SavedOverviewReply | None
    written: bool
    unreadable: list[str] = Field(description="Files that are left out. `lint` says why.")
