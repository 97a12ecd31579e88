from contextlib import asynccontextmanager
from dataclasses import dataclass

import anyio

from roundtable.api.requests import Ask
from roundtable.base.home import Home
from roundtable.daemon.wiring import open_rooms
from roundtable.service import asking, reading
from roundtable.service.context import Context
from tests.support.panel import round_of, task_of, votes

QUESTION = "How should we store sessions?"
PLAN = "Keep user sessions in a Redis cluster with a one-day expiry."
REWORDED = "Use clustered Redis for the sessions of users, with expiry after a day."
REWORDED_AGAIN = "Sessions of users go to Redis, as a cluster; the expiry is one day."
OTHER_PLAN = "Sign a cookie, so that the server holds nothing."


def ask(client, **fields):
    return client.ask(fields.pop("question", QUESTION), **{"proposal": PLAN} | fields)


def escalated(client, model, **fields):
    """A gate that the panel left to a person. All seats accept afterwards."""
    model.script = votes("escalate")
    gate = ask(client, **fields)
    assert gate["state"] == "escalated"
    model.script = votes("accept")
    return gate


def outcome(gate):
    if gate["state"] == "escalated":
        return "escalated", gate["escalation"]["reason"]
    return (gate["verdict"], gate["decided_by"]) if gate["state"] == "decided" else gate["state"]


def calls_to(model, task, number=None):
    return [call for call in model.calls if task_of(call) == task and number in (None, round_of(call))]


@dataclass
class Service:
    """The daemon's rooms in this process, where a test can stop a race at the moment that matters."""

    context: Context
    repo: object

    async def open(self, question=QUESTION, **fields):
        request = Ask(checkout=str(self.repo.path), question=question, **{"proposal": PLAN} | fields)
        return await asking.ask(self.context, request)

    async def wait(self, gate):
        return (await reading.show(self.context, gate.id, wait=20, until="panel")).model_dump()

    async def ask(self, question=QUESTION, **fields):
        return await self.wait(await self.open(question, **fields))

    async def until(self, gate, condition):
        with anyio.fail_after(20):
            while not condition(gate):
                gate = await reading.show(self.context, gate.id, wait=1, after=gate.sequence)
        return gate


@asynccontextmanager
async def serving(repo, model, **settings):
    home = Home(repo.path.parent / "home")
    home.path.mkdir(exist_ok=True)
    environ = {"ANTHROPIC_BASE_URL": model.url, "ANTHROPIC_API_KEY": "not-a-real-key"} | settings
    async with open_rooms(home, "http://unused.invalid", environ) as rooms:
        yield Service(Context.of_token(rooms, home.owner_token.read_text().strip()), repo)
