"""Which matches count, and in what order. Every tuned number of recall is here."""

import math
from collections.abc import Sequence

from roundtable.memory.ranking.matching import Match
from roundtable.protocol.passage import Authority, Status

_WORDS_WEIGHT = 0.25
_PATH_WEIGHT = 0.2
# What `conviction` must reach. Higher, and more questions without an answer get none, but so do some that have one.
ENOUGH_CONVICTION = 0.54
_MOST_TELLING_WORDS = 8
_SHARE_OF_THE_BEST = 0.6
_SIMILAR_ENOUGH_FOR_A_GATE, _SIMILAR_ENOUGH_TO_BEAR = 0.3, 0.25

_BY_AUTHORITY: dict[Authority, float] = {"person": 1.05, "document": 1, "panel": 0.95, "note": 0.92, "unreviewed": 0.85}
_BY_STATUS: dict[Status, float] = {"superseded": 0.95, "deprecated": 0.95, "retracted": 0.7}
_LOSS_A_YEAR, _MOST_YEARS = 0.004, 5

# The panel's verdicts soon outnumber all else, so each authority has places of its own in a dossier.
PLACES: dict[Authority, int] = {"person": 5, "document": 10, "panel": 3, "note": 3, "unreviewed": 2}
_BEHIND_THE_REST: dict[Authority, int] = {"note": 1, "unreviewed": 2}


def conviction(matches: Sequence[Match], known_words: int) -> float:
    """How sure it is that memory has an answer. A short query resembles something by chance more easily than a long."""
    best = max((_score(match) for match in matches if match.similarity is not None), default=0.0)
    return best * math.sqrt(min(max(known_words, 1), _MOST_TELLING_WORDS))


def answers(matches: Sequence[Match], terms: int, known_words: int, enough: float = ENOUGH_CONVICTION) -> list[Match]:
    """For a search, best first: what holds most of its words and, if memory has an answer, what is near the best."""
    convinced = conviction(matches, known_words) >= enough
    near_the_best = _SHARE_OF_THE_BEST * max(map(_score, matches), default=0.0)

    def is_an_answer(match: Match) -> bool:
        if match.similarity is None:
            return match.covers_a_path or 3 * match.words.terms > terms
        holds_the_words = 3 * match.words.terms >= max(1, 2 * terms)
        return match.covers_a_path or holds_the_words or (convinced and _score(match) >= near_the_best)

    return _ranked([(match, _score(match)) for match in matches if is_an_answer(match)])


def evidence(matches: Sequence[Match]) -> list[Match]:
    """For a gate, best first. A retracted entry is never evidence."""
    # A gate has far more words than any entry shares, so their score is taken against the best match's.
    best = max((match.words.score for match in matches), default=0.0) or 1.0
    counted = (match for match in matches if match.status != "retracted" and _bears(match, _SIMILAR_ENOUGH_FOR_A_GATE))
    ranked = _ranked([(match, _score(match, match.words.score / best / 2)) for match in counted])
    return sorted(ranked, key=lambda match: _BEHIND_THE_REST.get(match.authority, 0))


def might_bear(match: Match) -> bool:
    """Wider than `evidence`: overlooking a ruling costs more than asking again."""
    return _bears(match, _SIMILAR_ENOUGH_TO_BEAR)


def _bears(match: Match, similar_enough: float) -> bool:
    by_words = match.words.terms >= 2 or match.words.in_title
    return by_words or match.covers_a_path or (match.similarity or 0) >= similar_enough


def _score(match: Match, by_words: float | None = None) -> float:
    by_words = match.words.score if by_words is None else by_words
    # The two scores have much the same range, so words can stand in where there is no vector.
    by_meaning = by_words if match.similarity is None else max(0.0, match.similarity)
    return by_meaning + _WORDS_WEIGHT * by_words + _PATH_WEIGHT * match.covers_a_path


def _ranked(scored: Sequence[tuple[Match, float]]) -> list[Match]:
    """Authority, status and age decide between entries that match about equally well."""
    latest = max((_year(match) for match, _ in scored), default=0.0)

    def standing(match: Match) -> float:
        age = min(latest - _year(match), _MOST_YEARS)
        return _BY_AUTHORITY[match.authority] * _BY_STATUS.get(match.status, 1) * (1 - _LOSS_A_YEAR * age)

    return [match for match, _ in sorted(scored, key=lambda each: -each[1] * standing(each[0]))]


def _year(match: Match) -> float:
    try:
        year, month, day = map(int, (match.date or "")[:10].split("-"))
    except ValueError:
        return 0.0
    return year + month / 12 + day / 372
