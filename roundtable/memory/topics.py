"""What decisions are about: by word, and by path."""

import json
import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import groupby
from pathlib import PurePosixPath

from sqlite_utils import Database

from roundtable.memory import entries
from roundtable.protocol.words import terms

# Words that any decision might use.
_GENERAL = frozenset(
    terms(
        """add adopt allow approach approve avoid away best better change choose combine create decide decision
        define disable drop enable first get go good implement instead introduce keep less like make many merge
        migrate move much need new next ok okay old one option plan proposal provide put ready remove replace right
        run safe set sound split start stop support switch take two up use want way without work write"""
    )
)
_WORD_OR_BREAK = re.compile(r"[^\s.,:;!?()\[\]\"`、。，：？！]+(?:\.\w+)*|\S")
_LONGEST_TOPIC = 40
_MOST_TOPICS = 3
_DETAIL_CHARACTERS = 4000


@dataclass(frozen=True)
class Topic:
    name: str
    entries: int
    latest: str | None


def derive(title: str, detail: str = "") -> list[str]:
    """The title's specific phrases: first those that the detail comes back to."""
    repeated = Counter(terms(detail[:_DETAIL_CHARACTERS]))
    runs = groupby(_WORD_OR_BREAK.findall(title[:_DETAIL_CHARACTERS].casefold()), key=_is_specific)
    # An English phrase ends with what it is about.
    phrases = dict.fromkeys(" ".join(list(words)[-2:])[:_LONGEST_TOPIC] for specific, words in runs if specific)
    return sorted(phrases, key=lambda phrase: -max(repeated[stem] for stem in terms(phrase) or [""]))[:_MOST_TOPICS]


def _is_specific(word: str) -> bool:
    return any(stem not in _GENERAL and len(stem) > 1 and not stem.isdecimal() for stem in terms(word))


def of_project(db: Database, projects: list[str]) -> list[Topic]:
    """The most decided first. Spellings with the same stems are one topic, under the commonest."""
    rows = db.execute(
        """SELECT title, summary, topics, date FROM entries WHERE project IN (SELECT value FROM json_each(?))
           AND kind IN ('decision', 'record', 'knowledge') AND status != 'retracted' AND authority != 'unreviewed'""",
        [json.dumps(projects)],
    )
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    latest: dict[str, str] = defaultdict(str)
    for title, summary, topics, date in rows:
        for topic in json.loads(topics) or derive(title, summary):
            stems = " ".join(terms(topic)) or topic
            spellings[stems][topic] += 1
            latest[stems] = max(latest[stems], date or "")
    found = (
        Topic(counts.most_common(1)[0][0], counts.total(), latest[stems] or None) for stems, counts in spellings.items()
    )
    return sorted(found, key=lambda topic: (-topic.entries, topic.name))


def about_path(db: Database, project: str, path: str, limit: int) -> list[entries.Listing]:
    """Entries that name this path, a folder above it, something below it or a glob that it matches. Newest first."""
    around = [path, *(f"{folder}{end}" for folder in (path, *PurePosixPath(path).parents) for end in ("", "/"))]
    labels = "SELECT number FROM entry_labels WHERE project = ?1 AND label = 'path' AND"
    return entries.select(
        db,
        f"""number IN ({labels} value IN (SELECT value FROM json_each(?2))
                 UNION {labels} value > ?3 || '/' AND value < ?3 || '0'
                 UNION {labels} instr(value, '*') AND ?3 GLOB replace(value, '**/', '*'))
            AND status != 'retracted' ORDER BY date DESC, position DESC LIMIT ?4""",
        *(project, json.dumps(around), path, limit),
    )
