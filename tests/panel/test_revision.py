import pytest

from roundtable.base.errors import Conflict, InvalidInput
from tests.panel.helpers import OTHER_PLAN, PLAN, ask, calls_to, escalated, outcome
from tests.support.daemon import eventually
from tests.support.loopback import Answer
from tests.support.panel import ballot, votes

AMENDMENT = {"changes": ["No Redis."], "proposal": OTHER_PLAN}


def test_the_advocates_amendment_is_what_gets_approved(client, model):
    model.script = votes("accept", "revise", "revise", then=["accept"], amendment=AMENDMENT)
    gate = ask(client)
    assert (gate["verdict"], gate["amended"], gate["version"], gate["changes"]) == ("accept", True, 2, ["No Redis."])
    assert (gate["proposal"], gate["asked_proposal"]) == (OTHER_PLAN, PLAN)
    assert len(model.calls) == 7


def test_a_change_that_the_advocate_does_not_own_up_to_is_still_an_amendment(client, model):
    model.script = votes("revise", then=["accept"], amendment=AMENDMENT | {"changes": []})
    assert ask(client)["amended"]


def test_there_is_one_revision_round_and_no_more(client, model):
    model.script = votes("revise", amendment=AMENDMENT)
    gate = ask(client)
    assert (outcome(gate), len(gate["rounds"])) == (("escalated", "split"), 2)


def test_a_failed_amendment_is_a_fault(client, model):
    model.script = votes("revise", then=["accept"], amendment=Answer("No.", stop_reason="refusal"))
    assert outcome(ask(client)) == ("escalated", "refusal")


@pytest.mark.parametrize("fields", [{"kind": "code"}, {"revise": "caller"}])
def test_only_the_caller_revises_code(client, model, fields):
    model.script = votes(ballot("revise", objections=[("major", "No test.")]), then=["accept"])
    gate = ask(client, **fields)
    assert (gate["state"], set(gate["revision"]["objections"])) == ("needs_revision", {"No test."})
    with pytest.raises(InvalidInput, match="changes nothing"):
        client.revise(gate["id"], proposal=PLAN)
    gate = client.wait(client.revise(gate["id"], proposal=OTHER_PLAN))
    assert (gate["verdict"], gate["amended"], gate["proposal"]) == ("accept", True, OTHER_PLAN)
    assert not calls_to(model, "amender")


def test_a_revision_that_does_not_come_goes_to_a_person(client, model, set_policy):
    set_policy("[panel]\nrevision_seconds = 0.05")
    model.script = votes("revise")
    gate = ask(client, kind="code")
    [waiting] = eventually(client.inbox)
    assert outcome(waiting) == ("escalated", "revision_lapsed")
    with pytest.raises(Conflict, match="waiting for a person"):
        client.revise(gate["id"], proposal=OTHER_PLAN)


def test_a_persons_instructions_reach_the_caller_and_the_next_panel(client, model):
    sent_back = client.answer(escalated(client, model)["id"], "revise", reason="Use no new server.")
    assert (sent_back["revision"]["instructions"], client.inbox()) == ("Use no new server.", [])
    gate = client.wait(client.revise(sent_back["id"], proposal=OTHER_PLAN))
    assert (outcome(gate), gate["amended"]) == (("accept", "panel"), True)
    assert all("Use no new server." in call.text for call in model.calls[-3:])


def test_a_revised_reserved_gate_returns_to_the_person_at_its_new_version(client, model):
    gate = client.answer(ask(client, kind="business")["id"], "revise", reason="Cheaper.")
    assert outcome(client.wait(client.revise(gate["id"], proposal=OTHER_PLAN))) == ("escalated", "reserved")
    with pytest.raises(Conflict, match="version 2"):
        client.answer(gate["id"], "accept", reason="Fine.", version=1)
    assert not model.calls


def test_a_revision_that_changes_the_subject_is_judged_against_that_subjects_records(client, model):
    sessions = client.rule("Sessions expire after one day.", reason="Shared computers.")
    invoices = client.rule("Invoices are never deleted.", reason="The auditors need them.")
    model.script = votes("revise", then=["reject"])
    gate = ask(client, revise="caller")
    before = gate["dossier"]
    assert before[0]["entry"] == sessions["id"]
    assert "The auditors need them." not in calls_to(model, "skeptic", 1)[0].text

    gate = client.wait(client.revise(gate["id"], proposal="Make room by deleting old invoices."))
    kept, added = gate["dossier"][: len(before)], gate["dossier"][len(before)]
    assert (kept, added["id"], added["entry"]) == (before, f"P{len(before) + 1}", invoices["id"])
    assert all("The auditors need them." in call.text for call in calls_to(model, "skeptic", 2))
    assert [round_["number"] for round_ in gate["rounds"]] == [1, 2]
