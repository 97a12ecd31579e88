"""`kill -9` at each step of a sitting."""

from collections import Counter

from roundtable.client import Request
from tests.support.daemon import eventually
from tests.support.panel import Held, round_of, task_of, votes

AMENDMENT = {"changes": ["Smaller."], "proposal": "A smaller plan."}
WHOLE_SITTING = [
    ("advocate", 1),
    ("skeptic", 1),
    ("arbiter", 1),
    ("amender", 1),
    ("advocate", 2),
    ("skeptic", 2),
    ("arbiter", 2),
]


def step_of(call):
    return task_of(call), 1 if task_of(call) == "amender" else round_of(call)


def test_a_kill_at_any_step_loses_no_gate_and_repeats_only_the_call_that_was_cut_off(new_daemon, model):
    """One gate is held at each step, so that one kill covers them all."""
    daemon = new_daemon().start()
    plain = votes("accept", "reject", "revise", then=["accept"], amendment=AMENDMENT)
    held = {step: Held(None) for step in WHOLE_SITTING}

    def question(step):
        return f"Build part {step[0]}{step[1]}?"

    async def script(call):
        if question(step_of(call)) in call.text:
            await held[step_of(call)].when_released()
        return await plain(call)

    def stored_ballots(gate):
        return sum(len(round_["ballots"]) for round_ in daemon.client().show(gate["id"])["rounds"])

    model.script = script
    gates = {step: daemon.client(project=question(step)).open(question(step), proposal="A plan.") for step in held}
    for step, ballots in zip(WHOLE_SITTING, (1, 1, 2, 3, 4, 4, 5), strict=True):
        held[step].await_call()
        eventually(lambda: stored_ballots(gates[step]) == ballots)  # noqa: B023
    daemon.kill()
    for each in held.values():
        each.release()

    client = daemon.start().client()
    for step, gate in gates.items():
        ended = client.wait(gate)
        assert (ended["verdict"], ended["proposal"], ended["cost"]["calls"]) == ("accept", "A smaller plan.", 8)
        assert Counter(step_of(call) for call in model.calls if question(step) in call.text) == Counter(
            [*WHOLE_SITTING, step]
        )


def test_all_that_was_acknowledged_outlives_a_kill_and_the_loss_of_the_index(new_daemon, model):
    daemon = new_daemon().start()
    client, url = daemon.client(project="p"), daemon.address["url"]
    waiting, answered = (client.open(f"Hire {whom}?", kind="business") for whom in ("Ann", "Bob"))
    client.answer(answered["id"], "reject", reason="No budget.")
    model.script = votes("revise")
    to_revise = client.ask("Merge it?", proposal="A diff.", kind="code")
    model.script = votes("accept")
    just_opened = client.open("Add a footer?", key="footer")
    daemon.kill()
    daemon.home.index.write_bytes(b"not a database" * 1000)

    assert daemon.start().address["url"] == url
    assert client.open("Add a footer?", key="footer")["id"] == just_opened["id"]
    assert client.wait(just_opened)["verdict"] == "accept"
    assert [gate["id"] for gate in client.inbox()] == [waiting["id"]]
    assert [entry["id"] for entry in client.search("Bob")] == [answered["id"]]
    assert client.wait(client.revise(to_revise["id"], proposal="A better diff."))["verdict"] == "accept"


def test_a_restart_gives_a_seat_no_fresh_attempts(new_daemon, model, repo):
    daemon = new_daemon().start()
    client = daemon.client(repo.path)
    repo.write(".roundtable/policy.toml", "[panel]\nattempts = 2\n")
    client.send(Request("POST", "/v1/policy/confirm", body=client.where))
    model.script = votes("accept", "accept", Held("accept"))
    gate = client.open("Add a footer?")

    def arbiters_calls():
        return [task_of(call) for call in model.calls].count("arbiter")

    for attempt in (1, 2):
        eventually(lambda: arbiters_calls() == attempt)  # noqa: B023
        daemon.kill()
        daemon.start()
    ended = client.wait(gate)
    assert (ended["state"], ended["verdict"], ended["escalation"]["fault"]) == ("escalated", None, True)
    assert (arbiters_calls(), len(model.calls)) == (2, 4)
