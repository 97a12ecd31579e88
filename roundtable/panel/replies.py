"""Reading a seat's reply. Whatever is in doubt is malformed, and never a vote."""

import json
import re
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from roundtable.api.text import CleanText
from roundtable.models.interface import ModelFailure
from roundtable.protocol.ballot import Ballot, Objection, Severity, Task
from roundtable.protocol.calls import Reply
from roundtable.protocol.events import Amended, Voted
from roundtable.protocol.gate import Gate

M = TypeVar("M", bound=BaseModel)

_CODE_FENCE = re.compile(r"```(?:json)?\s*\n(.*)\n```", re.DOTALL)
_PASSAGE_NUMBER = re.compile(r"\[?\s*p?(\d{1,4})\s*\]?", re.IGNORECASE)


class _Objection(BaseModel):
    text: CleanText
    severity: Annotated[Severity, BeforeValidator(lambda written: str(written).strip().lower())]


class _Ballot(BaseModel):
    argument: Annotated[CleanText, Field(min_length=1)]
    evidence: list[str | int]
    objections: list[_Objection]
    fixes: list[CleanText]
    choice: CleanText
    confidence: Annotated[float, Field(allow_inf_nan=False)]


class _Amendment(BaseModel):
    changes: list[CleanText]
    proposal: CleanText


def read_reply(gate: Gate, task: Task, reply: Reply) -> Voted | Amended:
    if task == "amender":
        amendment = _parse(_Amendment, reply)
        current = gate.motion.proposal
        unchanged = amendment.proposal.split() in ([], current.split())
        changes = () if unchanged else _not_blank(amendment.changes)
        return Amended(proposal=current if unchanged else amendment.proposal, changes=changes, usage=reply.usage)

    cast = _parse(_Ballot, reply)
    if (choice := gate.asked.read_choice(cast.choice)) is None:
        message = f"It chose {cast.choice[:80]!r}, which the gate does not offer."
        raise ModelFailure("malformed", message, usage=reply.usage)
    citations = dict.fromkeys(_passage_id(str(citation)) for citation in cast.evidence)
    known = {passage.id for passage in gate.sitting.convened.dossier}
    evidence = tuple(citation for citation in citations if citation in known)
    ballot = Ballot(
        seat=task,
        argument=cast.argument.strip(),
        evidence=evidence,
        struck=len(citations) - len(evidence),
        objections=tuple(Objection(severity=each.severity, text=each.text) for each in cast.objections),
        fixes=_not_blank(cast.fixes),
        choice=choice,
        confidence=min(1, max(0, cast.confidence / 100 if cast.confidence > 1 else cast.confidence)),
    )
    return Voted(ballot=ballot, usage=reply.usage)


def _parse(shape: type[M], reply: Reply) -> M:
    fenced = _CODE_FENCE.fullmatch(reply.text.strip())
    try:
        return shape.model_validate(json.loads(fenced[1] if fenced else reply.text, object_pairs_hook=_each_key_once))
    except ValidationError as error:
        first = error.errors()[0]
        problem = f"does not fit the schema: {'.'.join(map(str, first['loc'])) or 'it'}: {first['msg']}"
    except (ValueError, RecursionError) as error:
        problem = f"is not valid JSON: {error}"
    raise ModelFailure("malformed", f"Its reply {problem}.", usage=reply.usage)


def _each_key_once(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        raise ValueError("a key is given twice")
    return found


def _passage_id(citation: str) -> str:
    number = _PASSAGE_NUMBER.fullmatch(citation.strip())
    return f"P{int(number[1])}" if number else citation


def _not_blank(texts: list[str]) -> tuple[str, ...]:
    return tuple(text.strip() for text in texts if text.strip())
