"""What is forgotten is erased under every name that it has had, and no new name brings it back."""

import secrets

import pytest

from roundtable.client import Request
from tests.memory.helpers import QUEUE, by_source, dossier, queue_record

MOVED, MOVED_AGAIN = "docs/adr/0007-jobs.md", "docs/adr/0008-work.md"


@pytest.fixture
def word():
    """Of this test alone, since the daemon is shared."""
    return secrets.token_hex(5)


@pytest.fixture
def cited(client, repo, word):
    queue_record(repo, f"The job queue needs a {word}.")
    repo.commit()
    client.import_records()
    assert word in dossier(client)[0]["text"]
    return repo


def forget(client, source):
    client.send(Request("POST", f"/v1/forget/{by_source(client)[source]['id']}"))


def files(client):
    return {entry["source"] for entry in client.memory() if entry["kind"] != "decision"}


def move(repo, old, new, *, edit):
    repo.git("mv", old, new)
    if edit:
        repo.write(new, (repo.path / new).read_text() + "\nMore.\n")
    repo.commit()


@pytest.mark.parametrize("edit", [False, True])
def test_earlier_names_are_erased_too(daemon, client, cited, word, edit):
    move(cited, QUEUE, MOVED, edit=edit)
    client.memory()
    move(cited, MOVED, MOVED_AGAIN, edit=edit)
    forget(client, MOVED_AGAIN)
    assert files(client) == set()
    assert word.encode() not in daemon.stored_bytes()


@pytest.mark.parametrize("edit", [False, True])
@pytest.mark.parametrize("named", [QUEUE, MOVED])
def test_either_name_forgets_a_rename_that_is_not_merged(daemon, client, cited, word, named, edit):
    cited.git("switch", "-qc", "work")
    move(cited, QUEUE, MOVED, edit=edit)
    dossier(client, proposal="The job queue moves to a worker.")
    forget(client, named)
    assert files(client) == set()
    assert word.encode() not in daemon.stored_bytes()


@pytest.mark.parametrize("edit", [False, True])
@pytest.mark.parametrize("branch", ["main", "work"])
def test_a_rename_does_not_bring_it_back_but_a_persons_import_does(daemon, client, agent, cited, word, branch, edit):
    forget(client, QUEUE)
    cited.git("switch", "-qC", branch)
    for old, new in ((QUEUE, MOVED), (MOVED, MOVED_AGAIN)):
        move(cited, old, new, edit=edit)
        agent.import_records()
        assert files(client) == set()
    assert word.encode() not in daemon.stored_bytes()
    client.import_records()
    assert by_source(client)[MOVED_AGAIN]["authority"] == "document"


def test_a_forgotten_draft_stays_out_under_another_name(client, cited):
    draft = cited.record("0007-jobs.md", "Cache pages", "For a minute.")
    forget(client, MOVED)
    draft.rename(cited.path / MOVED_AGAIN)
    assert files(client) == {QUEUE}


def test_forgetting_a_copy_leaves_the_record_that_still_stands(client, cited):
    cited.write(MOVED, (cited.path / QUEUE).read_text())
    forget(client, MOVED)
    assert files(client) == {QUEUE}
