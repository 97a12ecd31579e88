"""What the daemon's benchmarks share: a slow scripted model in a process of its own, and a daemon that uses it."""

import json
import multiprocessing
import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path

import anyio

from roundtable.client import Request, wire
from tests.support.daemon import Daemon, Repository
from tests.support.loopback import Answer, Loopback
from tests.support.panel import ballot

SECONDS_A_CALL = 0.5
EXAMPLE_RECORDS = Path(__file__).parents[1] / "roundtable/example/decisions"
NO_BUDGET = "[budget]\n" + "".join(
    f"{span}_{unit} = inf\n" for span in ("gate", "run", "day") for unit in ("usd", "tokens")
)


def _serve_model(pipe):
    argument = "The records allow this, and the plan can be undone if it turns out badly. " * 12
    with Loopback(lambda call: Answer(ballot("accept", argument, evidence=["P1"]), delay=SECONDS_A_CALL)) as server:
        pipe.send(server.url)
        while pipe.recv() == "count":
            pipe.send(len(server.calls))


class Rig:
    def __init__(self, daemon, repository, model_url, pipe):
        self.daemon, self.repository, self.model_url, self._pipe = daemon, repository, model_url, pipe
        self.client = daemon.client(repository.path)
        self._endpoint = self.client.finder.endpoint()

    def model_calls(self):
        self._pipe.send("count")
        return self._pipe.recv()

    async def send(self, method, path, body=None):
        """One request on a connection of its own, with no thread, so that a thousand can be open at once."""
        async with await anyio.connect_tcp(*self._endpoint.address) as connection:
            await connection.send(wire.encode(Request(method, path, body=body), self._endpoint))
            status, _, reply = wire.decode(b"".join([chunk async for chunk in connection]))
        assert status < 300, reply
        return json.loads(reply)


@contextmanager
def rig(records, **settings):
    """A git repository with the records imported, the default policy without budgets, and a warm daemon."""
    ours, theirs = multiprocessing.Pipe()
    model = multiprocessing.Process(target=_serve_model, args=(theirs,), daemon=True)
    model.start()
    model_url = ours.recv()
    # Not in the system's temporary folder, which may be memory, where a sync costs nothing.
    with tempfile.TemporaryDirectory(dir=Path.home()) as folder:
        repository = Repository.create(Path(folder, "repo"))
        shutil.copytree(records, repository.path / "docs/adr", copy_function=shutil.copyfile)
        for copied in (repository.path / "docs").rglob("*"):
            copied.chmod(0o700)
        repository.write(".roundtable/policy.toml", NO_BUDGET)
        repository.commit()
        daemon = Daemon(Path(folder, "home"), model_url, **{"ROUNDTABLE_EMBEDDINGS": None} | settings).start()
        try:
            ready = Rig(daemon, repository, model_url, ours)
            ready.client.send(Request("POST", "/v1/policy/confirm", body=ready.client.where))
            ready.client.import_records()
            ready.client.ask("Is the daemon warm?", proposal="It has loaded its model's SDK.")
            yield ready
        finally:
            daemon.stop()
            ours.send("stop")
            model.join()
