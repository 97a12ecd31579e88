"""Reads a status from the lines that state it, which may tell a whole history."""

import re
import unicodedata
from collections.abc import Iterator

from roundtable.memory.records.dates import first_date
from roundtable.memory.records.inline import plain, without_emoji_codes, without_struck_out, words
from roundtable.memory.records.values import Status
from roundtable.memory.records.vocabulary import MONTHS, STATUSES

IN_PART = re.compile(
    r"\b(?:part(?:ly|ial|ially|s)?|portions?|aspects?|sections?|some|mostly|largely|except|only|regarding|teilweise)\b",
    re.I,
)

_LEAD_IN = (
    r"(?:this|the|adr|rfc|decision|record|document|"
    r"proposal(?= (?:is|was|has|accepted|approved|rejected|withdrawn))|status|is|was|has|been|it|now|later|then"
    r"|currently|since|and|but|fully|formally|conditionally|partly|partially|mostly|largely|in part|as of|on(?! hold)|x"
    rf"|{'|'.join(names[:3] + '[a-z]*' for names in MONTHS)}|\d+(?:st|nd|rd|th)?)"
)
_PHRASE = "|".join(sorted(STATUSES, key=len, reverse=True))
_CLAUSE = re.compile(rf"(?P<lead>(?:{_LEAD_IN} )*+)(?P<phrase>{_PHRASE})\b ?(?P<rest>.*)")
_CLAUSE_END = re.compile(r"[;,()|:→⇒]|\.(?:\s|$)|[-=]>|\s[-–—/]\s|\s(?=and |but |then )")
# A later word changes the status only if it stands as one: not in "Accepted. Rejected options are below".
_STANDS_AS_STATUS = re.compile(rf"$|(?:by|on|in|as|at|since|adr)\b|{_LEAD_IN}\b(?<!the)(?<!this)")
_NAMES_ANOTHER_RECORD = re.compile(r"\b(?:super[sc]ee?des|replaces|amends|extends|see|relate[sd]|depends|refines)\b")
_BY_NOTHING = re.compile(r"by (?:none|nothing|n a|tbd)\b")
_UNTICKED = re.compile(r"\[ \][^\[]*+|☐[^☑☒]*+")
_PROGRESS: dict[Status, int] = {"proposed": 1, "accepted": 2, "rejected": 3, "deprecated": 3, "retracted": 3}
_MOST_LINES = 20


def read_status(value: str, day_first: bool | None = None) -> Status:
    """The status that a field's value ends at: the latest if each step has a date, else the furthest along."""
    steps: list[tuple[Status, str]] = []
    for line in status_lines(value):
        steps += [(status, line) for status in _statuses_in(line, is_first=not steps)]
    if not steps:
        return "unknown"
    dates = [date for _, line in steps if (date := first_date(line, day_first))]
    if len(set(dates)) == len(steps):
        return steps[dates.index(max(dates))][0]
    return max((status for status, _ in steps), key=lambda status: _PROGRESS.get(status, 4))


def status_lines(value: str) -> list[str]:
    """The value's lines, with wrapped sentences joined and what is struck out or unticked gone."""
    lines: list[str] = []
    for line in value.split("\n")[:_MOST_LINES]:
        line = _UNTICKED.sub("", without_struck_out(line)).strip()
        is_wrapped = lines and (lines[-1].endswith(" by") or (len(lines[-1]) > 50 and line[:1].islower()))
        if is_wrapped:
            lines[-1] += f" {line}"
        elif line:
            lines.append(line)
    return lines


def is_menu(value: str) -> bool:
    """Whether the value lists the statuses to choose from, as a template does."""
    choices = [words(choice).removeprefix("or ") for choice in re.split(r"[|/,]| or ", plain(value))]
    offered = {STATUSES[match["phrase"]] for choice in choices if (match := _CLAUSE.match(choice))}
    return len(offered) > 2 and not re.search(r"\b(?:19|20)\d\d\b", value)


def _statuses_in(line: str, *, is_first: bool) -> Iterator[Status]:
    if is_menu(line):
        chosen = re.findall(r"\*\*([^*|/,]++)\*\*(?!:)", line)
        line = chosen[0] if len(chosen) == 1 else ""
    text = unicodedata.normalize("NFKC", without_emoji_codes(plain(line))).lower()
    clauses = [words(clause) for clause in _CLAUSE_END.split(text)]
    about_another = False
    for clause, following in zip(clauses, [*clauses[1:], ""], strict=True):
        match = _CLAUSE.match(clause)
        is_blank_field = clause.endswith("ed by") and (not following or _BY_NOTHING.match(f"by {following}"))
        if match and not (is_blank_field and not is_first) and (is_first or _STANDS_AS_STATUS.match(match["rest"])):
            status = STATUSES[match["phrase"]]
            is_qualified = IN_PART.search(match["lead"]) or is_in_part(match["rest"]) or is_in_part(following)
            if status in ("superseded", "deprecated") and is_qualified:
                yield "accepted"
            elif not is_first and (match["phrase"] == "amended" or _BY_NOTHING.match(match["rest"])):
                continue
            elif not about_another or (status == "superseded" and match["rest"].startswith("by")):
                yield status
            is_first = False
        about_another = about_another or bool(_NAMES_ANOTHER_RECORD.search(clause))


def is_in_part(after_verb: str) -> bool:
    """Whether the words after "superseded" limit it. A word in the other record's title does not."""
    return bool(
        re.search(r"^(?:part(?:ly|ial|ially)|except)\b|\b(?:in part|partly|partially|only)$|^in part", after_verb)
    )
