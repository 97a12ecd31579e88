"""Full-text recall, for a person's query and for a gate."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import get_args

from sqlite_utils import Database

from roundtable.base.home import Home
from roundtable.memory import entries
from roundtable.protocol.motion import Motion
from roundtable.protocol.passage import Authority
from roundtable.protocol.words import terms
from roundtable.store.index import Index, match_any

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
class Scope:
    """A project's memory, with the rulings of people in the other projects of its group."""

    project: str
    peers: tuple[str, ...] = ()


class Recall:
    def __init__(self, index: Index, home: Home, environ: Mapping[str, str]) -> None:
        self._index = index

    async def keep_up(self) -> None:
        """Background work, for as long as the daemon lives."""

    async def settle(self, project: str) -> None:
        """Return once all that the project has stored can be recalled in full."""

    async def describe(self) -> tuple[bool, str]:
        """Whether recall is at full strength, and how it works now."""
        return True, "full text"

    async def search(
        self, scopes: Sequence[Scope], text: str, limit: int, *, kinds: Sequence[entries.Kind] = ()
    ) -> list[entries.Listing]:
        """Best first; nothing if nothing is relevant."""

        def find(db: Database) -> list[entries.Listing]:
            found = [entries.listing(db, each) for scope in scopes for each in search(db, scope.project, text, 10_000)]
            return [each for each in found if not kinds or each.kind in kinds][:limit]

        return await self._index.read(find)

    async def bearing_on(self, motion: Motion, entry_ids: Sequence[str]) -> list[str]:
        """Those of the entries that this gate could recall."""
        return await self._index.read(lambda db: bearing_on(db, Query.of_motion(motion), entry_ids))

    async def ruled_since(self, scope: Scope, motion: Motion, entry_id: str) -> bool:
        """Whether people have decided or imported anything on this gate's subject since that entry was made."""
        query = """SELECT id FROM entries WHERE position > (SELECT position FROM entries WHERE id = ?)
                   AND (project = ? AND authority IN ('person', 'document')
                        OR project IN (SELECT value FROM json_each(?)) AND authority = 'person')"""
        values = [entry_id, scope.project, json.dumps(scope.peers)]
        newer = await self._index.read(lambda db: [each for (each,) in db.execute(query, values)])
        return bool(await self.bearing_on(motion, newer))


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
