"""What an earlier release stored opens whole. A fixture is never written again once its format is released."""

from pathlib import Path

FIXTURES = Path(__file__).parents[1] / "fixtures"


def test_a_home_of_format_1_opens_whole(new_daemon):
    daemon = new_daemon()
    assert daemon.run("restore", FIXTURES / "format-1.jsonl").status == 0
    client = daemon.client(project="toolshed")

    decisions = client.decisions()
    assert sorted(gate["verdict"] for gate in decisions) == ["accept"] * 3 + ["reject"] * 5
    assert sum(entry["kind"] == "record" for entry in client.memory()) == 5
    first = client.show("g-jmshn7z6")
    assert (first["margin"], [ballot["seat"] for ballot in first["dissent"]]) == ("2-1", ["advocate"])
    assert any("We remove Celery and Redis." in passage["text"] for passage in first["dossier"])

    assert client.show("g-j5w5y6an")["overturned"][0]["choice"] == "reject"
    assert "There is no key for staging." in client.brief()["text"]
    assert daemon.run("project", "list", "--json").json[0]["group"] == "lending"

    [waiting] = client.inbox()
    assert client.answer(waiting["id"], "reject", reason="Not this year.")["state"] == "decided"
