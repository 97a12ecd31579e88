"""A document has the project's authority only as a person imported it, or as the base branch has it."""

import pytest

from tests.memory.helpers import QUEUE, by_source, clone, counts, dossier, queue_record, reasons, whole


@pytest.fixture
def working(repo):
    """The record is on the base branch, and the work under review is on another."""
    queue_record(repo)
    repo.commit()
    repo.git("switch", "-qc", "work")
    return repo


def test_a_persons_import_has_authority_without_a_commit(client, repo):
    client.import_records(queue_record(repo))
    [passage] = dossier(client)
    assert (passage["authority"], passage["status"], passage["freshness"]) == ("document", "accepted", "current")
    assert (passage["id"], passage["source"], passage["date"]) == ("P1", QUEUE, "2025-01-15")


def test_an_agents_import_has_authority_only_for_what_is_on_the_base_branch(agent, working):
    working.record("0002-redis.md", "Move the job queue to Redis", "Redis it is.", "Accepted. Supersedes ADR 1")
    working.commit()
    agent.import_records()
    assert [(each["source"], each["authority"], each["status"]) for each in dossier(agent)] == [
        (QUEUE, "document", "accepted"),
        ("docs/adr/0002-redis.md", "unreviewed", "proposed"),
    ]
    assert counts(agent.import_records()) == (0, 2, 0)


CHANGES = {
    "edit": (lambda file: file.write_text(file.read_text().replace("PostgreSQL", "Redis")), "lives in Redis"),
    "retraction": (lambda file: file.write_text(file.read_text().replace("Accepted", "Retracted")), "+Retracted"),
    "deletion": (lambda file: file.unlink(), "deleted"),
    "damage": (lambda file: file.write_bytes(b"\0\1\2"), "unreadable"),
}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("imported_before", [True, False])
def test_a_change_in_the_checkout_is_shown_beside_the_trusted_text(client, agent, working, change, imported_before):
    if imported_before:
        client.import_records()
    make, shown = CHANGES[change]
    make(working.path / QUEUE)
    working.commit()
    agent.import_records(working.path)
    trusted, proposed = dossier(agent)
    assert (trusted["authority"], trusted["status"]) == ("document", "accepted")
    assert "lives in PostgreSQL" in trusted["text"]
    assert (proposed["authority"], proposed["status"], proposed["source"]) == ("unreviewed", "proposed", QUEUE)
    assert shown in proposed["text"]


def test_an_agent_can_take_back_its_own_draft(agent, working):
    draft = working.record("0002-draft.md", "Draft", "Perhaps.")
    agent.import_records()
    draft.unlink()
    assert counts(agent.import_records()) == (0, 1, 1)
    assert set(by_source(agent)) == {QUEUE}


def test_a_persons_import_gives_an_agents_draft_authority(client, agent, repo):
    agent.import_records(queue_record(repo))
    assert counts(client.import_records()) == (1, 0, 0)
    assert by_source(client)[QUEUE]["authority"] == "document"


@pytest.mark.parametrize("remote", ["origin", "upstream"])
def test_with_a_remote_a_commit_to_the_local_main_branch_has_no_authority(daemon, repo, remote):
    queue_record(repo)
    repo.commit()
    copy = clone(repo, "copy", "--origin", remote)
    agent = daemon.client(copy.path, token=daemon.agent_token())
    agent.import_records()
    queue_record(copy, "The job queue lives in Redis.")
    copy.commit()
    trusted, proposed = dossier(agent)
    assert "lives in PostgreSQL" in trusted["text"]
    assert proposed["authority"] == "unreviewed"


def test_an_import_on_a_branch_names_what_differs_and_keeps_what_the_base_branch_has(client, working):
    client.import_records()
    (working.path / QUEUE).unlink()
    working.record("0002-redis.md", "Move the job queue to Redis", "Redis it is.")
    working.commit()
    report = client.import_records()
    assert (counts(report), report["unlike_base"]) == ((1, 0, 0), ["docs/adr/0002-redis.md"])
    assert "base branch has it" in reasons(report)[QUEUE]
    assert by_source(client)[QUEUE]["pending"] == "deleted"
    working.git("switch", "-q", "main")
    assert [(each["authority"], each["pending"]) for each in client.memory()] == [
        ("document", None),
        ("document", "deleted"),
    ]
    report = client.import_records()
    assert (counts(report), report["unlike_base"]) == ((0, 1, 1), [])


def test_the_base_branchs_text_regains_its_authority(client, agent, working):
    queue_record(working, "The job queue lives in Redis.")
    working.commit()
    assert client.import_records()["unlike_base"] == [QUEUE]
    assert "lives in Redis" in whole(agent, by_source(agent)[QUEUE]["id"])["text"]
    working.git("switch", "-q", "main")
    [passage] = dossier(agent)
    assert (passage["authority"], "lives in PostgreSQL" in passage["text"]) == ("document", True)
