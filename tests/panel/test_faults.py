"""No fault turns into an accept, and each is shown under its own name."""

import json

import pytest

from tests.panel.helpers import OTHER_PLAN, ask, calls_to, outcome
from tests.support.loopback import Answer
from tests.support.panel import ballot, in_turn, votes

AT_ONCE = {"retry-after": "0"}
ACCEPT = ballot("accept")


@pytest.mark.parametrize("status", [401, 402, 404])
def test_a_providers_error_is_shown_with_the_seat_and_the_model(client, model, status):
    model.script = votes("accept", Answer("The provider's own words.", status=status), "accept")
    gate = ask(client)
    assert (outcome(gate), gate["escalation"]["fault"]) == (("escalated", "denied"), True)
    for part in ("skeptic", "claude-sonnet-5-6", str(status), "The provider's own words."):
        assert part in gate["escalation"]["why"]
    assert len(calls_to(model, "skeptic")) == 1


@pytest.mark.parametrize(
    ("reply", "reason", "attempts"),
    [
        (Answer("Down.", status=500, headers=AT_ONCE), "outage", 4),
        (Answer("Busy.", status=529, headers=AT_ONCE), "outage", 4),
        (Answer("Slow down.", status=429, headers=AT_ONCE), "outage", 4),
        (Answer("prompt is too long", status=400), "too_large", 1),
        (Answer(ACCEPT, stop_reason="refusal"), "refusal", 1),
        (Answer(ACCEPT, stop_reason="max_tokens"), "cut_off", 4),
        (Answer("I accept."), "malformed", 4),
        (Answer(json.dumps(ballot("reject"))[:-1] + ', "choice": "accept"}'), "malformed", 4),
        (Answer({"choice": "accept"}), "malformed", 4),
        (Answer(ballot("accept", objections=[("fatal", "It loses data.")])), "malformed", 4),
        (Answer(ballot("accept, I suppose")), "malformed", 4),
        (Answer(ballot("A")), "malformed", 4),
    ],
)
def test_two_accepts_beside_a_failed_arbiter_approve_nothing(client, model, reply, reason, attempts):
    model.script = votes("accept", "accept", reply)
    gate = ask(client)
    assert (outcome(gate), gate["escalation"]["recommended"]) == (("escalated", reason), None)
    assert len(calls_to(model, "arbiter")) == attempts


def test_a_passing_fault_is_retried_for_that_seat_alone(client, model):
    model.script = in_turn(votes("accept", Answer("Down.", status=503, headers=AT_ONCE), "accept"), votes("accept"))
    assert (outcome(ask(client)), len(model.calls)) == (("accept", "panel"), 4)


def test_no_retry_is_made_before_the_provider_allows_it(client, model, set_policy):
    set_policy("[panel]\nseat_seconds = 1.5")
    model.script = votes(Answer("Slow down.", status=429, headers={"retry-after": "30"}))
    gate = ask(client)
    assert (outcome(gate), len(model.calls)) == (("escalated", "timeout"), 2)
    assert "Slow down." in gate["escalation"]["why"]


def test_a_silent_skeptic_is_marked_first_thing(client, model, set_policy):
    set_policy("[panel]\nseat_seconds = 1")
    model.script = votes("accept", Answer(ACCEPT, delay=60), "accept")
    gate = ask(client)
    assert outcome(gate) == ("escalated", "timeout")
    assert gate["escalation"]["why"].startswith("The panel was incomplete")
    skeptic = gate["rounds"][0]["ballots"][1]
    assert (skeptic["seat"], skeptic["choice"], skeptic["fault"]["kind"]) == ("skeptic", None, "timeout")


def test_two_rejections_stand_beside_a_failed_seat(client, model):
    model.script = votes("reject", Answer("No key.", status=401), "reject")
    assert outcome(ask(client)) == ("reject", "panel")


def test_a_fault_is_no_dispute_and_the_panel_can_be_run_again(client, model):
    model.script = votes("accept", Answer("No credit.", status=402), "accept")
    gate = ask(client)
    assert gate["escalation"]["can_rerun"]
    model.script = votes("accept", "reject", "accept")
    assert ask(client, run="another")["quorum"] == 2
    gate = client.wait(client.rerun(gate["id"]))
    assert (outcome(gate), [each["sitting"] for each in gate["rounds"]]) == (("accept", "panel"), [1, 2])


def test_a_fault_in_the_second_round_does_not_fall_back_on_the_first(client, model):
    amendment = {"changes": [], "proposal": OTHER_PLAN}
    model.script = votes("revise", then=["accept", "accept", Answer("No key.", status=401)], amendment=amendment)
    assert outcome(ask(client)) == ("escalated", "denied")
