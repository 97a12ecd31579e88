"""Choosing the evidence for a gate. The daemon does this, never the caller."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import anyio.to_thread
from sqlite_utils import Database

from roundtable.gates import record
from roundtable.memory import entries, excerpts, recall
from roundtable.memory.entries import Entry
from roundtable.protocol.calls import estimate_tokens
from roundtable.protocol.gate import Gate
from roundtable.protocol.passage import Passage
from roundtable.store.index import Index
from roundtable.workspace.checkout import Checkout

MOST_PINNED = 3
_LABEL_TOKENS = 60  # what the prompt adds around a passage
_SMALLEST_EXCERPT = 120
_LONGEST_CHAIN = 3  # of a longer one, only the record that was found and the one in force


@dataclass(frozen=True)
class Gatherer:
    index: Index
    recaller: recall.Recall

    async def dossier(
        self, gate: Gate, scope: recall.Scope, pinned: Sequence[Gate], checkout: Checkout | None, tokens: int
    ) -> tuple[Passage, ...]:
        query = await anyio.to_thread.run_sync(recall.Query.of_motion, gate.motion)
        chains = await self.index.read(lambda db: recalled(db, gate, query))
        return await anyio.to_thread.run_sync(compile_dossier, chains, pinned, query, checkout, tokens)


def recalled(db: Database, gate: Gate, query: recall.Query) -> list[list[Entry]]:
    """Each recalled entry, followed by those that supersede it."""
    return [list(_with_successors(db, entry_id)) for entry_id in recall.for_gate(db, gate.project, query)]


def _with_successors(db: Database, entry_id: str | None) -> Iterator[Entry]:
    seen = set()
    while entry_id and entry_id not in seen and (entry := entries.get(db, entry_id)) and entry.status != "retracted":
        seen.add(entry_id)
        yield entry
        entry_id = entry.successor


def compile_dossier(
    chains: Sequence[Sequence[Entry]],
    pinned: Sequence[Gate],
    query: recall.Query,
    checkout: Checkout | None,
    tokens: int,
) -> tuple[Passage, ...]:
    """Numbered passages within the budget. A chain goes in whole or not at all. Reads files, so it blocks."""
    share = max(_SMALLEST_EXCERPT, tokens // 8)
    chosen = [_pin(gate, 2 * share) for gate in pinned]
    for whole_chain in chains:
        chain = [whole_chain[0], whole_chain[-1]] if len(whole_chain) > _LONGEST_CHAIN else whole_chain
        known = {passage.entry for passage in chosen}
        passages = [
            passage
            for entry in chain
            if entry.id not in known
            for passage in excerpts.beside_the_checkout(
                entry, excerpts.as_passage(entry, query, share), checkout, share
            )
        ]
        if sum(map(_cost, [*chosen, *passages])) <= tokens:
            chosen += passages
    known = {passage.entry for passage in chosen}
    kept = ([entry.id for entry in chain if entry.id in known] for chain in chains)
    successors = {older: newer for ids in kept for older, newer in pairwise(ids)}
    numbers = {passage.entry: f"P{number}" for number, passage in reversed(list(enumerate(chosen, start=1)))}
    return tuple(
        _numbered(passage, f"P{number}", numbers.get(successors.get(passage.entry) or ""))
        for number, passage in enumerate(chosen, start=1)
    )


def _pin(gate: Gate, tokens: int) -> Passage:
    passage = record.as_passage(gate)
    remark = "Pinned: the gate before you nearly repeats this one."
    return passage.model_copy(update={"remark": remark, "text": excerpts.shorten(passage.text, tokens)})


def _numbered(passage: Passage, number: str, successor: str | None) -> Passage:
    superseded = f"Superseded by {successor}. " if successor and passage.status == "superseded" else ""
    return passage.model_copy(update={"id": number, "remark": (superseded + passage.remark).strip()})


def _cost(passage: Passage) -> int:
    return estimate_tokens(passage.title + passage.source + passage.remark + passage.text) + _LABEL_TOKENS
