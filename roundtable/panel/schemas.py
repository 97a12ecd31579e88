"""The JSON that a seat must reply with."""

from collections.abc import Sequence
from typing import Any

from roundtable.protocol.ballot import SEVERITIES, Task
from roundtable.protocol.motion import Motion
from roundtable.protocol.passage import Passage

Schema = dict[str, Any]


def reply_schema(motion: Motion, task: Task, dossier: Sequence[Passage], *, bounded: bool) -> Schema:
    """A hosted model compiles each new schema, so it gets one of a few. A small model needs bounds to stop at all."""

    def text(characters: int) -> Schema:
        return {"type": "string"} | ({"minLength": 1, "maxLength": characters} if bounded else {})

    def several(items: Schema, most: int) -> Schema:
        return {"type": "array", "items": items} | ({"maxItems": most} if bounded else {})

    if task == "amender":
        return _object(changes=several(text(200), 3), proposal=text(len(motion.proposal) + 800))
    citation = _one_of([passage.id for passage in dossier]) if bounded and dossier else {"type": "string"}
    # The argument comes first, so that the vote follows from it.
    return _object(
        argument=text(700),
        evidence=several(citation, 3 if dossier else 0),
        objections=several(_object(text=text(200), severity=_one_of(SEVERITIES)), 2),
        fixes=several(text(160), 2),
        choice=_one_of(motion.choices),
        confidence={"type": "number"} | ({"enum": [0.1, 0.3, 0.5, 0.7, 0.9]} if bounded else {}),
    )


def _object(**properties: Schema) -> Schema:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def _one_of(values: Sequence[str]) -> Schema:
    return {"type": "string", "enum": list(values)}
