from tests.panel.helpers import OTHER_PLAN, QUESTION, ask, escalated
from tests.support.panel import ballot, votes


def test_a_brief_gives_the_cause_each_sides_best_point_and_a_recommendation(client, model):
    model.script = votes(
        ballot("accept", "It is quick. " + "And more. " * 200),
        ballot("reject", "Several worries.", objections=[("minor", "A poor name."), ("blocking", "No failover.")]),
        ballot("revise", "Add a replica first."),
    )
    ask(client)
    [gate] = client.inbox()
    brief = gate["escalation"]
    assert (gate["question"], brief["fault"], brief["recommended"]) == (QUESTION, False, "revise")
    assert "could not agree" in brief["why"]
    advocate, skeptic, arbiter = (each["point"] for each in brief["points"])
    assert (advocate[:12], skeptic, arbiter) == ("It is quick.", "No failover.", "Add a replica first.")
    assert len(advocate) < 400


def test_what_the_panel_refers_to_a_person_is_not_recommended_on_one_vote(client, model):
    model.script = votes("accept", "escalate", "escalate")
    brief = ask(client)["escalation"]
    assert (brief["reason"], brief["recommended"]) == ("referred", None)


def test_the_inbox_holds_this_projects_waiting_gates_oldest_first(client, model, daemon, repo):
    first, second = escalated(client, model), ask(client, proposal=OTHER_PLAN, kind="business")
    elsewhere = ask(daemon.client(repo.path, f"{repo.path.parent.name}-other"), kind="business")
    assert [gate["id"] for gate in client.inbox()] == [first["id"], second["id"]]
    assert elsewhere["id"] in [gate["id"] for gate in client.inbox(all_projects=True)]


def test_a_wait_that_lapses_leaves_the_gate_open_and_answerable(client, model, daemon, repo):
    gate = client.wait(escalated(client, model), for_person=True, timeout=0.05)
    assert (gate["state"], client.decisions()) == ("escalated", [])
    newcomer = daemon.client(repo.path)
    assert newcomer.answer(newcomer.inbox()[0]["id"], "accept", reason="Fine.")["state"] == "decided"
    assert client.wait(gate, for_person=True)["verdict"] == "accept"
