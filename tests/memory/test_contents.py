"""What is read from each kind of file."""

import pytest

from roundtable.memory import contents, kinds


def read(source, text):
    kind = kinds.kind_by_name(source) or "record"
    assert contents.skip_reason(text, source, kind) is None
    return contents.parse(text, source, kind, None).entry


@pytest.mark.parametrize(
    ("source", "front_matter", "always_on", "paths"),
    [
        ("CLAUDE.md", "", True, []),
        (".claude/CLAUDE.md", "", True, []),
        ("GEMINI.md", "", True, []),
        (".windsurfrules", "", True, []),
        (".clinerules", "", True, []),
        (".github/copilot-instructions.md", "", True, []),
        ("web/AGENTS.md", "", False, ["web/"]),
        (".claude/rules/a/b.md", "", True, []),
        (".claude/rules/a.md", 'paths:\n  - **/*.ts\n  - "src/{a,b}/**"', False, ["**/*.ts", "src/{a,b}/**"]),
        (".clinerules/01-a.md", "", True, []),
        (".clinerules/a.md", "paths: [src/**, docs/**]", False, ["src/**", "docs/**"]),
        (".cursor/rules/a.mdc", "description:\nglobs:\nalwaysApply: true", True, []),
        (".cursor/rules/a.mdc", "globs: *.py, src/** # both\nalwaysApply: false", False, ["*.py", "src/**"]),
        (".cursor/rules/a.mdc", "", False, []),
        ("web/.cursor/rules/a.mdc", "alwaysApply: true", False, ["web/"]),
        (".windsurf/rules/a.md", "trigger: always_on", True, []),
        (".windsurf/rules/a.md", "trigger: glob\nglobs: *.go", False, ["*.go"]),
        (".github/instructions/a.instructions.md", 'applyTo: "**"', True, []),
        (".github/instructions/a.instructions.md", "applyTo: '**/*.c,**/*.h'", False, ["**/*.c", "**/*.h"]),
    ],
)
def test_a_rule_file_is_always_on_where_its_tool_always_loads_it(source, front_matter, always_on, paths):
    entry = read(source, (f"---\n{front_matter}\n---\n" if front_matter else "") + "Use tabs.\n")
    assert (entry.kind, entry.summary, entry.always_on, entry.paths) == ("rules", "Use tabs.", always_on, paths)


def test_a_rule_file_that_is_only_a_heading_is_still_a_rule():
    assert read("CLAUDE.md", "# Never push to main\n").title == "Never push to main"


def test_a_rule_file_that_only_includes_another_is_skipped():
    assert contents.skip_reason("@AGENTS.md\n", "CLAUDE.md", "rules") == "it only includes other files"


@pytest.mark.parametrize(
    ("body", "summary"),
    [
        (
            "## Context\n\nSlow.\n\n## Decision\n\nWe keep the **job queue** in\nthe one database. More.",
            "We keep the job queue in the one database.",
        ),
        ("## Decision Drivers\n\n* Cost\n\n## Decision Outcome\n\nChosen option: Redis.", "Chosen option: Redis."),
        ("## Decision\n\nWe will:\n\n- drop Celery\n- keep cron", "We will: drop Celery"),
        ("* Status: accepted\n* Deciders: Ann\n\n```\ncode\n```\n\nOne server is enough.", "One server is enough."),
        ("## Status\n\nAccepted", ""),
        ("**Discussed in: https://example.org/a#b**\n\n## Context\n\nIt is slow.", "It is slow."),
        ("Ticket: [OPS-1](https://example.org)\nSlides: <https://example.org>\n\nIt is slow.", "It is slow."),
        ("[The full text](a.md)\n\n[![Build](b.svg)](c)\n\n![Plan][plan]\n\nIt is slow.", "It is slow."),
        ("https://example.org/a", ""),
        ("We use [Redis](https://example.org).", "We use Redis."),
        ("Chosen option: [Redis](https://example.org)", "Chosen option: Redis"),
        ("We will use:\n\n- [Redis](https://example.org)", "We will use: Redis"),
    ],
)
def test_a_summary_is_the_start_of_what_is_decided(body, summary):
    assert read("docs/adr/0001-a.md", f"# A\n\n{body}\n").summary == summary


@pytest.mark.parametrize(
    "opening", ["---\ntags: [Queue, Data Store]\n---\n# A", "# A\n\n- **Tags:** queue, data store"]
)
def test_a_record_has_its_tags_and_the_paths_that_it_names(opening):
    entry = read(
        "docs/adr/0001-a.md", f"{opening}\n\nSee `src/jobs/`, [it](../../q.py), [2](2.md) and/or http://a.org/b.py"
    )
    assert (entry.topics, entry.paths) == (["queue", "data store"], ["src/jobs/", "q.py", "docs/adr/2.md"])


def test_of_a_scratchpad_only_the_decisions_count():
    pad = "# Scratchpad\n\n## Notes\n\nHmm.\n\n## Decisions 2026-02-03\n\n- [decided] scope: one parser\n"
    entry = read(".minerva/work/007-new-parser/archive/scratchpad.md", pad)
    assert (entry.kind, entry.title, entry.date) == ("doc", "Decisions: new parser", "2026-02-03")
    assert entry.sections == [("Decisions 2026-02-03", "- [decided] scope: one parser")]


def test_a_proposal_is_named_and_dated_by_its_work():
    entry = read(".minerva/work/2026-02-03-new-parser/proposal.md", "# Proposal\n\n## Goal\n\nRead faster.\n")
    assert (entry.title, entry.date, entry.summary) == ("Proposal: new parser", "2026-02-03", "Read faster.")
