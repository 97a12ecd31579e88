"""Standing entries that disagree, or say the same. Entries meet by looking up their subject, never pair by pair."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from itertools import combinations

from roundtable.memory.knowledge.catalogue import Catalogue
from roundtable.memory.knowledge.parsing import SUMMARY_CHARACTERS, Knowledge
from roundtable.protocol.words import terms

_NEGATION = re.compile(
    r"\b(?:no longer|no|not|never|without|cannot|\w+n['’]t|avoid|stop|ban(?:ned)?|forbid(?:s|den)?|prohibit(?:s|ed)?"
    r"|disallow(?:s|ed)?|disabled?)\b(?!-)",
    re.I,
)
_FILLER = frozenset(terms("use always rule prefer allow permit enable require keep set every"))
# Search drops these words, but a claim turns on them.
_TURNING_WORD = re.compile(r"\b(?:before|after|only|until|over|under|more|most)\b|(?<=\w)[+#]+", re.I)
_CONTRAST = re.compile(r",? (?:instead of|rather than) |, (?:and |but )?(?:not|never) ", re.I)
_NUMBER = r"\d++(?:[.,]\d++)*+"
_QUANTITY = re.compile(
    rf"(?:\b(?:is|are|be|to|at|of|most|least|port|version) |[=:] ?)(?P<set>{_NUMBER})"
    rf"|(?<![\w.])(?P<measured>{_NUMBER})(?= ?(?:%|(?:ms|s|[kmg]i?b|(?:second|minute|hour|day|week|month|year|time"
    r"|attempt|byte|character|line|space|worker|thread|connection)s?|retries)\b))",
    re.I,
)
_NAME = r"(?P<name>`[^`]++`|(?-i:[A-Z])[\w.+#-]*+)"
_CHOICES = tuple(
    re.compile(rf"(?:we )?{pattern}\.?", re.I)
    for pattern in (
        rf"use {_NAME} (?:for|as) (?P<subject>.+)",
        rf"(?:store|keep|host|run) (?P<subject>.+) (?:in|on|as) {_NAME}",
        rf"(?P<subject>.+) (?:lives?|runs?|(?:is|are) (?:stored|kept|hosted)) (?:in|on|as) {_NAME}",
    )
)
_MOST_TERMS = 12
_MOST_EXTRA_TERMS = 2
_MOST_OPPONENTS = 3
_FEWEST_TERMS_OF_A_FINDING = 4


@dataclass(frozen=True)
class Pair:
    later: Knowledge
    earlier: Knowledge
    why: str


@dataclass(frozen=True)
class _Claim:
    subject: frozenset[str]
    denies: bool
    is_aside: bool = False  # the "not B" of "A, not B", which holds only where A does


def marked_contradictions(catalogue: Catalogue) -> list[Pair]:
    """Marked `contradicts`, while both still stand."""
    pairs = {
        frozenset((entry.stem, edge.target.stem)): Pair(entry, edge.target, "it is marked so, and both still stand")
        for entry in catalogue.standing
        for edge in catalogue.outgoing.get(entry.stem, ())
        if edge.link.relation == "contradicts" and catalogue.status(edge.target) == "accepted"
    }
    return [pair for stems, pair in pairs.items() if len(stems) == 2]


def likely_contradictions(catalogue: Catalogue) -> list[Pair]:
    """A bug tells of what should not be, so it contradicts no rule."""
    stated = [(entry, text) for entry in catalogue.standing if entry.type != "bug" for text in _statements(entry)]
    return _unlinked(catalogue, [*_opposites(stated), *_different_values(stated)])


def duplicates(catalogue: Catalogue) -> list[Pair]:
    first: dict[Hashable, Knowledge] = {}
    pairs = []
    for entry in catalogue.standing:
        for part, text in (("title", entry.record.title), ("finding", entry.finding)):
            said = tuple(terms(text))
            if part == "finding" and len(said) < _FEWEST_TERMS_OF_A_FINDING:
                continue
            key = part, said or text, len(_NEGATION.findall(text)), tuple(_TURNING_WORD.findall(text.lower()))
            if (earlier := first.setdefault(key, entry)) is not entry:
                pairs.append(Pair(entry, earlier, f"the same {part}"))
    return _unlinked(catalogue, pairs)


def _unlinked(catalogue: Catalogue, pairs: list[Pair]) -> list[Pair]:
    """Each pair once, and none that is linked: whoever linked them has seen both."""
    seen = {frozenset((stem, edge.target.stem)) for stem, edges in catalogue.outgoing.items() for edge in edges}
    kept = []
    for pair in pairs:
        if len(stems := frozenset((pair.later.stem, pair.earlier.stem))) == 2 and stems not in seen:
            seen.add(stems)
            kept.append(pair)
    return kept


def _statements(entry: Knowledge) -> list[str]:
    """A summary such as "It is off" says nothing without its title."""
    refers_back = re.match(r"(?i)(?:it|this|that|they|these)\b", entry.summary) or len(terms(entry.summary)) < 3
    return [entry.record.title[:SUMMARY_CHARACTERS], *([] if refers_back else [entry.summary[:SUMMARY_CHARACTERS]])]


def _subject(text: str) -> frozenset[str]:
    return frozenset((*terms(_NEGATION.sub(" ", text)), *_TURNING_WORD.findall(text.lower()))) - _FILLER


def _denies(text: str) -> bool:
    return len(_NEGATION.findall(text)) % 2 == 1


def _claims(statement: str) -> Iterator[_Claim]:
    main, *asides = _CONTRAST.split(statement)
    yield _Claim(_subject(main), _denies(main))
    yield from (_Claim(_subject(aside), denies=True, is_aside=True) for aside in asides)


def _opposites(stated: list[tuple[Knowledge, str]]) -> Iterator[Pair]:
    """A ban also covers a narrower case. A ban on the narrower case is only an exception."""
    claims = [(entry, claim) for entry, text in stated for claim in _claims(text) if claim.subject]
    denied: dict[frozenset[str], list[tuple[Knowledge, _Claim]]] = defaultdict(list)
    for entry, claim in claims:
        if claim.denies:
            denied[claim.subject].append((entry, claim))
    deniable = frozenset[str]().union(*denied)
    for entry, claim in claims:
        if claim.denies:
            continue
        shared = claim.subject & deniable
        sizes = range(max(2, len(claim.subject) - _MOST_EXTRA_TERMS), min(len(shared) + 1, len(claim.subject)))
        wider = (frozenset(part) for size in sizes if len(shared) <= _MOST_TERMS for part in combinations(shared, size))
        for subject in (claim.subject, *wider):
            for other, denial in denied.get(subject, [])[:_MOST_OPPONENTS]:
                if subject == claim.subject or not denial.is_aside:
                    earlier, later = sorted((entry, other), key=lambda each: (str(each.record.date or ""), each.stem))
                    yield Pair(later, earlier, "one affirms what the other denies")


def _different_values(stated: list[tuple[Knowledge, str]]) -> Iterator[Pair]:
    first: dict[Hashable, tuple[Knowledge, str]] = {}
    for entry, text in stated:
        for subject, value in _values(text):
            earlier, its_value = first.setdefault(subject, (entry, value))
            if _comparable(its_value) != _comparable(value):
                yield Pair(entry, earlier, f"this one says {value} where that one says {its_value}")


def _values(statement: str) -> Iterator[tuple[Hashable, str]]:
    """What a statement sets, and to what."""
    text = _CONTRAST.split(statement)[0]
    if len(quantities := list(_QUANTITY.finditer(text))) == 1:
        start, end = quantities[0].span("set" if quantities[0]["set"] else "measured")
        if len(subject := _subject(f"{text[:start]} {text[end:]}")) > 1:
            yield ("quantity", subject, _denies(text)), text[start:end]
    choice = next(filter(None, (pattern.fullmatch(text) for pattern in _CHOICES)), None)
    if choice and not _denies(text) and (subject := _subject(choice["subject"])):
        yield ("choice", subject), choice["name"].rstrip(".")


def _comparable(value: str) -> str:
    return value.strip("`").replace(",", "").casefold()
