import json

from tests.panel.helpers import ask, outcome
from tests.support.loopback import Answer
from tests.support.panel import ballot, votes


def test_citations_that_the_dossier_does_not_hold_are_struck_and_counted(client, model):
    client.rule("Sessions expire within a day.", reason="The auditors want that.")
    model.script = votes(ballot("accept", evidence=["P1", "[p1]", "P7", "ADR-12 says so"]))
    gate = ask(client)
    assert [(each["evidence"], each["struck"]) for each in gate["rounds"][0]["ballots"]] == [(["P1"], 2)] * 3
    assert (gate["cited"], gate["ungrounded"]) == (["P1"], False)


def test_fixes_amend_a_verdict_without_a_second_round(client, model):
    model.script = votes(ballot("accept", fixes=["Name the key."]), "accept", ballot("accept", fixes=["Add a metric."]))
    gate = ask(client)
    assert (gate["amended"], gate["fixes"], len(gate["rounds"])) == (True, ["Name the key.", "Add a metric."], 1)


def test_an_accept_with_a_blocking_objection_is_no_accept(client, model):
    model.script = votes(ballot("accept", objections=[("Blocking", "It loses data.")]))
    gate = ask(client)
    assert outcome(gate) == ("escalated", "split")
    assert {each["counts_as"] for each in gate["rounds"][0]["ballots"]} == {"revise"}


def test_an_objection_that_the_arbiter_ignores_stays_in_the_record(client, model):
    model.script = votes("accept", ballot("reject", "Too risky.", objections=[("major", "No failover.")]), "accept")
    [dissent] = client.show(ask(client)["id"])["dissent"]
    assert (dissent["seat"], dissent["objections"]) == ("skeptic", [{"severity": "major", "text": "No failover."}])
    later = ask(client, question="Should sessions be encrypted?", proposal="Yes.")
    assert "Too risky." in later["dossier"][0]["text"]


def test_votes_are_not_summed_over_rounds(client, model):
    model.script = votes("accept", "accept", "revise", then=["accept", "reject", "reject"])
    gate = ask(client, irreversible=True)
    assert (gate["verdict"], gate["margin"]) == ("reject", "2-1")


def test_a_ballot_in_a_code_fence_or_in_capitals_is_still_read(client, model):
    model.script = votes(Answer(f"```json\n{json.dumps(ballot('REJECT', confidence=80))}\n```"))
    gate = ask(client)
    assert (gate["verdict"], gate["rounds"][0]["ballots"][0]["confidence"]) == ("reject", 0.8)
