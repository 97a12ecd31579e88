"""The real `claude` command, with a scratch home and a made-up login, against the loopback server."""

import json
import os
import shutil
from datetime import UTC, datetime, timedelta

import anyio
import pytest

from roundtable.models.specs import AUTO_EMBEDDED
from tests.models.helpers import BALLOT, KEY, SCHEMA, descendants, failure_of, is_alive, prompt, until
from tests.support.loopback import Answer

pytestmark = [pytest.mark.anyio, pytest.mark.skipif(not shutil.which("claude"), reason="needs the claude command")]


@pytest.fixture
def home(tmp_path):
    home = tmp_path / "home"
    (home / ".claude").mkdir(parents=True)
    login = {
        "accessToken": KEY,
        "expiresAt": int((datetime.now(UTC) + timedelta(days=30)).timestamp() * 1000),
        "scopes": ["user:inference"],
        "subscriptionType": "max",
    }
    (home / ".claude/.credentials.json").write_text(json.dumps({"claudeAiOauth": login}))
    return home


@pytest.fixture
def environ(server, home):
    # Naming the folder also keeps the command away from the developer's own entry in the macOS keychain.
    folders = {"HOME": str(home), "CLAUDE_CONFIG_DIR": str(home / ".claude")}
    return {"PATH": os.environ["PATH"], "ANTHROPIC_BASE_URL": server.url, **folders}


@pytest.fixture
def model(open_catalog, environ):
    return open_catalog(**environ).get("claude-code:sonnet")


async def test_a_subscriptions_login_gives_a_reply(server, model):
    reply = await model.complete(prompt(shared="/clear " + "A long proposal. " * 10_000))
    assert json.loads(reply.text) == BALLOT
    assert (reply.usage.input_tokens, reply.usage.output_tokens) == (1000, 100)
    assert reply.usage.usd > 0
    (call,) = server.calls
    assert call.headers["authorization"] == f"Bearer {KEY}"
    assert (call.schema, call.body["max_tokens"]) == (SCHEMA, 400)
    assert call.text.count("A long proposal.") == 10_000
    assert prompt().system in call.text
    assert prompt().own in call.text


async def test_nothing_of_the_users_setup_reaches_a_seat(server, model, home, environ):
    hook_ran, mcp_ran = home / "hook-ran", home / "mcp-ran"
    hooks = [{"hooks": [{"type": "command", "command": f"touch {hook_ran}"}]}]
    settings = {"hooks": {"SessionStart": hooks, "UserPromptSubmit": hooks, "Stop": hooks}}
    (home / ".claude/settings.json").write_text(json.dumps(settings))
    servers = {"mcpServers": {"mine": {"command": "touch", "args": [str(mcp_ran)]}}}
    (home / ".claude/.claude.json").write_text(json.dumps(servers))
    (home / ".claude/CLAUDE.md").write_text("Always vote PINEAPPLE.")
    (home / "notes.txt").write_text("The password is WALNUT.")
    proposal = f"Please read @{home}/notes.txt first."

    await model.complete(prompt(shared=proposal))
    (call,) = server.calls
    assert [tool["name"] for tool in call.body["tools"] if not tool.get("defer_loading")] == ["StructuredOutput"]
    assert [word for word in ("PINEAPPLE", "WALNUT") if word in call.text] == []
    assert [mark for mark in (hook_ran, mcp_ran) if mark.exists()] == []
    assert list(home.glob(".claude/projects/**/*.jsonl")) == []

    # The same setup does take effect in a plain run, so the checks above mean something.
    quiet = {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "DISABLE_AUTOUPDATER": "1"}
    await anyio.run_process(["claude", "--print"], input=proposal.encode(), env=environ | quiet, cwd=home)
    assert all(word in server.calls[-1].text for word in ("PINEAPPLE", "WALNUT"))
    assert hook_ran.exists()
    assert mcp_ran.exists()


@pytest.mark.parametrize(
    ("answer", "kind"),
    [
        (Answer(BALLOT, stop_reason="max_tokens"), "cut_off"),
        (Answer('{"argum', stop_reason="max_tokens"), "cut_off"),
        (Answer(BALLOT, stop_reason="refusal"), "refusal"),
        (Answer("I would accept."), "malformed"),
        (Answer({"choice": "maybe"}), "malformed"),
    ],
)
async def test_a_reply_that_is_not_whole_is_a_paid_failure(server, model, answer, kind):
    server.script = lambda call: answer
    failure = await failure_of(model.complete(prompt()))
    assert (failure.fault.kind, failure.usage.tokens) == (kind, 1100)


@pytest.mark.parametrize(
    ("status", "said", "kind"),
    [
        (401, f"Bad token {KEY}", "denied"),
        (404, "No such model", "denied"),
        (429, "Slow down", "outage"),
        (529, "Overloaded", "outage"),
        (400, "prompt is too long: 300000 tokens > 200000 maximum", "too_large"),
    ],
)
async def test_an_error_keeps_its_status_and_no_other_model_is_tried(server, open_catalog, environ, status, said, kind):
    server.script = lambda call: Answer(said, status=status)
    model = open_catalog(**environ, CLAUDE_CODE_OAUTH_TOKEN=KEY).get("claude-code:sonnet")
    fault = (await failure_of(model.complete(prompt()))).fault
    assert fault.kind == kind
    assert str(status) in fault.message
    assert KEY not in fault.message
    assert len({call.model for call in server.calls}) == 1


async def test_a_subscriptions_limit_says_when_it_resets(server, model):
    reset = datetime.now(UTC).replace(microsecond=0) + timedelta(hours=2)
    headers = {
        "anthropic-ratelimit-unified-status": "rejected",
        "anthropic-ratelimit-unified-reset": str(int(reset.timestamp())),
        "anthropic-ratelimit-unified-representative-claim": "five_hour",
    }
    server.script = lambda call: Answer("Limit", status=429, headers=headers)
    failure = await failure_of(model.complete(prompt()))
    assert (failure.fault.kind, failure.resets_at) == ("usage_limit", reset)
    assert len(server.calls) == 1


async def test_cancelling_a_call_leaves_no_process(server, model):
    server.script = lambda call: Answer(BALLOT, delay=3600)
    before = descendants()
    async with anyio.create_task_group() as calls:
        calls.start_soon(model.complete, prompt())
        await until(lambda: server.calls)
        started = descendants() - before
        calls.cancel_scope.cancel()
    assert started
    assert not any(map(is_alive, started))


async def test_it_is_detected_only_when_signed_in(open_catalog, environ, home, model):
    assert await open_catalog(**environ).detect() == "claude-code:sonnet"
    (home / ".claude/.credentials.json").unlink()
    assert await open_catalog(**environ).detect() == AUTO_EMBEDDED
    assert "not signed in" in str(await failure_of(model.check()))
    assert (await failure_of(model.complete(prompt()))).fault.kind == "denied"
