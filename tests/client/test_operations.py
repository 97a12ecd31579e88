import anyio
import pytest

from roundtable.base.errors import Conflict, Forbidden, InvalidInput, NotFound, TooLarge, Unauthorized
from roundtable.client import AsyncClient, Outcome
from tests.support.panel import Held, votes


def test_ask_returns_when_the_panel_is_done_and_reports_each_step_on_the_way(client, model):
    model.script = votes("accept", "accept", arbiter := Held("reject"))
    heard = []

    def on_event(gate):
        heard.append(gate["hearing"])
        if gate["hearing"] == ["arbiter"]:
            arbiter.release()

    gate = client.wait(client.open("Add a footer?"), on_event=on_event)
    assert (gate["margin"], heard[-2:]) == ("2-1", [["arbiter"], []])


def test_a_lapsed_wait_returns_the_gate_still_open(client):
    gate = client.ask("Hire someone?", kind="business")
    assert client.wait(gate["id"], for_person=True, timeout=0.05) == gate
    assert Outcome.of(gate) is Outcome.WAITING


@pytest.mark.anyio
async def test_the_async_client_waits_without_holding_up_other_tasks(daemon, repo):
    client, answers = daemon.client(repo.path, kind=AsyncClient), []

    async def ask():
        answers.append(await client.ask("Which colour?", options=["Red", "Blue"], route="human", for_person=True))

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(ask)
        while not (inbox := await client.inbox()):  # noqa: ASYNC110 - the other task is opening the gate
            await anyio.sleep(0.01)
        await client.answer(inbox[0]["id"], "blue", reason="It is calmer.")
    assert [(gate["verdict"], gate["verdict_text"]) for gate in answers] == [("B", "Blue")]
    with pytest.raises(NotFound):
        await client.show("g-nothing")


def test_the_daemons_problems_are_raised_as_their_own_errors(daemon, client):
    gate = client.open("Hire someone?", kind="business")
    for error, attempt in {
        Unauthorized: lambda: daemon.client(token="rt_wrong").open("Go on?", proposal="x" * 5_000_000),
        Forbidden: lambda: daemon.client(token=daemon.agent_token()).answer(gate["id"], "accept", reason="Mine."),
        Conflict: lambda: client.revise(gate["id"], proposal="Another."),
        TooLarge: lambda: client.open("Go on?", proposal="x" * 20_000_000),
    }.items():
        with pytest.raises(error):
            attempt()


@pytest.mark.parametrize("gate_id", ["", " ", "../tokens", "g-1?wait=9", "g-1\r\nHost: x"])
def test_an_id_is_never_read_as_part_of_the_request(client, gate_id):
    with pytest.raises(NotFound, match="no gate"):
        client.show(gate_id)


@pytest.mark.parametrize(("fields", "cause"), [({"options": "yes"}, "list"), ({"proposal": "caf\udce9"}, "not UTF-8")])
def test_input_that_would_be_misread_is_refused(client, fields, cause):
    with pytest.raises(InvalidInput, match=cause):
        client.open("Go on?", **fields)
