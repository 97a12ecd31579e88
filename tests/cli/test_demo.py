from tests.support.loopback import Answer
from tests.support.panel import ballot, votes


def test_the_demo_holds_a_fresh_sitting_each_time_on_the_example_records(cli, client, model):
    model.script = votes(ballot("reject", "The record keeps jobs in the database.", evidence=["P1"]))
    for sittings in (1, 2):
        shown = cli("demo", "--project", "demo-twice")
        assert (shown.status, len(model.calls)) == (0, 3 * sittings)
        assert shown.out.startswith("Rejected by the panel, 3-0")
        assert "background jobs in PostgreSQL" in model.calls[-1].text
    assert client.memory() == []


def test_a_demo_whose_model_fails_says_why_and_fails(cli, model):
    model.script = votes(Answer("invalid x-api-key", status=401))
    shown = cli("demo", "--project", "demo-broken")
    assert (shown.status, "invalid x-api-key" in shown.out) == (1, True)
