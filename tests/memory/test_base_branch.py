"""Memory follows the base branch forwards, and a checkout that is behind does not take it back."""

import pytest

from tests.memory.helpers import QUEUE, by_source, clone, counts, dossier, queue_record

CACHE = "docs/adr/0002-cache.md"


@pytest.fixture
def imported(client, repo):
    queue_record(repo)
    repo.commit()
    client.import_records()
    return repo


def move_on(repo):
    queue_record(repo, "The job queue lives in SQLite.")
    repo.record("0002-cache.md", "Cache pages", "For a minute.")
    repo.commit()


def test_a_merge_is_followed_without_an_import(agent, imported):
    imported.git("switch", "-qc", "work")
    move_on(imported)
    imported.write("docs/guide.md", "# Guide\n\nThe job queue.\n")
    imported.commit()
    assert by_source(agent)[CACHE]["authority"] == "unreviewed"
    imported.git("branch", "-f", "main")
    [passage] = [each for each in dossier(agent) if each["source"] == QUEUE]
    assert (passage["authority"], "SQLite" in passage["text"]) == ("document", True)
    assert set(by_source(agent)) & {CACHE, "docs/guide.md"} == {CACHE}


def test_a_deletion_on_the_base_branch_is_followed(client, imported):
    (imported.path / QUEUE).unlink()
    imported.commit()
    assert client.memory() == []


def test_a_folder_that_moves_on_the_base_branch_is_followed(client, imported):
    imported.git("mv", "docs/adr", "why")
    imported.commit()
    assert set(by_source(client)) == {"why/0001-queue.md"}
    imported.write("why/0002-cache.md", "# Cache pages\n\nFor a minute.\n")
    imported.commit()
    assert set(by_source(client)) == {"why/0001-queue.md", "why/0002-cache.md"}


@pytest.mark.parametrize("fetched", [True, False])
def test_a_stale_clone_neither_rolls_back_nor_removes_records(daemon, client, imported, fetched):
    stale = clone(imported, "stale")
    move_on(imported)
    current = client.memory()
    if fetched:
        stale.git("fetch", "-q")
    there = daemon.client(stale.path)
    assert counts(there.import_records()) == (0, 1, 0)
    assert there.memory() == current
    assert "SQLite" in dossier(there)[0]["text"]


def test_a_stale_clone_does_not_bring_a_removed_record_back(daemon, client, imported):
    stale = clone(imported, "stale")
    (imported.path / QUEUE).unlink()
    imported.commit()
    assert client.memory() == []
    for token in (daemon.agent_token(), None):
        daemon.client(stale.path, token=token).import_records()
    assert client.memory() == []


def test_a_persons_own_edit_in_a_stale_clone_is_imported(daemon, client, imported):
    stale = clone(imported, "stale")
    move_on(imported)
    client.memory()
    stale.record("0003-logs.md", "Keep logs", "For a week.")
    assert counts(daemon.client(stale.path).import_records()) == (1, 1, 0)


def test_a_branch_that_is_behind_proposes_no_change(client, repo):
    queue_record(repo)
    repo.commit()
    repo.git("branch", "old")
    move_on(repo)
    repo.git("switch", "-q", "old")
    client.import_records()
    assert set(by_source(client)) == {QUEUE, CACHE}
    [passage] = [each for each in dossier(client) if each["source"] == QUEUE]
    assert "SQLite" in passage["text"]


def test_a_newer_base_branch_that_cannot_be_followed_is_a_fault(daemon, client, repo, monkeypatch):
    client.import_records(queue_record(repo).parent)
    repo.write(".roundtable/project.toml", f'id = "{repo.git("rev-parse", "HEAD")}"')
    repo.commit()
    client.memory()
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2090-01-01T00:00:00Z")
    move_on(repo)
    there = daemon.client(clone(repo, "shallow", "--depth", "1").path)
    escalation = there.ask("Where does the job queue live?", proposal="In PostgreSQL.")["escalation"]
    assert (escalation["reason"], "roundtable import" in str(escalation)) == ("memory", True)
    there.import_records()
    assert "SQLite" in dossier(there, proposal="It moves to Redis, with a worker.")[0]["text"]


def test_a_record_that_git_cannot_read_is_a_fault_and_not_a_deletion(client, imported):
    move_on(imported)
    blob = imported.git("rev-parse", f"HEAD:{QUEUE}")
    (imported.path / ".git/objects" / blob[:2] / blob[2:]).unlink()
    gate = client.ask("Where does the job queue live?", proposal="In Redis.")
    assert (gate["state"], gate["escalation"]["reason"]) == ("escalated", "memory")
