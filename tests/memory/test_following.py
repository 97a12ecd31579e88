"""The very next command sees what happened to the files, and gives it no more authority than it has."""

import shutil

import pytest

from roundtable.client import Request
from roundtable.workspace.tree import WATCHED_FROM
from tests.memory.helpers import QUEUE, by_source, clone, counts, dossier, queue_record, sources_found, text, whole
from tests.support.daemon import Repository

CACHE = "docs/adr/0002-cache.md"


@pytest.fixture
def working(client, repo):
    queue_record(repo)
    repo.commit()
    client.import_records()
    repo.git("switch", "-qc", "work")
    return repo


def standing(client):
    return {source: (each["authority"], each["pending"]) for source, each in by_source(client).items()}


def forget(client, entry_id):
    return client.send(Request("POST", f"/v1/forget/{entry_id}"))


def test_a_new_file_is_a_proposal_that_supersedes_nothing_until_it_is_merged(agent, working):
    working.record("0002-cache.md", "Cache pages", "For a minute.", "Accepted. Supersedes ADR 1")
    listed = by_source(agent)
    assert (listed[CACHE]["id"][:2], listed[CACHE]["authority"]) == ("u-", "unreviewed")
    assert (listed[CACHE]["status"], listed[QUEUE]["status"]) == ("proposed", "accepted")
    working.commit()
    working.git("branch", "-f", "main")
    assert [(each["id"][:2], each["status"]) for each in agent.memory()] == [("r-", "superseded"), ("r-", "accepted")]


def test_an_edit_is_found_while_the_trusted_text_holds(agent, working):
    trusted_id = by_source(agent)[QUEUE]["id"]
    queue_record(working, "The job queue lives in a zeppelin.")
    assert sources_found(agent, "zeppelin") == [QUEUE]
    assert standing(agent) == {QUEUE: ("document", "edited")}
    assert "PostgreSQL" in whole(agent, trusted_id)["text"]
    working.git("restore", QUEUE)
    assert sources_found(agent, "zeppelin") == []
    assert standing(agent) == {QUEUE: ("document", None)}


def test_a_rename_is_a_deletion_and_a_new_file_and_a_branch_switch_undoes_both(agent, working):
    working.git("mv", QUEUE, CACHE)
    working.commit()
    assert standing(agent) == {QUEUE: ("document", "deleted"), CACHE: ("unreviewed", None)}
    working.git("switch", "-q", "main")
    assert standing(agent) == {QUEUE: ("document", None)}


def test_worktrees_take_turns_and_each_sees_its_own_changes(daemon, client, working, tmp_path):
    working.git("worktree", "add", "-q", tmp_path / "other", "main")
    Repository(tmp_path / "other").record("0002-cache.md", "Cache pages", "For a minute.")
    (working.path / QUEUE).unlink()
    for _ in range(2):
        assert standing(client) == {QUEUE: ("document", "deleted")}
        assert standing(daemon.client(tmp_path / "other")) == {QUEUE: ("document", None), CACHE: ("unreviewed", None)}


def test_a_checkout_that_is_behind_proposes_nothing(daemon, client, working):
    stale = daemon.client(clone(working, "stale", "--branch", "main").path)
    assert standing(stale) == {QUEUE: ("document", None)}
    working.git("mv", QUEUE, CACHE)
    working.commit()
    working.git("branch", "-f", "main")
    assert standing(client) == standing(stale) == {CACHE: ("document", None)}


def test_proposals_are_not_in_the_journal_and_come_back_after_a_reindex(new_daemon, repo, tmp_path):
    daemon = new_daemon().start()
    client = daemon.client(repo.path)
    client.import_records(queue_record(repo).parent)
    queue_record(repo, "The job queue lives in a zeppelin.")
    repo.record("0002-cache.md", "Cache pages", "In a zeppelin.")
    before = client.memory()
    assert daemon.run("reindex").status == daemon.run("export", tmp_path / "all.jsonl").status == 0
    assert client.memory() == before
    assert standing(client) == {QUEUE: ("document", "edited"), CACHE: ("unreviewed", None)}
    assert "zeppelin" not in (tmp_path / "all.jsonl").read_text()


def test_a_folder_large_enough_to_be_watched_is_followed_too(agent, repo):
    for number in range(WATCHED_FROM):
        repo.write(f"docs/adr/images/{number}.svg", "")
    agent.import_records(queue_record(repo).parent)
    for title in ("Cache pages", "Cache nothing"):
        repo.record("0002-cache.md", title, "For a minute.")
        assert by_source(agent)[CACHE]["title"] == title


def test_a_forgotten_file_does_not_come_back_by_being_edited(client, working):
    forget(client, by_source(client)[QUEUE]["id"])
    queue_record(working, "The job queue lives in a zeppelin.")
    assert client.memory() == []


@pytest.mark.parametrize("deleted", [False, True])
def test_a_draft_can_be_forgotten_with_its_copies_in_dossiers(daemon, client, working, deleted):
    draft = working.record("0002-cache.md", "Move the job queue to Redis", "The job queue needs a pangolin.")
    [entry_id] = [passage["entry"] for passage in dossier(client) if passage["source"] == CACHE]
    if deleted:
        draft.unlink()
        client.memory()
    forget(client, entry_id)
    assert CACHE not in by_source(client)
    assert b"pangolin" not in daemon.stored_bytes()


def test_a_change_to_a_folder_outside_any_checkout_waits_for_a_persons_import(daemon, tmp_path):
    outside, client = Repository(tmp_path / "outside"), daemon.client(project=tmp_path.name)
    edited, deleted, damaged = (outside.write(f"000{number}-a.md", text("A")) for number in (1, 2, 3))
    client.import_records(outside.path)
    edited.write_text(text("Edited"))
    deleted.unlink()
    damaged.write_bytes(b"\0\1\2")
    outside.write("new/0004-a.md", text("New", "A zeppelin.", "Accepted. Supersedes ADR 1"))
    listed = [(each["title"], each["authority"], each["pending"], each["status"]) for each in client.memory()]
    trusted = [("A", "document", pending, "accepted") for pending in ("edited", "deleted", "edited")]
    assert listed == [*trusted, ("New", "unreviewed", None, "proposed")]
    assert client.search("zeppelin")[0]["title"] == "New"
    assert counts(client.import_records(outside.path)) == (2, 0, 1)
    assert [(each["title"], each["authority"]) for each in client.memory()] == [
        (title, "document") for title in ("Edited", "A", "New")
    ]
    shutil.rmtree(outside.path)
    assert len(client.memory()) == 3


def test_a_folder_in_another_checkout_gains_no_authority_by_being_edited(daemon, repo, tmp_path):
    client, file = daemon.client(project=tmp_path.name), queue_record(repo)
    client.import_records(file.parent)
    queue_record(repo, "The job queue lives in Redis.")
    added = repo.record("0002-cache.md", "Cache pages", "For a minute.")
    assert standing(client) == {str(file): ("document", "edited"), str(added): ("unreviewed", None)}


def test_a_folder_around_the_checkout_is_no_way_to_authority(client, repo, tmp_path):
    client.import_records(tmp_path)
    queue_record(repo)
    assert [each for each in client.memory() if each["authority"] == "document"] == []
