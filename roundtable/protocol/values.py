"""The base of every protocol type, and the mark that tells free text from structure."""

import hashlib
import json
from typing import Annotated, Any

from pydantic import BaseModel, PlainSerializer, SerializationInfo, WithJsonSchema

# Dumped with this context, free text comes out as {TEXT_MARK: text}, so that the store can keep it erasable.
MARK_TEXT = {"mark_text": True}
TEXT_MARK = "$text"
# An object with this key holds a copy of another entry's text, which is erased with that entry.
OWNER_KEY = "entry"


def _mark(text: str, info: SerializationInfo) -> Any:
    return {TEXT_MARK: text} if text and info.context == MARK_TEXT else text


Prose = Annotated[str, PlainSerializer(_mark), WithJsonSchema({"type": "string"})]


class Value(BaseModel, frozen=True, extra="forbid"):
    pass


def digest(*parts: object) -> str:
    """A stable hash of values that JSON can hold."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]
