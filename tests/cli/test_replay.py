import pytest

from tests.support.panel import votes


@pytest.fixture
def transcript(cli, client, model):
    model.script = votes("accept", "reject", "accept")
    return cli("show", client.ask("Add a footer?")["id"], "--transcript", "--json").out


def test_a_transcript_replays_without_a_model_and_stores_nothing(cli, client, repo, model, transcript):
    replayed = cli("replay", repo.write("t.json", transcript.replace("\n", "\r\n").encode("utf-16")))
    assert (replayed.status, replayed.out.endswith("The replay matches.\n")) == (0, True)
    assert replayed.out.startswith("Accepted by the panel, 2-1")
    assert (len(model.calls), len(client.decisions())) == (3, 1)


def test_a_verdict_that_its_ballots_do_not_give_fails_the_replay(cli, transcript):
    replayed = cli("replay", "-", stdin=transcript.replace('"choice": "accept"', '"choice": "reject"', 1))
    assert (replayed.status, "the rules give `decided` (reject" in replayed.out) == (1, True)
    assert "Accepted" not in replayed.out
