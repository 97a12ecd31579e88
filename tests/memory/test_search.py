"""A query is words, never syntax."""

import pytest

from tests.memory.helpers import queue_record, text
from tests.support.daemon import Repository

RECORDS = {
    "lint": text("Lint before each commit", "We run ruff from pre-commit. See src/a.py:12, which is NOT open."),
    "queue": text("Job queues", "They live in PostgreSQL, behind user_id and C++ workers."),
    "backup": text("Backups", "Every night we copy the database and the job queue."),
    "japanese": text("データベースの選定", "検索には全文索引を使う。"),
    "french": text("Sécurité", "Les clés sont chiffrées."),
}


@pytest.fixture(scope="module")
def library(_shared_daemon, tmp_path_factory):
    repo = Repository.create(tmp_path_factory.mktemp("library"))
    client = _shared_daemon.client(repo.path)
    client.import_records(*(repo.write(f"{name}.md", content) for name, content in RECORDS.items()))
    return client


@pytest.mark.parametrize(
    ("query", "best"),
    [
        ("pre-commit AND ruff", "lint"),
        ("src/a.py:12", "lint"),
        ('"open', "lint"),
        ("NEAR(ruff lint)", "lint"),
        ("^ruff* OR -(", "lint"),
        ("title:ruff", "lint"),
        ("user_id", "queue"),
        ("C++", "queue"),
        ("where does the job queue live?", "queue"),
        ("queue.md", "queue"),
        ("全文索引", "japanese"),
        ("データベース", "japanese"),
        ("SECURITE", "french"),
    ],
)
def test_the_best_match_comes_first(library, query, best):
    assert library.search(query)[0]["source"] == f"{best}.md"


@pytest.mark.parametrize("query", ["*", '"', "", "AND OR NOT", "🙂", "kubernetes", "night trains across Siberia"])
def test_a_query_without_an_answer_gives_an_empty_list(library, query):
    assert library.search(query) == []


def test_the_limit_keeps_the_best(library):
    assert len(both := library.search("queue")) == 2
    assert library.search("queue", limit=1) == both[:1]


def test_one_project_never_sees_anothers_records_or_decisions(daemon, client, repo, tmp_path):
    client.import_records(queue_record(repo))
    client.rule("The job queue stays.", reason="It works.")
    other = daemon.client(Repository.create(tmp_path / "other" / "repo").path)
    assert other.search("job queue") == []
    gate = other.ask("Where does the job queue live?", proposal="In Redis.")
    assert gate["dossier"] == []
    assert [entry["id"] for entry in other.search("job queue")] == [gate["id"]]
