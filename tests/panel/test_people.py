"""Answers, rulings and overturning."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from roundtable.base.errors import Conflict, Forbidden
from tests.panel.helpers import PLAN, QUESTION, REWORDED, ask, escalated, outcome
from tests.support.panel import Held, votes


def test_of_many_answers_at_once_the_first_wins(client, model):
    gate = escalated(client, model)

    def answer(choice):
        try:
            return client.answer(gate["id"], choice, reason="So.")["verdict"]
        except Conflict:
            return None

    with ThreadPoolExecutor(8) as pool:
        won = list(filter(None, pool.map(answer, ["accept", "reject"] * 4)))
    assert won == [client.show(gate["id"])["verdict"]]


def test_a_retry_under_the_same_key_is_no_second_answer(client, model):
    gate = escalated(client, model)
    first, second = (client.answer(gate["id"], "accept", reason="So.", key="k") for _ in range(2))
    assert first == second
    with pytest.raises(Conflict):
        client.answer(gate["id"], "reject", reason="So.", key="k")


def test_an_agent_has_none_of_a_persons_powers(client, model, daemon, repo):
    agent = daemon.client(repo.path, token=daemon.agent_token())
    waiting, decided = escalated(agent, model), ask(agent, kind="commit_message")
    for act in (
        lambda: agent.answer(waiting["id"], "accept", reason="So."),
        lambda: agent.rerun(waiting["id"]),
        lambda: agent.overturn(decided["id"], reason="So."),
        lambda: agent.rule("Anything goes.", reason="So."),
    ):
        with pytest.raises(Forbidden):
            act()


def test_a_rule_reaches_the_next_dossier_with_a_persons_authority(client, model):
    ruled = client.rule("No sessions in Redis.", reason="It lost data in March.")
    assert (outcome(ruled), client.inbox(), model.calls) == (("accept", "human"), [], [])
    [passage] = ask(client)["dossier"]
    assert (passage["entry"], passage["authority"]) == (ruled["id"], "person")
    assert "It lost data in March." in passage["text"]


@pytest.mark.parametrize("through", ["original", "copy"])
def test_overturning_reaches_every_gate_that_was_given_the_ruling(client, through):
    gates = {"original": ask(client), "copy": ask(client), "other copy": ask(client)}
    overturned = client.overturn(gates[through]["id"], reason="Redis lost data.")
    assert (overturned["id"], overturned["overturned"][0]["choice"]) == (gates[through]["id"], "accept")
    assert [client.show(gate["id"])["verdict"] for gate in gates.values()] == ["reject"] * 3
    assert outcome(ask(client)) == ("reject", "precedent")
    assert outcome(ask(client, proposal=REWORDED)) == ("escalated", "repeat")


def test_an_overturned_no_becomes_a_yes_that_counts_against_nothing(client, model):
    model.script = votes("reject")
    gate = client.overturn(ask(client)["id"], reason="The panel was too wary.")
    assert outcome(gate) == ("accept", "human")
    assert outcome(ask(client)) == ("accept", "precedent")
    assert ask(client, proposal=REWORDED)["repeats"] == []


@pytest.mark.parametrize(
    ("vote", "decision", "expected"),
    [
        ("accept", "No sessions in Redis.", ("escalated", "late_ruling")),
        ("accept", "Invoices are numbered by year.", ("accept", "panel")),
        ("reject", "No sessions in Redis.", ("reject", "panel")),
    ],
)
def test_a_ruling_on_the_subject_during_a_sitting_holds_back_an_accept(client, model, vote, decision, expected):
    held = Held(vote)
    model.script = votes(vote, vote, held)
    gate = client.open(QUESTION, proposal=PLAN)
    held.await_call()
    client.rule(decision, reason="Agreed on Monday.")
    held.release()
    assert outcome(client.wait(gate)) == expected


def test_a_ruling_while_the_caller_revises_is_late_too_and_a_rerun_sees_it(client, model):
    model.script = votes("revise", then=["accept"])
    gate = ask(client, kind="code")
    ruled = client.rule("No sessions in Redis.", reason="It lost data.")
    assert outcome(client.wait(client.revise(gate["id"], proposal=REWORDED))) == ("escalated", "late_ruling")
    model.script = votes("reject")
    gate = client.wait(client.rerun(gate["id"]))
    assert (gate["verdict"], gate["dossier"][0]["entry"]) == ("reject", ruled["id"])
