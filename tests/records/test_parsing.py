import typing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from roundtable.memory.records import Section, Status, date_order, parse_record, resolve_reference, skip_reason

quick = settings(derandomize=True, max_examples=200, deadline=None, database=None)


@pytest.mark.parametrize(
    "opening",
    [
        *("# 7. Use queues", "# 0007 Use queues", "# 7 Use queues", "# 7 - Use queues", "# 0007: Use queues"),
        *("# ADR-007: Use queues", "# ADR 7 – Use queues", "# [ADR-0007] Use queues", "# ADR007 Use queues"),
        *("# ADR: Use queues", "# Architecture Decision Record: Use queues", "# RFC 7: Use queues"),
        *("# OPS-0007: Use queues", "# 2024-03-21: Use queues", "# ADR-0007. Use queues", "## Use queues"),
        *("# **Use queues** #", "# Use [queues](q.md) {#top}", "Use queues\n===", "<h1>Use queues</h1>"),
        *("# ADR 7\n\n## Use queues", "# Title\n\nUse queues", "Title: Use queues", "**Use queues**"),
        *("# Title: Use queues", "---\ntitle: 'ADR7: Use queues'\n---", "---\ntitle: ADR-7\n---\n# Use queues"),
        *("\ufeff# Use queues\r\n", "```\n# comment\n```\n# Use queues", "---\ntitle: >\n  Use\n  queues\n---"),
    ],
)
def test_the_title_loses_its_number_and_markup(opening):
    assert parse_record(f"{opening}\n\n## Context\n\nSlow.", "0007-other.md").title == "Use queues"


@pytest.mark.parametrize(
    "title",
    [
        *("12 Factor apps", "3 replicas each", "2FA for all", "2024 roadmap", "1.5 GB limit", "Use C#", "使用队列"),
        *("Decision records live in git", "Keep `__init__` empty", "Name it snake_case_only", "ISO 8601: dates"),
        *("RFC 7807 errors", "ADR tooling", "3-2-1 backups", "Rule: no ORM"),
    ],
)
def test_a_title_keeps_what_belongs_to_it(title):
    assert parse_record(f"# {title}\n\nText.", "0007-12-factor-apps.md").title == title


@pytest.mark.parametrize("title", ["no", "2026-01-02", "#1", "Rule: no ORM", "1.10", "null", "[beta] x", "@ann's plan"])
@pytest.mark.parametrize("quote", ["", '"'])
def test_a_yaml_title_stays_a_string(title, quote):
    text = f"---\ntitle: {quote}{title}{quote}\nstatus: accepted\n---\nText."
    record = parse_record(text, "note.md")
    assert (record.title, record.status, skip_reason(text, "note.md")) == (title, "accepted", None)


@pytest.mark.parametrize(
    "text", ["", "Just words.", "## Context\n\nSlow.", "# Status\n\nAccepted\n\n# Context\n\nSlow."]
)
def test_the_title_falls_back_to_the_file_name(text):
    assert parse_record(text, "0007-use_queues.md").title == "Use queues"


def test_sections_cover_the_body_in_order():
    code = "```sh\n# not a heading\n<!-- kept -->\n```"
    text = (
        "---\nstatus: accepted\n---\nAbove.\n# Queues\nBelow.<!-- hidden\n## Hidden -->\n"
        f"## Context\n\n{code}\n\n### Load\n![chart](data:image/png;base64,{'QUJD' * 500})\nWrite `<!-- x -->`.\n"
        "## Empty\n## Decision\n\nUse them.\n"
    )
    assert parse_record(text, "q.md").sections == (
        Section("", "Above.\nBelow."),
        Section("Context", code),
        Section("Load", "![chart]()\nWrite `<!-- x -->`."),
        Section("Empty", ""),
        Section("Decision", "Use them."),
    )


def test_restructured_text_has_sections_too():
    text = (
        ".. _queues:\n\n=========\n 7. Queues\n=========\n\n.. a comment\n   on two lines\n\nIntro.\n\n"
        "Context\n-------\n\nLike so::\n\n   Status\n   ------\n\n----\n\nMore.\n\nLoad\n~~~~\n\n.. note:: High.\n"
    )
    record = parse_record(text, "0007.rst")
    assert record.title == "Queues"
    assert record.sections == (
        Section("", "Intro."),
        Section("Context", "Like so::\n\n   Status\n   ------\n\n----\n\nMore."),
        Section("Load", ".. note:: High."),
    )


def test_text_between_two_rules_is_not_front_matter():
    assert "Some words." in parse_record("---\n\nSome words.\n\n---\nMore.", "a.md").sections[0].text


def test_yaml_aliases_are_not_expanded():
    levels = "".join(f"l{n + 1}: &l{n + 1} [{', '.join([f'*l{n}'] * 9)}]\n" for n in range(30))
    record = parse_record(f"---\nl0: &l0 Queues\n{levels}supersedes: *l30\ntitle: *l0\n---\nText.", "a.md")
    assert (record.title, record.supersedes) == ("Queues", ())


@pytest.mark.parametrize(
    "nested", ["> " * 3000, "- " * 3000, "[" * 3000, "---\na: " + "[" * 3000 + "\n---\n"], ids=range(4)
)
def test_deep_nesting_is_read(nested):
    record = parse_record(f"{nested}\n\n# Queues\n\n## Status\n\nAccepted", "a.md")
    assert (record.title, record.status) == ("Queues", "accepted")


PIECES = [
    *("---\n", "+++\n", "\n", "\n\n", "# ", "## ", "===\n", "```", "<!--", "-->", ".. ", "::", "    ", "- ", "> "),
    *("Status", "date", "title", "Superseded by ", "supersedes ", "accepted", "ADR-", "0007", "01/02/2024", "²", "٣"),
    *":|[]()*`\"'{}&#\\ \t\r\0\x0c\x85\ud800İ",
]
any_text = st.one_of(st.text(), st.lists(st.sampled_from(PIECES), max_size=30).map("".join))


@quick
@given(any_text, st.sampled_from(["a.md", "0007-a.rst", "README.md", ".md"]))
def test_any_text_is_read_without_an_error(text, name):
    record = parse_record(text, name, day_first=date_order([text]))
    assert record.title
    assert record.status in typing.get_args(Status)
    assert skip_reason(text, name) != ""
    assert resolve_reference(text, name, ["b.md"]) in (None, "b.md")


@quick
@given(st.lists(st.sampled_from(["", "# ", "## ", "- ", "> ", "    ", "```\n", "\n", "---\n", "| "]), max_size=15))
def test_no_word_of_the_body_is_lost(markers):
    body = "".join(f"{marker}word{number}\n" for number, marker in enumerate(markers))
    sections = parse_record(f"# Queues\n\n{body}", "a.md").sections
    read = " ".join(f"{section.heading} {section.text}" for section in sections).split()
    assert [word for word in read if word.startswith("word")] == [f"word{number}" for number in range(len(markers))]
