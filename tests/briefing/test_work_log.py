from concurrent.futures import ThreadPoolExecutor

import pytest

from roundtable.base.errors import Conflict, InvalidInput, NotFound
from roundtable.client import Request


def ids(ran):
    return [entry["id"] for entry in ran.json]


def test_entries_are_listed_as_summaries_and_fetched_whole(cli, repo):
    repo.write("src/billing/tax.py", "")
    text = "Rounded tax for each line.\nTotals were a cent off."
    first = cli("log", "decision", text, "--tag", "Billing", "--file", "src/billing/tax.py", "--json").json
    second = cli("log", "NEXT_STEP", "-", "--summary", "Backfill", "--json", stdin="Recompute old invoices.").json
    assert (first["summary"], first["tags"], first["files"]) == (text[:26], ["billing"], ["src/billing/tax.py"])

    listed = cli("log", "list", "--json")
    assert ids(listed) == [second["id"], first["id"]]
    assert "text" not in listed.json[0]
    assert cli("log", "show", first["id"], second["id"], "--json").json == [first, second]
    assert "Totals were a cent off." in cli("log", "show", first["id"]).out
    assert ids(cli("log", "list", "--type", "next", "--json")) == [second["id"]]
    assert ids(cli("log", "list", "--tag", "BILLING", "--since", first["at"][:10], "--json")) == [first["id"]]
    assert ids(cli("log", "list", "--until", "2020-01-01", "--json")) == []
    assert cli("log", "musing", "Hm.").status == 2


def test_only_blockers_and_next_steps_close(cli, client):
    blocker, output = client.log("blocker", "No staging key."), client.log("output", "Wrote the importer.")
    assert ids(cli("log", "list", "--open", "--json")) == [blocker["id"]]
    closed = cli("log", "close", blocker["id"], "--reason", "Got one.", "--json").json
    assert (closed["open"], closed["closed_because"]) == (False, "Got one.")
    assert cli("log", "close", blocker["id"], "--reason", "Again.", "--json").json == closed
    assert ids(cli("log", "list", "--open", "--json")) == []
    assert "Only a blocker or a next step" in cli("log", "close", output["id"]).err


def test_a_logged_decision_is_found_and_is_only_an_agents_note(client):
    logged = client.log("decision", "The team approved storing sessions in Redis.")
    [found] = client.search("redis sessions")
    assert (found["id"], found["kind"], found["authority"]) == (logged["id"], "log", "note")
    assert client.decisions() == []
    assert client.why("redis sessions")["standing"] is None

    gate = client.ask("Where do sessions go?", proposal="Store sessions in Redis.")
    [passage] = gate["dossier"]
    assert (gate["decided_by"], passage["authority"]) == ("panel", "note")
    assert "not a verdict" in passage["text"]


def test_a_key_stores_one_entry(client):
    assert client.log("output", "Built it.", key="k") == client.log("output", "Built it.", key="k")
    with pytest.raises(Conflict, match="different entry"):
        client.log("output", "Built another.", key="k")
    with pytest.raises(InvalidInput, match="text: must not be empty"):
        client.log("output", " ")


def test_secrets_and_forgotten_entries_leave_no_trace(daemon, client):
    secret = "hunter" + "2abcdef0123456789"
    entry = client.log("blocker", f"Ran export API_TOKEN={secret} on the platypus host.", tags=["platypustag"])
    assert secret.encode() not in daemon.stored_bytes()
    client.ask("Is the host ready?", proposal="Use the host with that token.")
    client.send(Request("POST", f"/v1/forget/{entry['id']}"))
    assert b"platypus" not in daemon.stored_bytes()
    with pytest.raises(NotFound):
        client.send(Request("GET", f"/v1/log/{entry['id']}"))


def test_writers_lose_nothing_beside_readers(daemon):
    client = daemon.client(project="busy-log")
    client.where["checkout"] = None

    def work(worker):
        for number in range(200):
            client.log("output", f"Widget {worker}-{number}.") if worker < 8 else client.search("widget")

    with ThreadPoolExecutor(10) as pool:
        list(pool.map(work, range(10)))
    assert len(client.send(Request("GET", "/v1/log", client.where | {"limit": 2000}))) == 1600
