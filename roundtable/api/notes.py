"""Notes: requests and replies. A note's text is not redacted on the way in, since one with a secret is refused."""

import datetime
import re
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, Field

from roundtable.api.importing import Skipped
from roundtable.api.requests import Where
from roundtable.api.text import FilePath
from roundtable.base import limits

Layer = Literal["personal", "working", "shared"]
Tier = Literal["always", "active", "reference", "archive"]

PART_CHARACTERS = 4000
MOST_PATHS = 50


def _plain_text(text: str) -> str:
    text = text.replace("\r\n", "\n").strip()
    if not text:
        raise ValueError("must not be empty")
    if found := re.search("[\0-\b\v-\x1f\x7f-\x9f\ufffe\uffff]", text):
        raise ValueError(f"holds a control character at character {found.start() + 1}")
    return text


def _one_line(text: str) -> str:
    if len(text.splitlines()) > 1:
        raise ValueError("must be one line")
    return " ".join(text.split())


Part = Annotated[str, Field(max_length=PART_CHARACTERS), AfterValidator(_plain_text)]
Title = Annotated[str, Field(max_length=limits.NAME_CHARACTERS), AfterValidator(_plain_text), AfterValidator(_one_line)]
ProjectPath = Annotated[str, Field(max_length=limits.NAME_CHARACTERS)]


class AddNote(Where):
    title: Title = Field(description="The lesson. It names the file.")
    fact: Part
    why: Part | None = Field(None, description="Needed, except in a status.")
    how: Part | None = Field(None, description="How to apply it. Needed, except in a status.")
    layer: Layer = "working"
    tier: Tier | None = Field(None, description="`active` for a new note.")
    module: ProjectPath = Field("", description="The folder that it is about, from the repository's top.")
    paths: list[ProjectPath] = Field(default_factory=list, max_length=MOST_PATHS)
    status: bool = Field(False, description="It says how things stand on its date, and goes stale.")
    date: datetime.date | None = Field(None, description="By default, today.")


class ListNotes(Where):
    layer: Layer | None = None
    budget_kb: int | None = Field(None, ge=1, le=100_000)


class OneNote(Where):
    note: Annotated[str, Field(min_length=1, max_length=4096)] = Field(description="Its name, id, file or title.")


class UpdateNote(OneNote):
    title: Title | None = None
    fact: Part | None = None
    why: Part | None = None
    how: Part | None = None
    tier: Tier | None = None


class AddCase(OneNote):
    case: Part


class PromoteNote(OneNote):
    module: ProjectPath = ""


class CarryNotes(Where):
    folder: FilePath = Field(description="Absolute.")


class NoteReply(BaseModel):
    id: str
    name: str
    title: str
    summary: str
    layer: Layer
    tier: Tier
    date: datetime.date | None
    is_status: bool
    stale: bool
    paths: list[str]
    source: str
    line: str = Field(description="Its line in the index.")


class WholeNote(NoteReply):
    fact: str
    why: str
    how: str
    text: str = Field(description="The whole file, with cases and earlier versions.")


class NoteChange(BaseModel):
    outcome: Literal["added", "unchanged", "joined", "corrected", "updated", "promoted", "removed"]
    note: WholeNote
    similar: list[NoteReply] = Field(description="Notes that a new one may repeat or contradict.")
    warnings: list[str]


class Demotion(BaseModel):
    id: str
    name: str
    to: Tier
    reason: str


class NoteIndex(BaseModel):
    notes: list[NoteReply] = Field(description="By tier.")
    size: int = Field(description="Bytes that the lines of `always` and `active` take.")
    budget: int
    warning: str | None
    demote: list[Demotion]
    skipped: list[Skipped]


class NotesCopied(BaseModel):
    copied: int
    unchanged: int
    skipped: list[Skipped]
