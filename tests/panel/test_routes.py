import pytest

from roundtable.base.errors import Conflict, InvalidInput
from tests.panel.helpers import ask, outcome
from tests.support.panel import SEATS, task_of, votes


def test_an_ordinary_gate_is_judged_by_three_seats_and_recorded(client, model):
    gate = ask(client)
    assert (outcome(gate), gate["margin"], gate["amended"]) == (("accept", "panel"), "3-0", False)
    assert sorted(map(task_of, model.calls)) == sorted(SEATS)
    assert gate["ungrounded"]
    assert gate["fingerprint"]
    assert (gate["cost"]["calls"], gate["cost"]["input_tokens"], gate["cost"]["usd"]) == (3, 3000, 0.009)


@pytest.mark.parametrize("fields", [{"kind": "business"}, {"route": "human"}, {"kind": "business", "route": "panel"}])
def test_what_is_reserved_reaches_a_person_and_no_model(client, model, fields):
    gate = ask(client, **fields)
    assert outcome(gate) == ("escalated", "reserved")
    with pytest.raises(Conflict, match="reserved"):
        client.rerun(gate["id"])
    assert not model.calls


def test_a_reserved_path_is_known_when_given_in_full(client, repo, set_policy):
    set_policy('[reserved]\npaths = ["billing/tax"]')
    gate = ask(client, kind="commit_message", paths=[str(repo.path / "billing")])
    assert outcome(gate) == ("escalated", "reserved")


def test_a_bypass_is_neither_precedent_nor_evidence(client, model):
    first, second = ask(client, kind="commit_message"), ask(client, kind="commit_message")
    assert outcome(first) == outcome(second) == ("accept", "bypass")
    assert not model.calls
    assert client.search("sessions") == ask(client)["dossier"] == []


def test_a_text_past_its_kinds_limit_goes_to_the_panel(client):
    assert outcome(ask(client, kind="commit_message", proposal="word " * 500)) == ("accept", "panel")


def test_an_unknown_kind_is_refused(client):
    with pytest.raises(InvalidInput, match="Unknown gate kind"):
        ask(client, kind="trivial")


@pytest.mark.parametrize("fields", [{"irreversible": True}, {"kind": "merge"}])
def test_what_cannot_be_undone_needs_all_three(client, model, fields):
    model.script = votes("accept", "reject", "accept")
    gate = ask(client, **fields)
    assert (gate["quorum"], gate["verdict"]) == (3, None)


def test_a_choice_names_the_option_that_won(client, model):
    model.script = votes("B", "A", "B")
    gate = ask(client, proposal=None, options=["Redis", "Cookies"], recommended="Redis")
    assert (gate["verdict"], gate["verdict_text"], gate["recommended"]) == ("B", "Cookies", "A")
