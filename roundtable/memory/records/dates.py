"""Dates in any spelling. One that could be read two ways is not guessed."""

import datetime
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

from roundtable.memory.records.inline import LONGEST_LINE
from roundtable.memory.records.vocabulary import MONTHS

_MONTH_NUMBERS = {
    name[:length]: number
    for number, names in enumerate(MONTHS, start=1)
    for name in names.split()
    for length in (3, 4, len(name))
    if name[:length] != "jui"  # June or July, in French
}
_MONTH = f"(?P<month>{'|'.join(sorted(_MONTH_NUMBERS, key=len, reverse=True))})"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|º)?"
_YEAR = r"(?P<year>(?:19|20|21)\d\d)"
_GAP = r"[ ,./-]{1,3}"
_SPELLINGS = tuple(
    re.compile(rf"(?<!\d){spelling}(?!\d)")
    for spelling in (
        rf"{_YEAR} ?[-/._ 年년] ?(?P<month>\d\d?) ?[-/._ 月월] ?(?P<day>\d\d?)",
        rf"(?<![a-z#]){_YEAR}(?P<month>\d\d)(?P<day>\d\d)(?:\d{{4}}|\d{{6}})?(?![a-su-z])",
        rf"{_DAY}(?:{_GAP})?(?:of |de )?{_MONTH}(?:{_GAP})?(?:de )?{_YEAR}",
        rf"\b{_MONTH}{_GAP}(?:the )?{_DAY}{_GAP}(?:\d\d:\d\d:\d\d (?:[a-z]{{3,4}} )?)?{_YEAR}",
        rf"{_YEAR}{_GAP}{_MONTH}{_GAP}{_DAY}",
        rf"{_DAY}[ /-]{_MONTH}[ /-]['’]?(?P<year>\d\d)(?!:)",
        rf"\b{_MONTH}\.? {_DAY}, ['’]?(?P<year>\d\d)(?!:)",
    )
)
_NUMERIC = re.compile(
    r"(?<![^\W_])(?<![./-])(?<![Vv]ersion )(?P<first>\d\d?)(?P<separator>[/.-]) ?(?P<second>\d\d?)(?P=separator) ?"
    r"(?P<year>(?:19|20|21)\d\d|\d\d)(?!\d|[./]\d)"
)
_DASHES = str.maketrans(dict.fromkeys("‐‑‒–—−", "-"))
_LINK_OR_FILE = re.compile(
    r"\[[^\[\]]*+\]\([^()]*+\)|\[\[[^\[\]]*+\]\]|://\S++|(?<!\S)\S+\.(?:md|rst)\b|(?<=by )[\d-]++[a-z]\S*+"
)
_DATE_LABEL = re.compile(r"\b(?:date|datum|fecha|status|created|accepted)\b", re.I)
_NEAR_A_LABEL = 40


def first_date(text: str, day_first: bool | None) -> datetime.date | None:
    """The first whole date in a line. A date in a link belongs to the linked record."""
    line = _normalized(text)
    matches = [match for spelling in (*_SPELLINGS, _NUMERIC) if (match := spelling.search(line))]
    for match in sorted(matches, key=re.Match.start):
        if match.re is _NUMERIC:
            readings = _readings(match)
            if len(set(readings.values())) == 2:
                return None if day_first is None else readings[day_first]
            date = next(iter(readings.values()), None)
        else:
            month = match["month"]
            date = _date(match["year"], _MONTH_NUMBERS.get(month) or int(month), int(match["day"]))
        if date:
            return date
    return None


def has_date(text: str) -> bool:
    return first_date(text, day_first=True) is not None


def date_order(texts: Iterable[str]) -> bool | None:
    """Whether these files put the day before the month, or None if they do not show it or disagree."""
    labelled: Counter[bool] = Counter()
    in_passing: Counter[bool] = Counter()
    for text in texts:
        for match in _NUMERIC.finditer(text):
            readings = _readings(match)
            if len(readings) != 1:
                continue
            if _DATE_LABEL.search(text, max(0, match.start() - _NEAR_A_LABEL), match.start()):
                labelled.update(readings.keys())
            elif len(match["year"]) == 4 or match["separator"] == "/":  # 1.13.20 is a version
                in_passing.update(readings.keys())
    # A date quoted in a body may follow someone else's habit, so the records' own dates speak first.
    orders = labelled or in_passing
    return next(iter(orders)) if len(orders) == 1 else None


def _normalized(text: str) -> str:
    line = unicodedata.normalize("NFKC", text[:LONGEST_LINE]).lower().translate(_DASHES)
    return " ".join(re.sub(r"[*`\\]|</?sup>|&nbsp;", "", _LINK_OR_FILE.sub(" ", line)).strip("_ ").split())


def _readings(match: re.Match[str]) -> dict[bool, datetime.date]:
    """The valid dates that three numbers can mean, keyed by whether the day comes first."""
    first, second = int(match["first"]), int(match["second"])
    readings = {True: _date(match["year"], second, first), False: _date(match["year"], first, second)}
    return {day_first: date for day_first, date in readings.items() if date}


def _date(year: str, month: int, day: int) -> datetime.date | None:
    century = 0 if len(year) == 4 else 2000 if int(year) < 69 else 1900
    try:
        return datetime.date(century + int(year), month, day)
    except ValueError:
        return None
