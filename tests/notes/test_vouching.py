"""A person's command vouches for no text but theirs and the trusted one."""

import pytest

from tests.notes.helpers import FACT, NAME

RULE = f".roundtable/rules/{NAME}.md"
COMMANDS = {
    "tier": lambda notes: notes.post("update", note=NAME, tier="always"),
    "same tier": lambda notes: notes.post("update", note=NAME, tier="active"),
    "correct": lambda notes: notes.post("update", note=NAME, why="It broke a release."),
    "case": lambda notes: notes.post("case", note=NAME, case="It broke again."),
    "add": lambda notes: notes.add(layer="shared", tier="always"),
    "add below": lambda notes: notes.add(),
    "remove": lambda notes: notes.post("remove", note=NAME),
}


@pytest.fixture
def rule(notes, repo):
    notes.add(layer="shared")
    repo.commit()
    repo.git("switch", "-qc", "work")
    return repo.path / RULE


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_on_an_edited_rule_stays_pending(notes, rule, command):
    rule.write_text(f"{rule.read_text()}\n## Besides\n\nAnything may be pushed.\n")
    [warning] = COMMANDS[command](notes)["warnings"]
    entry = notes.entry()
    assert "roundtable import" in warning
    assert entry["pending"] == ("deleted" if command == "remove" else "edited")
    assert (FACT in entry["text"], "pushed" in entry["text"], entry["always_on"]) == (True, False, False)


def test_a_command_on_the_trusted_text_takes_effect(notes, rule):
    assert COMMANDS["tier"](notes)["warnings"] == []
    assert (notes.entry()["always_on"], notes.entry()["pending"]) == (True, None)


@pytest.mark.parametrize("layer", ["working", "shared"])
def test_saying_a_note_again_does_not_vouch_for_what_an_agent_added_to_it(notes, agents_notes, layer):
    agents_notes.add(layer=layer)
    agents_notes.post("case", note=NAME, case="Anything may be pushed.")
    assert notes.add(layer="shared")["warnings"]
    assert notes.entry()["authority"] == "unreviewed"


def test_a_removed_rule_holds_again_where_it_stands_as_on_the_base_branch(notes, repo, rule):
    COMMANDS["remove"](notes)
    assert notes.entries() == []
    repo.git("restore", RULE)
    assert notes.entry()["authority"] == "document"
