"""Export and restore, between real homes."""

import os
import stat

import pytest

from tests.support.panel import Held, votes


def test_a_restored_home_equals_the_old_one_and_its_open_gates_go_on(new_daemon, repo, model, tmp_path):
    old, new, file = new_daemon("old").start(), new_daemon("new").start(), tmp_path / "home.jsonl"
    agent, client = old.agent_token(), old.client(repo.path)
    repo.record("0001-queue.md", "Queue jobs in the database", "No broker.")
    client.import_records()
    client.ask("Queue jobs in the database?", proposal="Use a table.", key="once")
    client.open("Hire someone?", kind="business")
    model.script = votes("accept", "accept", arbiter := Held("accept"))
    sitting = client.open("Add a footer?", proposal="A small one.")
    arbiter.await_call()

    def state(client):
        return client.memory(), client.inbox(), client.decisions(), client.search("queue")

    before = state(client)
    assert old.run("export", file).status == 0
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    old.kill()
    assert agent not in file.read_text()

    # As a Windows shell would have saved it.
    windows = file.read_text().replace("\n", "\r\n").encode("utf-16")
    for spoilt in (windows[: len(windows) // 2], bytes(range(128, 256))):
        assert new.http("POST", "/v1/restore", spoilt)[0] == 422
    for key in ('"hash"', '"motion"', '"identity"'):
        assert new.http("POST", "/v1/restore", file.read_text().replace(key, '"spoilt"').encode())[0] == 422
    file.write_bytes(windows)
    assert new.run("restore", file).status == 0

    client = new.client(repo.path, token=agent)
    assert state(client) == before
    assert client.open("Queue jobs in the database?", proposal="Use a table.", key="once")["id"] == before[2][0]["id"]
    arbiter.release()
    assert client.wait(sitting["id"])["verdict"] == "accept"
    assert len(model.calls) == 3 + 3 + 1

    again = new.run("restore", file)
    assert (again.status, "already holds records" in again.err) == (1, True)


@pytest.mark.parametrize("target", ["pipe", "journal", "nowhere"])
def test_export_refuses_a_target_that_it_would_destroy_or_cannot_write(daemon, cli, tmp_path, target):
    os.mkfifo(tmp_path / "pipe")
    file = {"pipe": tmp_path / "pipe", "journal": daemon.home.journal, "nowhere": tmp_path / "no" / "file"}[target]
    refused = cli("export", file)
    assert (refused.status, file.name in refused.err) == (1, True)
    assert (tmp_path / "pipe").is_fifo()


def test_a_refused_export_leaves_the_earlier_backup_as_it_was(daemon, cli, repo):
    backup = repo.write("backups/home.jsonl", "yesterday's")
    assert cli("export", backup, ROUNDTABLE_TOKEN=daemon.agent_token()).status == 1
    assert [file.read_text() for file in backup.parent.iterdir()] == ["yesterday's"]
