import datetime

import pytest

from roundtable.base.errors import InvalidInput
from roundtable.memory.notes import editing
from roundtable.memory.notes.parsing import HOW, WHY, parse_note

TODAY = datetime.date(2026, 1, 2)


@pytest.mark.parametrize("why", ["**Why:** w", "**Why**: w", "Why: w", "- **why:** w", "## Why\n\nw", "**Why**\nw"])
def test_why_is_read_and_corrected_however_it_is_marked(why):
    text = f"# No ORM\n\nWrite SQL.\n\n{why}\n"
    assert parse_note(text, "a.md").section(WHY) == "w"
    note = parse_note(editing.corrected(text, {WHY: "new", HOW: "so"}, TODAY), "a.md")
    assert (note.title, [each.text for each in note.sections]) == ("No ORM", ["Write SQL.", "new", "so"])


def test_a_claude_code_memory_file():
    text = "---\nname: no_mocks\ndescription: Tests: a real database\ntype: feedback\n---\nNever mock it.\n"
    note = parse_note(text, "feedback_x.md")
    assert (note.title, note.summary, note.tier) == ("No mocks", "Tests: a real database", "active")
    assert parse_note(editing.corrected(text, {"": "Mock it."}, TODAY), "a.md").summary == "Mock it."


def test_a_note_without_a_title_is_named_by_its_file():
    note = parse_note("Write SQL.\n\n## Links\n\nNone.", "no-orm.md")
    assert (note.title, note.summary, note.date) == ("No orm", "Write SQL.", None)


@pytest.mark.parametrize(
    "text",
    [
        "<!-- mine -->\n# No ORM\nOld.",
        "No ORM\n======\nOld.\n",
        "# No ORM\nOld.\n\n```\nWhy: code\n```\n",
        '+++\ntitle = "No ORM"\npaths = [\n  "a",\n]\n[extra]\nx = 1\n+++\nOld.\n',
        "---\npaths:\n- a\n- b\ntitle: No ORM\n---\nOld.",
    ],
)
def test_other_layouts_can_be_edited(text):
    edited = editing.with_field(editing.corrected(text, {"": "New."}, TODAY), "paths", ("c",))
    note = parse_note(editing.with_field(edited, "tier", "always"), "a.md")
    assert (note.title, note.tier, note.paths) == ("No ORM", "always", ("c",))
    assert [each.text for each in note.sections] == ["New."]
    assert "> Until 2026-01-02: Old." in edited


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (" \n", "empty"),
        ("---\ntier: urgent\n---\nx", "'urgent'"),
        ("---\ntitle: x\n\nFact.", "no closing"),
        ('---\ntitle: "x\n---\nFact.', "front matter"),
    ],
)
def test_a_bad_file_says_why(text, cause):
    with pytest.raises(InvalidInput, match=cause):
        parse_note(text, "a.md")
