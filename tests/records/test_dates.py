import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from roundtable.memory.records import date_order, parse_record

DAY = datetime.date(2024, 3, 21)


def date_of(opening, name="0007-queues.md", **options):
    return parse_record(f"# Queues\n\n{opening}\n\n## Context\n\nIt broke on 2020-01-01.", name, **options).date


@pytest.mark.parametrize(
    "written",
    [
        *("2024-03-21", "2024/3/21", "2024.03.21", "20240321", "2024-03-21T10:00:00Z", "2024‑03‑21", "[2024-03-21]"),
        *("21/03/2024", "3/21/24", "21.03.2024", "21-03-2024", "21. 3. 2024", "**21/03/2024**", "_21/03/2024_"),
        *("21 March 2024", "21st of March, 2024", "Thursday, March 21st, 2024", "Mar. 21, 2024", "21-MAR-24"),
        *("2024-Mar-21", "Thu Mar 21 10:00:00 UTC 2024", "21. März 2024", "21 de marzo de 2024", "21 марта 2024"),
        *("2024年3月21日", "2024년 3월 21일", "２０２４-０３-２１", "2024-03-21 (updated 2025-01-01)"),
    ],
)
def test_every_spelling_is_read(written):
    assert date_of(f"Date: {written}") == DAY


@pytest.mark.parametrize(
    "opening",
    [
        "## Date\n\n2024-03-21",
        "## Status\n\nAccepted *2024-03-21*",
        "## Status\n\nAccepted\n\n2024-03-21",
        "## Status\n\nAccepted\n\nDate: 2024-03-21",
        "## Status\n\n- Proposed 2024-01-05\n- Accepted 2024-03-21",
        "Status: accepted (21 March 2024)",
        "- Last updated: 2025-01-01\n- Created: 2024-03-21",
        "| Status | Date |\n|---|---|\n| Accepted | 2024-03-21 |",
        "_March 21, 2024_",
        "## Changelog\n\n- 2024-03-21: first draft\n- 2024-05-01: retries",
    ],
)
def test_the_date_is_found_wherever_it_is_written(opening):
    assert date_of(opening) == DAY


@pytest.mark.parametrize(
    "name", ["20240321-queues.md", "2024-03-21-queues.md", "0007-2024-03-21.md", "q_2024_03_21.md"]
)
def test_the_file_name_may_give_the_date(name):
    assert date_of("", name) == DAY


@pytest.mark.parametrize(
    "opening",
    [
        "Date: March 2024",
        "Date: 2024-02-30",
        "Date: YYYY-MM-DD",
        "Version 1.13.20",
        "Review by: 2025-01-01",
        "Status: superseded by [20240321-new](20240321-new.md)",
        "Status: superseded by 20240321-new",
    ],
)
def test_other_dates_are_not_the_records(opening):
    assert date_of(opening) is None


@pytest.mark.parametrize(
    ("day_first", "date"), [(None, None), (True, datetime.date(2024, 2, 1)), (False, datetime.date(2024, 1, 2))]
)
def test_an_ambiguous_date_is_never_guessed(day_first, date):
    assert date_of("Date: 01/02/2024\nUpdated: 2025-05-05", day_first=day_first) == date


@pytest.mark.parametrize(
    ("texts", "day_first"),
    [
        (["Date: 01/02/2024", "Date: 21/03/2024"], True),
        (["Date: 01/02/2024", "Date: 3/21/24"], False),
        (["Date: 21/03/2024", "A vendor wrote on 3/21/2024."], True),
        (["Date: 21/03/2024", "Date: 3/21/2024"], None),
        (["Date: 01/02/2024", "Date: 2024-03-21", "We run 1.13.20 on 10.1.20.14."], None),
        (["Status: accepted for version 1.13.20"], None),
        ([], None),
    ],
)
def test_a_folder_shows_its_order(texts, day_first):
    assert date_order(iter(texts)) is day_first


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(
    st.dates(datetime.date(1990, 1, 1), datetime.date(2060, 1, 1)),
    st.sampled_from(["%Y-%m-%d", "%d/%m/%Y", "%d.%m.%y", "%d %B %Y", "%b %d, %Y", "%A %d %b %Y", "%d-%b-%y", "%Y%m%d"]),
)
def test_any_date_is_read_back(date, spelling):
    assert date_of(f"Date: {date:{spelling}}", day_first=True) == date
