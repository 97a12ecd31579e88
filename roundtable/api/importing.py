"""Importing files: requests and replies."""

from pydantic import BaseModel, Field

from roundtable.api.requests import Where
from roundtable.api.text import FilePath


class Import(Where):
    paths: list[FilePath] = Field(default_factory=list, description="Absolute. With none, the checkout is searched.")


class Skipped(BaseModel):
    path: str
    reason: str


class ImportReply(BaseModel):
    project: str
    imported: int
    unchanged: int
    removed: int
    skipped: list[Skipped]
    roots: list[str]
    unlike_base: list[str] = Field(description="Files that are trusted although the base branch differs.")


class ImportProgress(BaseModel):
    stage: str | None = Field(None, description="finding, reading, parsing, indexing or embedding; null if none runs.")
    done: int = 0
    total: int | None = None


class InitReply(ImportReply):
    written: list[str]
    warnings: list[str]
