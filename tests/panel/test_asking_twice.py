from concurrent.futures import ThreadPoolExecutor

import pytest

from roundtable.base.errors import Conflict
from tests.panel.helpers import PLAN, QUESTION, ask, escalated
from tests.support.panel import Held, votes


@pytest.mark.parametrize("key", [None, "one key"])
def test_ten_identical_asks_at_once_share_one_sitting(client, model, key):
    held = Held("accept")
    model.script = votes(held)
    with ThreadPoolExecutor(10) as pool:
        gates = list(pool.map(lambda _: client.open(QUESTION, proposal=PLAN, key=key), range(10)))
    held.release()
    assert len({gate["id"] for gate in gates}) == 1
    assert client.wait(gates[0])["verdict"] == "accept"
    assert len(model.calls) == 3


def test_a_key_brings_back_its_gate_even_where_a_new_ask_would_not(client, repo):
    first = ask(client, key="k", irreversible=True)
    repo.commit()
    assert ask(client, key="k", irreversible=True)["id"] == first["id"]


def test_a_key_sent_with_another_body_is_a_conflict(client):
    first = ask(client, key="k")
    with pytest.raises(Conflict, match=first["id"]):
        ask(client, key="k", irreversible=True)


def test_a_key_that_joined_an_open_gate_keeps_to_it(client, model):
    first = escalated(client, model)
    assert ask(client, key="k")["id"] == first["id"]
    client.answer(first["id"], "accept", reason="Fine.", scope="once")
    assert ask(client, key="k")["id"] == first["id"]


def test_projects_share_neither_keys_nor_precedents(daemon, repo):
    one, other = (ask(daemon.client(repo.path, f"{repo.path.parent.name}-{name}"), key="k") for name in "ab")
    assert (one["decided_by"], other["decided_by"]) == ("panel", "panel")
    assert one["id"] != other["id"]
