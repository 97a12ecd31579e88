from datetime import date, timedelta

from tests.panel.helpers import ask
from tests.support.panel import votes


def test_decisions_are_listed_latest_first_and_filtered(client, model):
    accepted = ask(client, kind="plan", run="r1", topics=["infrastructure"])
    model.script = votes("reject")
    rejected = ask(client, question="Should we adopt an ORM?", proposal="Add one.", run="r1")
    bypassed = ask(client, question="Is this message fine?", proposal="Fix a typo", kind="commit_message")
    ruled = client.rule("Invoices are numbered by year.", reason="The auditors want that.")
    ask(client, kind="business")
    first_day, last_day = (date.fromisoformat(gate["decided_at"][:10]) for gate in (accepted, ruled))
    everything = [ruled, bypassed, rejected, accepted]

    for filters, expected in [
        ({}, everything),
        ({"limit": 1}, [ruled]),
        ({"topic": "session"}, [accepted]),
        ({"topic": "infrastructure"}, [accepted]),
        ({"topic": "weather"}, []),
        ({"kind": "Commit-Message"}, [bypassed]),
        ({"verdict": "REJECT"}, [rejected]),
        ({"by": "human"}, [ruled]),
        ({"run": "r1"}, [rejected, accepted]),
        ({"run": "r1", "verdict": "accept"}, [accepted]),
        ({"since": first_day, "until": last_day}, everything),
        ({"since": last_day + timedelta(days=1)}, []),
        ({"until": first_day - timedelta(days=1)}, []),
    ]:
        assert [gate["id"] for gate in client.decisions(**filters)] == [gate["id"] for gate in expected], filters


def test_an_overturned_decision_is_listed_as_it_now_stands(client):
    gate = client.overturn(ask(client)["id"], reason="Redis lost data.")
    assert client.decisions(verdict="accept") == []
    assert [each["id"] for each in client.decisions(verdict="reject", by="human")] == [gate["id"]]
