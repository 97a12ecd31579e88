import pytest

from tests.panel.helpers import ask, calls_to, outcome
from tests.support.panel import ballot, votes


@pytest.mark.parametrize(("autonomy", "vote"), [("advisory", "accept"), ("advisory", "reject"), ("earned", "accept")])
def test_without_full_autonomy_a_verdict_is_a_recommendation(client, model, set_policy, autonomy, vote):
    set_policy(f'[kinds.plan]\nautonomy = "{autonomy}"')
    model.script = votes(vote)
    gate = ask(client, kind="plan")
    assert (outcome(gate), gate["verdict"], gate["escalation"]["recommended"]) == (
        ("escalated", "advisory"),
        None,
        vote,
    )
    assert ask(client, kind="plan")["id"] == gate["id"]
    assert client.search("sessions") == []


def test_a_looser_policy_is_not_obeyed_until_a_person_confirms_it(client, repo, set_policy):
    set_policy('[gates]\nautonomy = "advisory"')
    repo.write(".roundtable/policy.toml", '[gates]\nautonomy = "full"')
    assert outcome(ask(client)) == ("escalated", "advisory")


@pytest.mark.parametrize(
    ("first_two", "fields", "arbiter_calls"),
    [
        (("accept", "accept"), {}, 0),
        (("reject", "reject"), {"irreversible": True}, 0),
        (("accept", "accept"), {"irreversible": True}, 1),
        (("accept", ballot("accept", fixes=["Add a metric."])), {}, 1),
    ],
)
def test_thrifty_spares_the_arbiter_only_when_it_is_safe(client, model, set_policy, first_two, fields, arbiter_calls):
    set_policy('extends = "thrifty"')
    model.script = votes(*first_two, "accept")
    assert ask(client, **fields)["verdict"] == first_two[0]
    assert len(calls_to(model, "arbiter")) == arbiter_calls
