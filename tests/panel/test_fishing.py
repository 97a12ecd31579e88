from tests.panel.helpers import OTHER_PLAN, PLAN, QUESTION, REWORDED, REWORDED_AGAIN, ask, escalated, outcome
from tests.support.panel import Held, ballot, votes


def rejected(client, model, **fields):
    model.script = votes(ballot("reject", "Redis lost our data in March."))
    gate = ask(client, **fields)
    model.script = votes("accept")
    return gate


def test_a_rewording_has_the_rejection_pinned_and_needs_all_three(client, model):
    first = rejected(client, model)
    model.script = votes("accept", "reject", "accept")
    second = ask(client, proposal=REWORDED)
    assert (outcome(second), second["quorum"]) == (("escalated", "split"), 3)
    assert second["dossier"][0]["entry"] == first["id"]
    assert "Redis lost our data in March." in model.calls[-1].text


def test_all_three_may_approve_a_second_try(client, model):
    rejected(client, model)
    assert outcome(ask(client, proposal=REWORDED)) == ("accept", "panel")


def test_an_accept_on_the_third_try_is_only_advice(client, model):
    rejected(client, model)
    rejected(client, model, proposal=REWORDED)
    third = ask(client, proposal=REWORDED_AGAIN)
    assert (outcome(third), third["escalation"]["recommended"]) == (("escalated", "repeat"), "accept")


def test_an_accept_of_what_a_person_refused_is_only_advice(client, model):
    client.answer(escalated(client, model)["id"], "reject", reason="No.", scope="once")
    assert outcome(ask(client, proposal=REWORDED, kind="plan", run="another")) == ("escalated", "repeat")


def test_a_new_plan_for_the_same_question_is_no_fishing(client, model):
    client.answer(escalated(client, model)["id"], "reject", reason="No.")
    model.script = votes("accept", "reject", "accept")
    gate = ask(client, proposal=OTHER_PLAN)
    assert (outcome(gate), gate["repeats"]) == (("accept", "panel"), [])


def test_a_gate_that_waits_for_a_person_is_pinned(client, model):
    first = escalated(client, model)
    assert ask(client, proposal=REWORDED)["repeats"] == [first["id"]]


def test_withdrawing_after_a_ballot_does_not_wipe_the_slate(client, model):
    held = Held("reject")
    model.script = votes("reject", "reject", held)
    first = client.open(QUESTION, proposal=PLAN)
    held.await_call()
    client.withdraw(first["id"])
    model.script = votes("accept")
    second = ask(client)
    assert (second["repeats"], second["quorum"]) == ([first["id"]], 3)


def test_a_gate_in_its_second_round_is_already_disputed(client, model):
    held = Held("reject")
    model.script = votes("revise", then=[held])
    first = client.open(QUESTION, proposal=PLAN)
    held.await_call()
    model.script = votes("accept")
    second = ask(client, proposal=REWORDED)
    client.withdraw(first["id"])
    assert second["repeats"] == [first["id"]]


def test_a_refused_revision_cannot_come_back_as_a_new_gate(client, model):
    model.script = votes("revise", then=["escalate"], amendment={"changes": [], "proposal": PLAN})
    client.answer(ask(client, proposal=OTHER_PLAN)["id"], "reject", reason="No Redis.")
    model.script = votes("accept")
    assert outcome(ask(client)) == ("escalated", "repeat")


def test_a_refused_plan_cannot_come_back_as_another_gates_revision(client, model, daemon):
    refused = client.answer(escalated(client, model)["id"], "reject", reason="No.")
    model.script = votes("revise", then=["accept"])
    cover = ask(client, question="Which font suits the logo?", proposal="A plain grotesque face.", revise="caller")
    gate = client.wait(client.revise(cover["id"], proposal=PLAN))
    assert outcome(gate) == ("escalated", "repeat")
    assert refused["id"] in gate["escalation"]["why"]
    transcript = daemon.http("GET", f"/v1/gates/{gate['id']}/transcript")[1]
    assert daemon.http("POST", "/v1/replay", transcript)[1]["matches"]


def test_a_no_to_one_change_does_not_count_against_the_next(client, model):
    shipping = {"question": "May this ship?", "proposal": None}
    first = rejected(client, model, **shipping, attachments={"a.diff": "+logger.debug(request.headers)"})
    assert ask(client, **shipping, attachments={"a.diff": "+total = round(sum(prices))"})["repeats"] == []
    assert ask(client, **shipping, attachments={"b.diff": "+logger.info(request.headers)"})["repeats"] == [first["id"]]
