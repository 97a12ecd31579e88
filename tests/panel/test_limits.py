"""What a model can take: so much text, so many calls at once, so much use in a period."""

import pytest
from structlog.testing import capture_logs

from roundtable.api.requests import ConfirmPolicy, Revise
from roundtable.models import failures
from roundtable.service import acting, configuring
from tests.panel.helpers import outcome, serving
from tests.support.loopback import Answer
from tests.support.panel import SEATS, ballot, in_turn, task_of, votes

pytestmark = pytest.mark.anyio

SMALL_MODEL = "anthropic:claude-haiku-4-5"
TOO_LONG = "word " * 140_000


def usage_limit(seconds):
    return Answer("Usage limit reached.", status=429, headers={"retry-after": str(seconds)})


async def test_a_proposal_too_large_for_one_seat_is_shown_to_none(repo, model):
    models = f"anthropic:claude-sonnet-5-6,anthropic:claude-sonnet-5-6,{SMALL_MODEL}"
    async with serving(repo, model, ROUNDTABLE_MODEL=models) as service:
        gate = await service.ask(proposal=TOO_LONG)
    assert (outcome(gate), model.calls) == (("escalated", "too_large"), [])
    assert SMALL_MODEL in gate["escalation"]["why"]


async def test_a_revision_too_large_for_the_model_is_not_judged_in_excerpt(repo, model):
    model.script = votes("revise", then=["accept"])
    async with serving(repo, model, ROUNDTABLE_MODEL=SMALL_MODEL) as service:
        gate = await service.ask(kind="code")
        gate = await service.wait(await acting.revise(service.context, gate["id"], Revise(proposal=TOO_LONG)))
    assert (outcome(gate), len(model.calls)) == (("escalated", "too_large"), 3)


async def test_each_seat_may_have_its_own_model(repo, model):
    async with serving(repo, model, ROUNDTABLE_MODEL=",".join(f"anthropic:{seat}" for seat in SEATS)) as service:
        gate = await service.ask()
    assert [call.model for call in model.calls] == [task_of(call) for call in model.calls]
    assert (gate["verdict"], gate["cost"]["usd"]) == ("accept", None)


async def test_calls_queue_under_the_cap_and_a_deadline_starts_only_with_the_call(repo, model):
    repo.write(".roundtable/policy.toml", "[panel]\nseat_seconds = 1.5")
    async with serving(repo, model, ROUNDTABLE_MAX_CALLS="1") as service:
        await configuring.confirm_policy(service.context, ConfirmPolicy(checkout=str(repo.path)))
        await service.ask()
        # The last of the sixteen first calls waits for longer than its deadline.
        model.script, model.most_in_flight = votes(Answer(ballot("accept"), delay=0.12)), 0
        gates = [await service.open(run=f"run {number}") for number in range(8)]
        assert [outcome(await service.wait(gate)) for gate in gates] == [("accept", "panel")] * 8
    assert model.most_in_flight == 1


async def test_a_usage_limit_pauses_all_sittings_with_one_notice_and_outlasts_a_restart(repo, model):
    model.script = votes(usage_limit(3600))

    def is_paused(gate):
        return gate.paused_until is not None

    with capture_logs() as logs:
        async with serving(repo, model) as service:
            first = await service.until(await service.open(), is_paused)
            second = await service.until(await service.open(run="second"), is_paused)
    assert [line["event"] for line in logs].count("sittings_paused") == 1
    assert (first.state, second.state, second.cost.calls) == ("deliberating", "deliberating", 0)

    model.calls.clear()
    async with serving(repo, model) as service:
        await service.until(await service.open(run="third"), is_paused)
    assert not model.calls


async def test_a_paused_sitting_goes_on_when_the_limit_resets(repo, model, monkeypatch):
    monkeypatch.setattr(failures, "_LONGEST_PASSING_WAIT_SECONDS", 0)
    model.script = in_turn(votes("accept", usage_limit(1), "accept"), votes("accept"))
    async with serving(repo, model) as service:
        gate = await service.until(await service.open(), lambda gate: gate.paused_until)
        gate = await service.wait(gate)
    assert (outcome(gate), gate["paused_until"], len(model.calls)) == (("accept", "panel"), None, 4)


async def test_a_limit_that_resets_too_far_off_goes_to_a_person(repo, model):
    model.script = votes(usage_limit(30 * 86_400))
    async with serving(repo, model) as service:
        assert outcome(await service.ask()) == ("escalated", "usage_limit")
