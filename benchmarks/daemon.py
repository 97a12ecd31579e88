"""The daemon's own cost, against a model that takes half a second a call.

uv run python -m benchmarks.daemon [--records FOLDER] [--only NAME]
"""

import argparse
import json
import os
import random
import resource
import statistics
import subprocess
import sys
import time
from collections import Counter
from functools import partial
from pathlib import Path

import anthropic
import anyio
import psutil

from benchmarks.rig import EXAMPLE_RECORDS, rig
from roundtable.protocol.words import keywords

REPEATS = 30


def questions(records, count):
    """Distinct gates in the records' own words, so that each recalls a full dossier."""
    vocabulary = sorted(keywords(" ".join(file.read_text() for file in Path(records).glob("*.md"))))
    words = random.Random(1).choices
    return [
        {
            "question": f"Should change {number} touch {' '.join(words(vocabulary, k=6))}?",
            "proposal": " ".join(words(vocabulary, k=60)),
        }
        for number in range(count)
    ]


def seconds(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def one_gate(records, **settings):
    with rig(records, **settings) as ready:
        sdk = anthropic.Anthropic(base_url=ready.model_url, api_key="not-a-real-key")

        def two_bare_calls():
            for _ in range(2):
                sdk.messages.create(
                    model="claude-sonnet-5-6", max_tokens=1000, messages=[{"role": "user", "content": "Well?"}]
                )

        two_bare_calls()
        gates, bare, decided = [], [], []
        for asked in questions(records, REPEATS):
            gates.append(seconds(lambda: decided.append(ready.client.ask(**asked))))  # noqa: B023
            bare.append(seconds(two_bare_calls))
        assert all(gate["decided_by"] == "panel" and gate["cost"]["calls"] == 3 for gate in decided)
        gate, baseline = statistics.median(gates), statistics.median(bare)
        passages = statistics.median(len(each["dossier"]) for each in decided)
        return f"{gate / baseline:.3f} ({gate:.3f} s ÷ {baseline:.3f} s), with {passages:g} passages in the dossier"


def waking(records):
    async def measure(ready):
        gate = ready.client.open(f"Who decides {os.urandom(4).hex()}?", route="human")
        woken_at = []

        async def wait():
            woken = await ready.send("GET", f"/v1/gates/{gate['id']}?wait=30")
            woken_at.append(time.perf_counter())
            assert woken["state"] == "decided"

        async with anyio.create_task_group() as tasks:
            tasks.start_soon(wait)
            await anyio.sleep(0.2)
            started = time.perf_counter()
            await ready.send("POST", f"/v1/gates/{gate['id']}/answer", {"choice": "accept", "reason": "Fine."})
        return 1000 * (woken_at[0] - started)

    with rig(records) as ready:
        waits = [anyio.run(measure, ready) for _ in range(REPEATS)]
        return f"median {statistics.median(waits):.1f} ms, worst {max(waits):.1f} ms, from sending the answer"


def command_line(records):
    with rig(records) as ready:
        gate = ready.client.ask(**questions(records, 1)[0])
        # As after an install, the package is byte-compiled.
        environ = {name: value for name, value in ready.daemon.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}

        def run(*command):
            return seconds(lambda: subprocess.run(command, env=environ, check=True, capture_output=True))

        show = (Path(sys.executable).with_name("roundtable"), "show", gate["id"], "--json")
        run(*show)
        pairs = [(run(*show), run(sys.executable, "-c", "pass")) for _ in range(REPEATS)]
        ours, baseline = (statistics.median(column) for column in zip(*pairs, strict=True))
        return f"{ours / baseline:.1f} ({1000 * ours:.0f} ms ÷ {1000 * baseline:.1f} ms)"


def burst(records, count=1000):
    async def send_all(ready):
        async def see_through(asked):
            gate = await ready.send("POST", "/v1/gates", ready.client.where | asked)
            while gate["state"] == "deliberating":
                gate = await ready.send("GET", f"/v1/gates/{gate['id']}?wait=50")
            ended[gate["id"]] = gate["state"]

        ended = {}
        async with anyio.create_task_group() as tasks:
            for asked in questions(records, count):
                tasks.start_soon(see_through, asked)
        return ended

    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(hard, 10_240), hard))
    with rig(records, ROUNDTABLE_MAX_CALLS=str(3 * count)) as ready:
        calls_before, started = ready.model_calls(), time.perf_counter()
        ended = anyio.run(send_all, ready)
        took, calls = time.perf_counter() - started, ready.model_calls() - calls_before
        memory = _peak_megabytes(ready.daemon.address["pid"])
        export = ready.daemon.home.path.with_name("export.jsonl")
        ready.daemon.run("export", export)
        events = (json.loads(line).get("event", {}) for line in export.read_text().splitlines())
        verdicts = Counter(event["stream"] for event in events if event.get("type") == "decided")
        decided = sum(state == "decided" for state in ended.values())
        twice = sum(number > 1 for number in verdicts.values())
        return f"{decided} of {count} decided, {twice} twice, {calls} calls, {took:.1f} s; daemon peak {memory:.0f} MB"


def _peak_megabytes(pid):
    """The high-water mark on Linux; elsewhere, the size at the end."""
    status = Path(f"/proc/{pid}/status")
    if not status.exists():
        return psutil.Process(pid).memory_info().rss / 1e6
    return int(status.read_text().partition("VmHWM:")[2].split()[0]) * 1024 / 1e6


MEASURES = {
    "gate": ("one gate ÷ two bare SDK calls", one_gate),
    "gate-words": ("the same, with recall by words only", partial(one_gate, ROUNDTABLE_EMBEDDINGS="off")),
    "wake": ("answer given → waiter has it", waking),
    "cli": ("show ID --json ÷ python -c pass", command_line),
    "burst": ("1,000 gates at once", burst),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=Path, default=EXAMPLE_RECORDS, help="a folder of decision records")
    parser.add_argument("--only", choices=MEASURES, action="append")
    arguments = parser.parse_args()
    for name in arguments.only or MEASURES:
        title, measure = MEASURES[name]
        print(f"{title}: {measure(arguments.records)}", flush=True)


if __name__ == "__main__":
    main()
