"""Projects in a group share their people's rulings, and nothing else."""

import pytest

from tests.support.panel import Held, votes

ASKED = {"question": "Which licence header?", "proposal": "Put the GPL header in every file."}


@pytest.fixture
def peer(daemon, cli, tmp_path):
    name = f"peer-{tmp_path.name}"
    for where in ((), ("--project", name)):
        assert cli("project", "group", name, *where, "--json").json["group"] == name
    return daemon.client(project=name)


def test_a_peers_rulings_count_and_its_verdicts_do_not(cli, client, peer):
    ruling = peer.rule("No GPL licence header.", reason="We ship binaries.")
    peer.ask("Which licence for the fonts?", proposal="Keep their own licence header.")
    assert [each["entry"] for each in client.ask(**ASKED)["dossier"]] == [ruling["id"]]
    assert ruling["id"] in [each["id"] for each in client.search("GPL")]
    assert ruling["id"] in client.brief()["text"]

    assert cli("project", "group", "--leave", "--json").json["group"] is None
    assert ruling["id"] not in [each["id"] for each in client.search("GPL")]


def test_a_peers_ruling_ends_a_precedent(client, peer):
    client.ask(**ASKED)
    assert client.ask(**ASKED)["decided_by"] == "precedent"
    peer.rule("No GPL licence header.", reason="We ship binaries.")
    assert client.ask(**ASKED)["decided_by"] == "panel"


def test_a_peers_ruling_overtakes_a_sitting(client, peer, model):
    arbiter = Held("accept")
    model.script = votes("accept", "accept", arbiter)
    gate = client.open(**ASKED)
    arbiter.await_call()
    peer.rule("No GPL licence header.", reason="We ship binaries.")
    arbiter.release()
    assert client.wait(gate)["escalation"]["reason"] == "late_ruling"
