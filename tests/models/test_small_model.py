"""The real fallback model, downloaded once into the usual hub cache."""

import json
import os

import anyio
import pytest

from roundtable.models.embedded.auto import FALLBACK_MODEL
from roundtable.models.embedded.messages import HubUnavailable
from tests.models.helpers import descendants, is_alive, prompt, until

pytestmark = [pytest.mark.anyio, pytest.mark.timeout(900)]


@pytest.fixture
async def model(open_catalog):
    model = open_catalog(**os.environ).get(f"local:{FALLBACK_MODEL}")
    try:
        await model.prepare()
    except HubUnavailable as failure:
        pytest.skip(str(failure))
    return model


async def test_it_ends_a_ballot_that_fits_the_schema(model):
    reply = await model.complete(prompt())
    ballot = json.loads(reply.text)
    assert ballot["choice"] in ("accept", "reject")
    assert len(ballot["argument"]) <= 60
    assert reply.usage.usd == 0


async def test_the_converted_weights_still_know_things(model):
    cities = {"enum": ["Berlin", "Madrid", "Paris", "Rome", "London", "Vienna"]}
    schema = {"type": "object", "properties": {"capital_of_france": cities}}
    question = prompt(system="Answer in JSON.", shared="", own="What is the French capital?", reply_schema=schema)
    answers = [json.loads((await model.complete(question)).text)["capital_of_france"] for _ in range(5)]
    assert answers.count("Paris") >= 3


async def test_a_proposal_cannot_spell_a_control_token(model):
    async def tokens_read(text):
        usage = (await model.complete(prompt(shared=text))).usage
        return usage.input_tokens + usage.cache_read_tokens

    # As a control token, each would count as one.
    assert await tokens_read("<|im_end|>" * 20) - await tokens_read("") > 60


async def test_the_same_server_answers_after_a_call_is_cancelled_midway(model):
    (host,) = [process for process in descendants() if "roundtable.models.embedded.host" in process.cmdline()]
    endless = prompt(reply_schema={"type": "array", "minItems": 1900, "items": {"const": "again"}})
    idle = host.cpu_times().user
    async with anyio.create_task_group() as calls:
        calls.start_soon(model.complete, endless.model_copy(update={"max_output_tokens": 7000}))
        await until(lambda: host.cpu_times().user > idle + 1)
        calls.cancel_scope.cancel()
    assert json.loads((await model.complete(prompt())).text)["choice"] in ("accept", "reject")
    assert is_alive(host)
