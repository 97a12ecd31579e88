import pytest

from roundtable.base.errors import Conflict, Forbidden
from tests.panel.helpers import PLAN, QUESTION, ask, calls_to, escalated
from tests.support.daemon import eventually
from tests.support.panel import Held, votes


def test_withdrawing_mid_sitting_hangs_up_on_the_seat_and_decides_nothing(client, model):
    held = Held("accept")
    model.script = votes("accept", "accept", held)
    gate = client.open(QUESTION, proposal=PLAN)
    held.await_call()
    client.withdraw(gate["id"], reason="Not needed.")
    eventually(lambda: calls_to(model, "arbiter")[0].abandoned)
    gate = client.show(gate["id"])
    assert (gate["state"], gate["verdict"], gate["withdrawal"]) == ("withdrawn", None, "Not needed.")
    assert client.decisions() == client.search("sessions") == []


def test_a_gate_withdrawn_before_any_ballot_may_be_asked_afresh(client, model):
    held = Held("reject")
    model.script = votes(held)
    first = client.open(QUESTION, proposal=PLAN)
    eventually(lambda: len(model.calls) == 2)
    client.withdraw(first["id"])
    model.script = votes("accept")
    second = ask(client)
    assert (second["verdict"], second["quorum"]) == ("accept", 2)


def test_only_a_person_takes_a_gate_out_of_the_inbox(client, model, daemon, repo):
    gate = escalated(client, model)
    with pytest.raises(Forbidden):
        daemon.client(repo.path, token=daemon.agent_token()).withdraw(gate["id"])
    assert (client.withdraw(gate["id"])["state"], client.inbox()) == ("withdrawn", [])


def test_a_verdict_cannot_be_withdrawn(client, model):
    model.script = votes("reject")
    with pytest.raises(Conflict, match="already decided"):
        client.withdraw(ask(client)["id"])
