import json
from pathlib import Path

import pytest

from roundtable.base.errors import Conflict, Forbidden, InvalidInput
from tests.notes.helpers import FACT, FILE, NAME, Notes
from tests.support.daemon import Repository


def dossier(notes):
    gate = notes.client.ask("May seeding run before migrations?", proposal="Run seeding on a database first.")
    assert gate["state"] == "decided", gate["escalation"]
    return json.dumps(gate["dossier"])


def test_promotion_moves_one_note_up_the_layers(notes, repo):
    personal = Path(notes.add(layer="personal", tier="always")["note"]["source"])
    assert not personal.is_relative_to(repo.path)
    assert notes.entry()["personal"] is True
    notes.post("promote", note=NAME, module="src/db")
    assert not personal.exists()
    assert notes.entry()["personal"] is False
    shared = notes.post("promote", note=NAME)["note"]
    assert repo.git("status", "--porcelain", "-uall") == f"?? .roundtable/rules/{NAME}.md"
    entry = notes.entry()
    assert (entry["id"], entry["authority"]) == (shared["id"], "document")
    assert shared["paths"] == ["src/db"]
    with pytest.raises(Conflict, match="already"):
        notes.post("promote", note=NAME)
    notes.post("remove", note=NAME)
    assert notes.entries() == []


def test_a_shared_rule_keeps_its_title_tier_and_paths_in_memory(notes):
    notes.add("Rule: no ORM", "Write SQL.", layer="shared", tier="always", module="src/db")
    entry = notes.entry()
    assert (entry["title"], entry["paths"], entry["always_on"]) == ("Rule: no ORM", ["src/db"], True)


def test_promotion_overwrites_nothing(notes):
    notes.add(layer="shared")
    mine = notes.add(fact="Seeding works anywhere.")["note"]
    with pytest.raises(Conflict, match="has that title"):
        notes.post("promote", note=mine["id"])
    assert len(notes.names()) == 2


def test_an_agents_shared_rule_has_no_authority_until_it_is_merged(agents_notes, repo):
    assert "proposal" in agents_notes.add(layer="shared")["warnings"][0]
    assert agents_notes.entry()["authority"] == "unreviewed"
    repo.commit()
    assert agents_notes.entry()["authority"] == "document"


def test_only_a_person_lets_personal_notes_out(agents_notes, tmp_path):
    agents_notes.add(layer="personal")
    with pytest.raises(Forbidden):
        agents_notes.post("promote", note=NAME)
    with pytest.raises(Forbidden):
        agents_notes.post("export", folder=str(tmp_path / "out"))


def test_a_dossier_has_working_notes(notes):
    notes.add()
    assert FACT in dossier(notes)


def test_a_personal_note_is_in_no_dossier_or_export(notes, cli, tmp_path):
    notes.add(fact="Seeding needs migrations, says echidnazz.", layer="personal", tier="always")
    assert len(notes.client.search("seeding migrations")) == 1
    assert "echidnazz" not in dossier(notes)
    assert cli("export", tmp_path / "all.jsonl").status == 0
    assert "echidnazz" not in (tmp_path / "all.jsonl").read_text()


def test_worktrees_share_working_notes(notes, daemon, repo, tmp_path):
    repo.git("worktree", "add", "-q", tmp_path / "tree")
    there = Notes(daemon.client(tmp_path / "tree"))
    there.add()
    assert (repo.path / FILE).exists()
    assert len(there.client.search("seeding")) == len(notes.client.search("seeding")) == 1


def test_notes_survive_a_move_and_the_loss_of_the_database(new_daemon, repo, tmp_path):
    daemon = new_daemon().start()
    for number, layer in enumerate(("personal", "personal", "working", "working", "shared")):
        Notes(daemon.client(repo.path)).add(f"Lesson {number}", f"Fact {number}", layer=layer)
    Notes(daemon.client(project="nowhere")).add(layer="personal")
    daemon.stop()
    for file in daemon.home.path.glob("*.db*"):
        file.unlink()
    notes = Notes(daemon.start().client(repo.path.rename(tmp_path / "moved")))
    assert len(notes.names()) == 5
    assert len([entry for entry in notes.entries() if entry["id"].startswith("n-")]) == 4
    assert Notes(daemon.client(project="nowhere")).names() == [NAME]


def test_personal_notes_stay_with_a_folder_that_gets_its_first_commit(daemon, notes, tmp_path):
    (tmp_path / "plain").mkdir()
    there = Notes(daemon.client(tmp_path / "plain"))
    there.add(layer="personal")
    Repository.create(tmp_path / "plain")
    assert (there.names(), notes.names()) == ([NAME], [])


def test_a_project_without_a_folder_has_no_working_notes(daemon):
    with pytest.raises(InvalidInput, match="project's folder"):
        Notes(daemon.client(project="notes-without-a-folder")).add()


def test_export_and_import_overwrite_nothing(notes, daemon, tmp_path):
    folder = str(tmp_path / "out")
    notes.add(layer="personal")
    notes.add("Pin the linter", "It changes.", module="tools")
    assert [notes.post("export", folder=folder)["copied"] for _ in range(2)] == [2, 0]
    other = Notes(daemon.client(Repository.create(tmp_path / "other").path))
    assert other.post("import", folder=folder)["copied"] == 2
    assert other.show("pin-the-linter")["paths"] == ["tools"]
    other.post("update", note=NAME, fact="Newer.")
    for action in ("import", "export"):
        report = other.post(action, folder=folder)
        assert (report["copied"], report["unchanged"], len(report["skipped"])) == (0, 1, 1)
    assert other.show()["fact"] == "Newer."
