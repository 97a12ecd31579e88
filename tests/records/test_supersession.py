import pytest

from roundtable.memory.records import parse_record, resolve_reference


def read(body, name="0007-queues.md"):
    return parse_record(f"# Queues\n\n{body}\n", name)


@pytest.mark.parametrize(
    ("body", "successor"),
    [
        ("## Status\n\nSuperseded by [9. Streams](0009-streams.md)", "0009-streams.md"),
        ('## Status\n\nSuperceded by\n[Streams](../new/9%20a.md#why "title")', "../new/9%20a.md#why"),
        ("Status: superseded by ADR-0036", "36"),
        ("Status: Superseded by ADR-0036 for cost reasons", "36"),
        ("Status: superseded by #36", "36"),
        ("Status: superseded by 0009-streams.md", "0009-streams.md"),
        ("Status: superseded by [[2024-03-21-streams]]", "2024-03-21-streams"),
        ("Status: superseded by [Streams][new]\n\n[new]: 0009-streams.md", "0009-streams.md"),
        ("Status: superseded by ADR 9: [Streams](0009-streams.md)", "0009-streams.md"),
        ("Status: superseded by [ADR-9](https://example.org/pull/412)", "9"),
        ("Status: Superseded on 2024-03-21 by ADR-9", "9"),
        ("Status: Superseded 21 March 2024, see ADR-9", "9"),
        ("Status: deprecated in favour of ADR-9", "9"),
        ("Status: accepted\nSuperseded by: 9", "9"),
        ("> **Superseded by** [Streams](0009-streams.md)\n\n## Status\n\nAccepted", "0009-streams.md"),
        ("Status: accepted\n\n## Links\n\n* Superseded by [ADR-9](0009-streams.md)", "0009-streams.md"),
        ("## Context\n\nThis decision has been\nsuperseded by ADR-9.", "9"),
        ("Status: superseded", None),
    ],
)
def test_a_superseded_record_names_its_successor(body, successor):
    record = read(body)
    assert (record.status, record.superseded_by) == ("superseded", successor)


@pytest.mark.parametrize(
    ("written", "successor"),
    [
        (":doc:`0009-streams`", "0009-streams"),
        ("`Streams <0009-streams.rst>`_", "0009-streams.rst"),
        (":ref:`ADR-9`", "9"),
    ],
)
def test_restructured_text_links_are_references(written, successor):
    assert (
        parse_record(f"Queues\n======\n\nStatus\n------\n\nSuperseded by {written}", "7.rst").superseded_by == successor
    )


def test_front_matter_names_both_directions():
    record = parse_record("---\nsupersedes:\n  - 0003\n  - ADR-4\nsuperseded_by: [New](0009-new.md)\n---\n# Q", "7.md")
    assert (record.status, record.supersedes, record.superseded_by) == ("superseded", ("3", "4"), "0009-new.md")


@pytest.mark.parametrize(
    ("body", "supersedes"),
    [
        ("## Status\n\nAccepted\n\nSupercedes [3. Cron](0003-cron.md)", ("0003-cron.md",)),
        ("Status: accepted, supersedes ADR-3 and ADR-4", ("3", "4")),
        ("Status: accepted\nSupersedes: ADR-3 (cron), ADR-4 (timers)", ("3", "4")),
        ("Status: accepted\n\n## Links\n\n- Supersedes [a](a.md)\n- Refines [b](b.md)", ("a.md",)),
        ("Status: accepted\n\n## Decision\n\nThis ADR replaces [a](a.md), which only ran nightly.", ("a.md",)),
    ],
)
def test_a_record_names_those_it_replaces(body, supersedes):
    record = read(body)
    assert (record.status, record.supersedes, record.superseded_by) == ("accepted", supersedes, None)


@pytest.mark.parametrize(
    "body",
    [
        "Partly superseded by [9](0009-streams.md)",
        "Superseded by [9](0009-streams.md) in part",
        "Accepted\n\nPartially supersedes ADR-3",
        "Accepted\n\nSupersedes the retry section of ADR-3",
        "Accepted\n\nSupersedes ADR-3's retry rule",
        "Accepted\n\nSupersedes: none\nSuperseded by: N/A",
        "Accepted\n\nSupersedes ADR-3, superseded by nothing",
        "Accepted\n\n## Context\n\nThe ports have been superseded by [9](0009-streams.md).",
        "Accepted\n\n## Context\n\nPart of this ADR is superseded by ADR-9.",
        "Accepted\n\n## Context\n\nIf this ADR is superseded by ADR-9, drop the table.",
        "Accepted\n\n## Context\n\nThis decision replaces 3 servers with one.",
        "Accepted\n\n## Context\n\nThis decision replaces [Cron](https://example.org/cron).",
        "Accepted\n\n## Context\n\n```\nThis ADR is superseded by ADR-9\n```",
    ],
)
def test_only_a_whole_supersession_counts(body):
    record = read(f"## Status\n\n{body}")
    assert (record.status, record.superseded_by) == ("accepted", None)
    assert record.supersedes == (("3",) if "nothing" in body else ())


FILES = [
    *("docs/adr/0007-queues.md", "docs/adr/0009-streams.md", "docs/adr/0010 big step.rst", "docs/adr/adr-011-x.md"),
    *("docs/adr/0012-a.md", "docs/adr/0012-b.md", "docs/adr/2024-03-21-dated.md", "web/adr/0009-streams.md"),
    "web/adr/0020-pages.md",
]


@pytest.mark.parametrize(
    ("reference", "path"),
    [
        ("0009-streams.md", "docs/adr/0009-streams.md"),
        ("./0009-Streams.MD#decision", "docs/adr/0009-streams.md"),
        ("0009-streams", "docs/adr/0009-streams.md"),
        ("0009-old-title.md", "docs/adr/0009-streams.md"),
        ("../../web/adr/0009-streams.md", "web/adr/0009-streams.md"),
        ("/web/adr/0009-streams.md", "web/adr/0009-streams.md"),
        ("https://example.org/team/repo/blob/main/web/adr/0009-streams.md?plain=1", "web/adr/0009-streams.md"),
        ("https://example.org/site/0020-pages.html", "web/adr/0020-pages.md"),
        ("0010%20big%20step.rst", "docs/adr/0010 big step.rst"),
        ("9", "docs/adr/0009-streams.md"),
        ("ADR-0011", "docs/adr/adr-011-x.md"),
        *((unclear, None) for unclear in ("12", "20", "7", "2024", "missing.md", "#top", "", "https://example.org/")),
    ],
)
def test_a_reference_means_one_file_or_none(reference, path):
    assert resolve_reference(reference, "docs/adr/0007-queues.md", iter(FILES)) == path
