from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.panel.helpers import PLAN, QUESTION, ask, calls_to, outcome
from tests.support.loopback import Answer
from tests.support.panel import Held, ballot, votes

SPENT = ("escalated", "budget")
# Each call takes 16,000 tokens and $0.128, a little less than is set aside for it.
COSTLY = Answer(ballot("accept"), input_tokens=4000, output_tokens=12_000)
ROOM_FOR_ONE_GATE = {"usd": 0.5, "tokens": 60_000}


@pytest.mark.parametrize("key", ["gate_usd", "gate_tokens", "run_usd", "run_tokens", "day_usd", "day_tokens"])
def test_a_budget_of_nothing_allows_no_call_and_is_named(client, model, set_policy, key):
    set_policy(f"[budget]\n{key} = 0")
    gate = ask(client, run="r1")
    assert (outcome(gate), model.calls) == (SPENT, [])
    assert key in gate["escalation"]["why"]


def test_a_budget_that_runs_out_before_the_arbiter_approves_nothing_until_it_is_raised(client, model, set_policy):
    set_policy("[budget]\ngate_tokens = 45_000")
    model.script = votes(COSTLY)
    gate = ask(client)
    assert (outcome(gate), len(model.calls)) == (SPENT, 2)
    set_policy("[budget]\ngate_tokens = inf")
    assert outcome(client.wait(client.rerun(gate["id"]))) == ("accept", "panel")


def test_failed_calls_are_charged_too(client, model, set_policy):
    set_policy("[budget]\ngate_tokens = 60_000")
    model.script = votes("accept", "accept", Answer("{", stop_reason="max_tokens", output_tokens=25_000))
    assert (outcome(ask(client)), len(calls_to(model, "arbiter"))) == (SPENT, 2)


@pytest.mark.parametrize("unit", ["usd", "tokens"])
@pytest.mark.parametrize(("period", "another_run"), [("run", ("accept", "panel")), ("day", SPENT)])
def test_gates_share_the_budget_of_their_run_and_their_day(client, model, set_policy, unit, period, another_run):
    set_policy(f"[budget]\n{period}_{unit} = {ROOM_FOR_ONE_GATE[unit]}")
    model.script = votes(COSTLY)
    assert outcome(ask(client, run="r1")) == ("accept", "panel")
    assert outcome(ask(client, run="r1", kind="plan")) == SPENT
    assert outcome(ask(client, run="r2")) == another_run


@pytest.mark.parametrize("period", ["run", "day"])
def test_gates_that_sit_at_once_do_not_overspend(client, model, set_policy, period):
    set_policy(f"[budget]\n{period}_tokens = 100_000")
    model.script = votes(COSTLY)
    with ThreadPoolExecutor(10) as pool:
        gates = list(pool.map(lambda number: ask(client, run="r1", paths=[f"{number}.py"]), range(10)))
    assert 0 < len(model.calls) * 16_000 <= 100_000
    assert {outcome(gate) for gate in gates} <= {SPENT, ("accept", "panel")}


def test_a_kill_forgets_no_spend_and_asks_no_stored_ballot_again(new_daemon, repo, model):
    repo.write(".roundtable/policy.toml", "[budget]\nday_tokens = 80_000")
    daemon, held = new_daemon().start(), Held(COSTLY)
    client = daemon.client(repo.path)
    model.script = votes(COSTLY, COSTLY, held)
    gate = client.open(QUESTION, proposal=PLAN)
    held.await_call()
    daemon.kill()
    model.script = votes(COSTLY)
    daemon.start()
    assert (outcome(client.wait(gate)), len(model.calls)) == (("accept", "panel"), 4)
    assert (outcome(ask(client, kind="plan")), len(model.calls)) == (SPENT, 4)
