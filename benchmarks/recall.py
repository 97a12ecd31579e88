"""How often recall finds the right record, by full text alone and with embeddings.

uv run python -m benchmarks.recall FOLDER [--queries FILE] [--home FOLDER]

FOLDER holds a folder of records for each collection, `queries.jsonl` (collection, query, kind, relevant) and
`gates.jsonl` (collection, question, proposal, because).
"""

import argparse
import json
import tempfile
from contextlib import asynccontextmanager
from pathlib import Path
from statistics import mean

import anyio

from roundtable.daemon.wiring import open_rooms
from roundtable.memory.ranking.relevance import ENOUGH_CONVICTION
from roundtable.memory.recall import Scope
from roundtable.models.embedding.embedder import DEFAULT_MODEL
from roundtable.panel.dossier import compile_dossier
from roundtable.protocol.motion import Motion
from tests.support.daemon import Daemon

POOLED = "all-collections"
THRESHOLDS = [step / 100 for step in range(0, 91, 2)]
RECALL_TO_KEEP = 0.85
DOSSIER_TOKENS = 8000


def read_lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def import_all(daemon, folder, collections):
    """One entry's id for each project, by which to find the project again."""
    daemon.start()
    try:
        sample = {}
        for name, members in [*((name, [name]) for name in collections), (POOLED, collections)]:
            client = daemon.client(project=name)
            client.import_records(*(folder / member for member in members))
            sample[name] = client.search("decision")[0]["id"]
        return sample
    finally:
        daemon.stop()


class Trial:
    def __init__(self, recall, scopes):
        self._recall, self._scopes = recall, scopes

    async def is_right(self, case, *, pooled=False, enough=ENOUGH_CONVICTION):
        scope = self._scopes[POOLED if pooled else case["collection"]]
        found = await self._recall.search([scope], case["query"], 5, enough=enough)
        return any_of(case["relevant"], found) if case["relevant"] else not found

    async def is_in_the_dossier(self, case):
        motion = Motion(question=case["question"], proposal=case["proposal"])
        async with self._recall.for_gate(self._scopes[case["collection"]], motion) as evidence:
            passages = compile_dossier(evidence, [], None, DOSSIER_TOKENS)
        return any_of(case["because"], [passage for passage in passages if not passage.summary_only])


def any_of(files, found):
    return any(each.source.endswith(f"/{file}") for each in found for file in files)


@asynccontextmanager
async def trial(home, sample, model):
    async with open_rooms(home, "http://unused.invalid", {"ROUNDTABLE_EMBEDDINGS": model}) as rooms:
        projects = await rooms.index.read(lambda db: dict(db.execute("SELECT id, project FROM entries").fetchall()))
        scopes = {name: Scope(projects[entry]) for name, entry in sample.items()}
        for scope in scopes.values():
            await rooms.memory.recall.settle(scope.project)
        at_full_strength, how = await rooms.memory.recall.describe()
        assert at_full_strength, how
        yield Trial(rooms.memory.recall, scopes)


async def measures(ready, queries, gates):
    async def right(kind, **how):
        return [await ready.is_right(case, **how) for case in queries if case["kind"] == kind]

    return {
        "recall@5, keywords": await right("keyword"),
        "recall@5, paraphrases": await right("paraphrase"),
        "the same, all collections in one project": await right("paraphrase", pooled=True),
        "deciding record in the dossier": [await ready.is_in_the_dossier(case) for case in gates if case["because"]],
        "queries without an answer that get nothing": await right("no_answer"),
    }


async def report_threshold(ready, queries):
    cases = [case for case in queries if case["kind"] != "keyword"]
    for case in cases:
        case["right"] = {enough: await ready.is_right(case, enough=enough) for enough in THRESHOLDS}

    def share(among, kind, threshold_for):
        return mean(case["right"][threshold_for(case)] for case in among if case["kind"] == kind)

    def show(label, threshold_for):
        found, refused = (share(cases, kind, threshold_for) for kind in ("paraphrase", "no_answer"))
        print(f"| {label} | {found:.2f} | {refused:.2f} |")

    def highest_without(collection):
        others = [case for case in cases if case["collection"] != collection]
        kept = [each for each in THRESHOLDS if share(others, "paraphrase", lambda _, at=each: at) >= RECALL_TO_KEEP]
        return max(kept, default=0)

    print("\n| threshold | recall@5, paraphrases | no answer gets nothing |\n|---|---|---|")
    for enough in sorted({0, *THRESHOLDS[20::3], ENOUGH_CONVICTION}):
        show(f"{enough:.2f}" + " (in use)" * (enough == ENOUGH_CONVICTION), lambda _, at=enough: at)
    held_out = {collection: highest_without(collection) for collection in {case["collection"] for case in cases}}
    span = f"{min(held_out.values()):.2f} to {max(held_out.values()):.2f}"
    show(f"set on the other collections ({span})", lambda case: held_out[case["collection"]])


async def report(home, sample, model, queries, gates):
    async with trial(home, sample, "off") as ready:
        baseline = await measures(ready, queries, gates)
    async with trial(home, sample, model) as ready:
        print("| measure | cases | full text | hybrid |\n|---|---|---|---|")
        for name, results in (await measures(ready, queries, gates)).items():
            if results:
                print(f"| {name} | {len(results)} | {mean(baseline[name]):.2f} | {mean(results):.2f} |", flush=True)
        await report_threshold(ready, queries)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--queries", type=Path, help="in place of FOLDER/queries.jsonl")
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--home", type=Path, help="a home to keep, so that the next run need not embed again")
    arguments = parser.parse_args()
    folder = arguments.folder.resolve()
    queries, gates = read_lines(arguments.queries or folder / "queries.jsonl"), read_lines(folder / "gates.jsonl")
    with tempfile.TemporaryDirectory() as scratch:
        home = (arguments.home or Path(scratch, "home")).resolve()
        daemon = Daemon(home, ROUNDTABLE_EMBEDDINGS=arguments.model)
        sample = import_all(daemon, folder, sorted({case["collection"] for case in queries}))
        anyio.run(report, daemon.home, sample, arguments.model, queries, gates)


if __name__ == "__main__":
    main()
