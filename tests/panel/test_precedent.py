import pytest

from tests.panel.helpers import OTHER_PLAN, PLAN, ask, escalated, outcome
from tests.support.panel import ballot, votes

AGAIN, AFRESH = ("accept", "precedent"), ("accept", "panel")


def test_a_yes_is_given_again_with_no_call_and_is_remembered_once(client, model):
    first, second, third = ask(client), ask(client), ask(client)
    assert outcome(second) == outcome(third) == AGAIN
    assert second["precedent"] == third["precedent"] == first["id"]
    assert len(model.calls) == 3
    assert [entry["id"] for entry in client.search("sessions")] == [first["id"]]


def test_a_no_is_given_again_whatever_has_changed(client, model, repo):
    model.script = votes("reject")
    ask(client, irreversible=True)
    model.script = votes("accept")
    repo.commit()
    client.rule("Sessions may go in Redis.", reason="We run it anyway.")
    assert outcome(ask(client, irreversible=True)) == ("reject", "precedent")


def test_a_yes_to_what_cannot_be_undone_is_never_given_again(client):
    assert [outcome(ask(client, irreversible=True)) for _ in range(2)] == [AFRESH, AFRESH]


def test_any_change_to_the_checkout_ends_a_yes(client, repo):
    ask(client)
    for change in (lambda: repo.write("new.py", "1"), lambda: repo.write("new.py", "2"), repo.commit):
        change()
        assert [outcome(ask(client)) for _ in range(2)] == [AFRESH, AGAIN]


def test_a_persons_ruling_ends_a_yes_only_on_its_topic(client):
    ask(client)
    client.rule("Invoices are numbered by year.", reason="The auditors want that.")
    assert outcome(ask(client)) == AGAIN
    client.rule("No sessions in Redis.", reason="It lost data.")
    assert outcome(ask(client)) == AFRESH


def test_a_gate_that_differs_in_any_field_is_judged_afresh(client):
    ask(client)
    for fields in (
        {"proposal": PLAN + "; rm -r src"},
        {"kind": "plan"},
        {"run": "r1"},
        {"paths": ["src"]},
        {"attachments": {"a.diff": "+1"}},
        {"attachments": {"a.diff": "+2"}},
    ):
        assert outcome(ask(client, **fields)) == AFRESH, fields


def test_a_changed_policy_ends_a_yes(client, set_policy):
    ask(client)
    set_policy("[gates]\nquorum = 3")
    assert outcome(ask(client)) == AFRESH


@pytest.mark.parametrize(("scope", "in_that_run"), [("once", AFRESH), ("run", AGAIN), ("standing", AGAIN)])
def test_a_persons_yes_holds_as_far_as_they_said(client, model, scope, in_that_run):
    client.answer(escalated(client, model, run="r1")["id"], "accept", reason="Fine.", scope=scope)
    assert outcome(ask(client, run="r1")) == in_that_run
    assert outcome(ask(client, run="r2")) == AFRESH


def test_a_command_approved_for_good_passes_and_one_that_adds_to_it_does_not(client, model):
    asked = {"question": "May I run this command?", "proposal": "pytest -q"}
    client.answer(escalated(client, model, **asked)["id"], "accept", reason="Always.")
    assert outcome(ask(client, **asked)) == AGAIN
    model.script = votes("reject")
    assert outcome(ask(client, **asked | {"proposal": "pytest -q; rm -r src"})) == ("reject", "panel")


def test_a_precedent_carries_the_amendments(client, model):
    amendment = {"changes": ["No Redis."], "proposal": OTHER_PLAN}
    model.script = votes("revise", then=[ballot("accept", fixes=["Rotate the key."])], amendment=amendment)
    ask(client)
    gate = ask(client)
    assert (outcome(gate), gate["amended"], gate["proposal"]) == (AGAIN, True, OTHER_PLAN)
    assert (gate["changes"], gate["fixes"]) == (["No Redis."], ["Rotate the key."])


def test_a_yes_to_a_revised_attachment_is_no_yes_to_the_first(client, model):
    model.script = votes("revise", then=["accept"])
    gate = ask(client, kind="code", attachments={"a.diff": "+bad"})
    assert client.wait(client.revise(gate["id"], attachments={"a.diff": "+good"}))["verdict"] == "accept"
    assert ask(client, kind="code", attachments={"a.diff": "+bad"})["state"] == "needs_revision"
