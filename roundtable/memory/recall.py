"""Full-text recall, for a person's query and for a gate."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

from sqlite_utils import Database

from roundtable.memory import entries
from roundtable.protocol.motion import Motion
from roundtable.protocol.passage import Authority
from roundtable.protocol.words import terms
from roundtable.store.index import match_any

_QUERY_TERMS = 128
_RANK = "bm25(entry_terms, 0, 4, 1)"  # a word in the title counts four times
# The panel's verdicts soon outnumber all else, so each authority has places of its own in a dossier.
_PLACES: dict[Authority, int] = {"person": 5, "document": 10, "panel": 3, "unreviewed": 2}


@dataclass(frozen=True)
class Query:
    terms: tuple[str, ...]

    @classmethod
    def of_text(cls, text: str) -> "Query":
        return cls(tuple(dict.fromkeys(terms(text)))[:_QUERY_TERMS])

    @classmethod
    def of_motion(cls, motion: Motion) -> "Query":
        """The question first, then the most frequent terms of the plan, the paths and the attachments."""
        parts = [motion.plan, " ".join(motion.paths), *(attachment.text for attachment in motion.attachments)]
        ordered = terms(" ".join((motion.question, *motion.topics)))[: _QUERY_TERMS // 2]
        ordered += [term for part in parts for term, _ in Counter(terms(part)).most_common(_QUERY_TERMS)]
        return cls(tuple(dict.fromkeys(ordered))[:_QUERY_TERMS])


@dataclass(frozen=True)
class _Match:
    id: str
    score: float
    shared: int  # distinct terms of the query
    in_title: bool

    @property
    def bears_on_a_gate(self) -> bool:
        return self.shared >= 2 or self.in_title


def search(db: Database, project: str, text: str, limit: int, *, decisions_only: bool = False) -> list[str]:
    """Best first. An entry must hold more than a third of the query's terms: one word in common is no answer."""
    query = Query.of_text(text)
    authorities: Sequence[Authority] = ("person", "panel") if decisions_only else get_args(Authority)
    matches = _matches(db, project, query, authorities, 5 * limit + 50)
    return [match.id for match in matches if 3 * match.shared > len(query.terms)][:limit]


def for_gate(db: Database, project: str, query: Query) -> list[str]:
    """Best first, but what nobody has reviewed must not crowd out the rest. A retracted entry is never evidence."""
    matches = [
        (authority == "unreviewed", match.score, match.id)
        for authority, places in _PLACES.items()
        for match in _matches(db, project, query, [authority], places, "AND status != 'retracted'")
        if match.bears_on_a_gate
    ]
    return [entry_id for *_, entry_id in sorted(matches, key=lambda ranked: ranked[:2])]


def bearing_on(db: Database, query: Query, entry_ids: Sequence[str]) -> list[str]:
    """Those of the entries that a gate with this query could recall."""
    rows = db.execute(
        """SELECT id, 0, entry_terms.title, body FROM entries JOIN entry_terms ON entry_terms.rowid = number
           WHERE id IN (SELECT value FROM json_each(?))""",
        [json.dumps(list(entry_ids))],
    )
    return [match.id for match in (_match(query, *row) for row in rows) if match.bears_on_a_gate]


def _matches(
    db: Database, project: str, query: Query, authorities: Sequence[Authority], limit: int, condition: str = ""
) -> list[_Match]:
    if not query.terms:
        return []
    shelves = match_any([entries.shelf(project, authority) for authority in authorities])
    # Ranked first and read after, so that only the best entries' terms are fetched.
    rows = db.execute(
        f"""SELECT id, score, title, body FROM (
                SELECT id, number, {_RANK} AS score FROM entry_terms JOIN entries ON number = entry_terms.rowid
                WHERE entry_terms MATCH ? {condition} ORDER BY score, number DESC LIMIT ?
            ) JOIN entry_terms ON entry_terms.rowid = number ORDER BY score, number DESC""",
        [f"shelf: ({shelves}) AND {{title body}}: ({match_any(query.terms)})", limit],
    )
    return [_match(query, *row) for row in rows]


def _match(query: Query, entry_id: str, score: float, title: str, body: str) -> _Match:
    wanted = set(query.terms)
    in_title = wanted.intersection(title.split())
    return _Match(entry_id, score, len(in_title | wanted.intersection(body.split())), bool(in_title))
