"""Choosing the evidence for a gate. The daemon does this, never the caller."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import anyio.to_thread

from roundtable.base.clipping import one_line
from roundtable.gates import record
from roundtable.memory import excerpts, recall
from roundtable.memory.entries import Entry, Listing
from roundtable.memory.evidence import Evidence
from roundtable.protocol.calls import estimate_tokens
from roundtable.protocol.gate import Gate
from roundtable.protocol.passage import Passage
from roundtable.store.index import Index
from roundtable.workspace.checkout import Checkout

MOST_PINNED = 3
SUMMARY_REMARK = "A one-line summary of a standing decision."
_LABEL_TOKENS = 60  # what the prompt adds around a passage
_REMARK_TOKENS = 15
_SMALLEST_EXCERPT = 120
_GIVEN_A_FULL_SHARE = 3  # the rest get half, so that more of them fit
_LONGEST_CHAIN = 3  # of a longer one, only the record that was found and the one in force


@dataclass(frozen=True)
class Gatherer:
    index: Index
    recaller: recall.Recall

    async def dossier(
        self, gate: Gate, scope: recall.Scope, pinned: Sequence[Gate], checkout: Checkout | None, tokens: int
    ) -> tuple[Passage, ...]:
        async with self.recaller.for_gate(scope, gate.motion) as evidence:
            return await anyio.to_thread.run_sync(compile_dossier, evidence, pinned, checkout, tokens)


def compile_dossier(
    evidence: Evidence, pinned: Sequence[Gate], checkout: Checkout | None, tokens: int
) -> tuple[Passage, ...]:
    """Numbered passages within the budget. Reads files, so it blocks."""
    share = max(_SMALLEST_EXCERPT, tokens // 8)
    folder = _Folder(evidence, checkout)
    folder.add([_pin(gate, 2 * share) for gate in pinned], math.inf)
    _add_rules(folder, evidence, share, min(tokens, folder.spent + max(tokens // 4, share + _LABEL_TOKENS)))
    before_recall = len(folder.passages)
    room_for_summaries = min(tokens // 10, sum(_cost(_summary(each)) for each in evidence.standing))
    for rank, chain in enumerate(evidence.chains):
        size = share if rank < _GIVEN_A_FULL_SHARE else max(_SMALLEST_EXCERPT, share // 2)
        kept = [chain[0], chain[-1]] if len(chain) > _LONGEST_CHAIN else chain
        passages = [passage for entry in kept for passage in folder.excerpt(entry, size)]
        is_first = len(folder.passages) == before_recall
        folder.add(passages, tokens if is_first or len(chain) > 1 else tokens - room_for_summaries)
    if folder.passages:
        limit = min(tokens, folder.spent + tokens // 8)
        for standing in evidence.standing:
            if standing.id not in folder.entries:
                folder.add([_summary(standing)], limit)
    return _numbered(folder.passages, evidence.chains)


class _Folder:
    """A dossier as it fills."""

    def __init__(self, evidence: Evidence, checkout: Checkout | None) -> None:
        self._evidence, self._checkout = evidence, checkout
        self.passages: list[Passage] = []
        self.entries: set[str] = set()
        self.spent = 0

    def add(self, passages: Sequence[Passage], limit: float) -> bool:
        """All of them or none."""
        if (spent := self.spent + sum(map(_cost, passages))) > limit:
            return False
        self.passages += passages
        self.entries.update(passage.entry for passage in passages)
        self.spent = spent
        return True

    def excerpt(self, entry: Entry, tokens: int) -> list[Passage]:
        if entry.id in self.entries:
            return []
        passage = excerpts.as_passage(entry, self._evidence.query, tokens)
        if entry.id in self._evidence.from_peers:
            return [_remarked(passage, "From another project of the group.")]
        return excerpts.beside_the_checkout(entry, passage, self._checkout, tokens)


def _add_rules(folder: _Folder, evidence: Evidence, share: int, limit: int) -> None:
    each = max(_SMALLEST_EXCERPT, min(share, (limit - folder.spent) // max(1, len(evidence.rules)) - 2 * _LABEL_TOKENS))
    left_out, last = evidence.more_rules, None
    for rule in evidence.rules:
        if passages := folder.excerpt(rule, each):
            place = len(folder.passages)
            if folder.add([_remarked(passages[0], "Always on."), *passages[1:]], limit - _REMARK_TOKENS):
                last = place
            else:
                left_out += all(rule.id != entry.id for chain in evidence.chains for entry in chain)
    if left_out and last is not None:
        folder.passages[last] = _remarked(folder.passages[last], f"Always-on rules that did not fit: {left_out}.")
        folder.spent += _REMARK_TOKENS


def _summary(standing: Listing) -> Passage:
    about = {name: getattr(standing, name) for name in ("source", "date", "status", "authority")}
    title, text = one_line(standing.title, 120), one_line(standing.summary, 160)
    return Passage(entry=standing.id, title=title, text=text, remark=SUMMARY_REMARK, **about)


def _remarked(passage: Passage, remark: str) -> Passage:
    return passage.model_copy(update={"remark": f"{passage.remark} {remark}".strip()})


def _pin(gate: Gate, tokens: int) -> Passage:
    passage = record.as_passage(gate)
    remark = "Pinned: the gate before you nearly repeats this one."
    return passage.model_copy(update={"remark": remark, "text": excerpts.shorten(passage.text, tokens)})


def _numbered(passages: Sequence[Passage], chains: Sequence[Sequence[Entry]]) -> tuple[Passage, ...]:
    numbers = {passage.entry: f"P{number}" for number, passage in reversed(list(enumerate(passages, start=1)))}
    kept = ([entry.id for entry in chain if entry.id in numbers] for chain in chains)
    successors = {older: numbers[newer] for ids in kept for older, newer in pairwise(ids)}

    def numbered(number: int, passage: Passage) -> Passage:
        successor = successors.get(passage.entry) if passage.status == "superseded" else None
        remark = f"Superseded by {successor}. {passage.remark}".strip() if successor else passage.remark
        return passage.model_copy(update={"id": f"P{number}", "remark": remark})

    return tuple(numbered(number, passage) for number, passage in enumerate(passages, start=1))


def _cost(passage: Passage) -> int:
    return estimate_tokens(passage.title + passage.source + passage.remark + passage.text) + _LABEL_TOKENS
