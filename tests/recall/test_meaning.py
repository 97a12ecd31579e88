"""Recall with the real embedding model."""

import pytest

from tests.memory.helpers import sources_found, text
from tests.support.daemon import Repository

RECORDS = {
    "queue": text("Keep the job queue in the database", "Background tasks are rows in PostgreSQL."),
    "backup": text("Nightly backups", "Every night we copy all data to cold storage, and test a restore monthly."),
    "login": text("Single sign-on", "Staff authenticate with their company account. See getUserById and token_ttl."),
    "japanese": text(
        "データベースの選定", "検索には全文索引を使う。運用が簡単で、追加のサーバーが要らないためである。"
    ),
    "chinese": text("缓存策略", "我们把会话保存在内存里，因为读取速度更快，而且不需要额外的服务器。"),
}


@pytest.fixture(scope="module")
def library(_hybrid_daemon, tmp_path_factory):
    repo = Repository.create(tmp_path_factory.mktemp("library"))
    client = _hybrid_daemon.client(repo.path)
    client.import_records(*(repo.write(f"{name}.md", content) for name, content in RECORDS.items()))
    return client


@pytest.mark.parametrize(
    ("query", "best"),
    [
        ("How would we recover after losing a disk?", "backup"),
        ("How do employees log in?", "login"),
        ("PostgreSQL", "queue"),
        ("get_user_by_id", "login"),
        ("tokenTtl", "login"),
        ("全文索引", "japanese"),
        ("会话", "chinese"),
        ("快", "chinese"),
    ],
)
def test_a_record_is_found_however_it_is_asked_for(library, query, best):
    assert sources_found(library, query)[0] == f"{best}.md"


@pytest.mark.parametrize(
    "query",
    [
        "zxqv blorf wibble",
        "night trains across Siberia",
        "What is the best recipe for sourdough bread with a crispy crust?",
        "今天天气很好",
        "猫が好きです",
        "Какая сегодня погода?",
        "?!",
    ],
)
def test_what_is_off_the_subject_gets_nothing(library, query):
    assert library.search(query) == []


def test_a_keyword_does_not_bring_the_rest_of_a_small_memory(library):
    assert sources_found(library, "job queue") == ["queue.md"]


def test_the_only_entry_is_found_by_meaning_as_soon_as_it_is_logged(hybrid):
    logged = hybrid.log("blocker", "The payment provider rejects our credit card transactions.")
    assert [entry["id"] for entry in hybrid.search("Why are customers unable to pay at checkout?")] == [logged["id"]]
    assert hybrid.search("purple elephant dancing") == []


def test_a_gate_recalls_a_ruling_that_shares_no_word_with_it(hybrid):
    ruling = hybrid.rule("Never deploy on Fridays.", reason="Nobody is on call at weekends.")
    gate = hybrid.ask("May we release to production before Saturday?", proposal="Ship it late this week.")
    assert [passage["entry"] for passage in gate["dossier"]] == [ruling["id"]]
    assert hybrid.ask("Which colour for buttons?", proposal="Green.")["ungrounded"]


def test_a_yes_is_not_given_again_after_a_ruling_in_other_words(hybrid):
    def decided_by():
        return hybrid.ask("May we release to production before Saturday?", proposal="Ship it this week.")["decided_by"]

    assert [decided_by(), decided_by()] == ["panel", "precedent"]
    hybrid.rule("Never deploy on Fridays.", reason="Nobody is on call at weekends.")
    assert decided_by() == "panel"
