"""The model and the vectors, over a daemon's life."""

import shutil
import socket
import sqlite3
from contextlib import closing

import pytest

from roundtable.memory.ranking import meaning
from roundtable.models.embedded import hub
from roundtable.models.embedding.embedder import DEFAULT_MODEL
from tests.memory.helpers import queue_record
from tests.panel.helpers import serving
from tests.support.daemon import eventually

FACT, PARAPHRASE = (
    "The payment provider rejects our credit card transactions.",
    "Why can customers not pay at checkout?",
)


def stored_vectors(daemon):
    with closing(sqlite3.connect(daemon.home.path / "vectors.db")) as db:
        return db.execute("SELECT rowid, model, vectors FROM vectors").fetchall()


def test_vectors_outlive_a_reindex_but_not_a_forget(encoder, new_daemon, repo):
    daemon = new_daemon(ROUNDTABLE_EMBEDDINGS=None).start()
    client = daemon.client(repo.path)
    logged = client.log("blocker", FACT)
    assert client.search(PARAPHRASE)
    [before] = stored_vectors(daemon)
    assert daemon.run("reindex").status == 0
    assert client.search(PARAPHRASE)
    assert stored_vectors(daemon) == [before]
    assert daemon.run("forget", logged["id"]).status == 0
    assert eventually(lambda: before[2][:64] not in daemon.stored_bytes())
    assert client.search(PARAPHRASE) == []


def test_another_model_or_a_damaged_file_means_new_vectors(encoder, new_daemon, repo, tmp_path):
    daemon = new_daemon(ROUNDTABLE_EMBEDDINGS=None).start()
    daemon.client(repo.path).log("blocker", FACT)
    assert daemon.client(repo.path).search(PARAPHRASE)
    [(_, first_model, _)] = stored_vectors(daemon)
    daemon.stop()

    shutil.copytree(hub.cached_snapshot(DEFAULT_MODEL), tmp_path / "own-model")
    daemon = new_daemon(ROUNDTABLE_EMBEDDINGS="own-model", HF_ASSETS_CACHE=str(tmp_path / "assets")).start()
    assert daemon.client(repo.path).search(PARAPHRASE)
    [(_, second_model, _)] = stored_vectors(daemon)
    assert second_model != first_model
    daemon.stop()

    (daemon.home.path / "vectors.db").write_bytes(b"not a database" * 500)
    assert daemon.start().client(repo.path).search(PARAPHRASE)


def test_without_a_model_full_text_serves_and_doctor_says_why(new_daemon, repo, tmp_path):
    (tmp_path / "empty").mkdir()
    daemon = new_daemon(ROUNDTABLE_EMBEDDINGS=str(tmp_path / "empty")).start()
    client = daemon.client(repo.path)
    client.import_records(queue_record(repo))
    assert len(client.search("job queue")) == 1
    said = " ".join(daemon.run("doctor", cwd=repo.path).out.split())
    assert "full text only" in said
    assert "no tokenizer.json" in said


@pytest.mark.anyio
async def test_a_hub_that_never_answers_holds_up_nothing_for_long(repo, model, tmp_path, monkeypatch):
    monkeypatch.setitem(vars(meaning.JUDGING), "for_the_model", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        settings = {"HF_ENDPOINT": f"http://127.0.0.1:{silent.getsockname()[1]}", "HF_HOME": str(tmp_path / "hub")}
        async with serving(repo, model, ROUNDTABLE_EMBEDDINGS="some/model", **settings) as service:
            await service.ask()
            assert (await service.ask(run="another"))["dossier"]
            at_full_strength, how = await service.context.rooms.memory.recall.describe()
    assert not at_full_strength
    assert "full text only" in how
