import pytest

from roundtable.base.errors import Conflict
from tests.knowledge.helpers import MINERVAS, OURS, entry, files, findings, get, post

QUEUE = "**Theme**: Queue"


@pytest.fixture(autouse=True)
def _entries(repo):
    entry(repo, "001-decision-cron", "Use cron", head=QUEUE)
    entry(repo, "002-decision-celery", "Use Celery", related=["[[001-decision-cron]] — supersedes"], head=QUEUE)
    entry(repo, "003-decision-sql", "Use SQL", "One commit.", ["[[002-decision-celery]] — supersedes"], QUEUE)
    entry(repo, "004-bug-lost", "Lost jobs", related=["[[003-decision-sql]] — contradicts"], head="Theme: queue")
    entry(repo, "005-pattern-odd", "A ` [[link]] <!-- here", "With `one", ["[[004-bug-lost]]"])
    entry(repo, "006-constraint-wrong", head=f"{QUEUE}\n**Retracted**: never true")


def test_each_theme_says_what_stands_with_no_model_call(client, repo, model):
    before = files(repo)
    overview = get(client, "/overview")
    queue, other = overview["themes"]
    assert {heading: [claim["entries"] for claim in claims] for heading, claims in queue["claims"].items()} == {
        "Decisions": [["003-decision-sql"]],
        "Known bugs": [["004-bug-lost"]],
        "What replaced what": [["003-decision-sql", "002-decision-celery", "001-decision-cron"]],
        "Open contradictions": [["004-bug-lost", "003-decision-sql"]],
    }
    assert (other["name"], list(other["claims"])) == (None, ["Patterns"])
    assert "- **Use SQL**: One commit. [[003-decision-sql]]\n" in overview["text"]
    assert (overview["saved"], files(repo), model.calls) == (None, before, [])


def test_a_saved_overview_knows_what_changed_since(client, repo):
    saved = post(client, "/overview")["saved"]
    assert (saved["edited"], saved["unseen"], saved["outdated"]) == (False, [], [])
    assert not [each for each in get(client, "/lint")["findings"] if each["file"] == saved["source"]]
    assert post(client, "/overview")["written"] is False

    entry(repo, "007-decision-kafka", related=["[[003-decision-sql]] — supersedes"])
    post(client, "/retract", entry="004", reason="Not a bug.")
    (repo.path / OURS / "005-pattern-odd.md").unlink()
    saved = get(client, "/overview")["saved"]
    assert saved["unseen"] == ["007-decision-kafka"]
    assert {each["stem"]: each["status"] for each in saved["outdated"]} == {
        "003-decision-sql": "superseded",
        "004-bug-lost": "retracted",
        "005-pattern-odd": "gone",
    }
    assert post(client, "/overview")["saved"]["outdated"] == []


def test_only_force_replaces_what_was_edited_by_hand(client, repo):
    file = repo.path / post(client, "/overview")["saved"]["source"]
    file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    assert get(client, "/overview")["saved"]["edited"] is False
    file.write_bytes(edited := file.read_bytes().replace(b"One commit", b"One transaction"))
    with pytest.raises(Conflict, match="--force"):
        post(client, "/overview")
    assert file.read_bytes() == edited
    assert post(client, "/overview", force=True)["saved"]["edited"] is False


def test_minervas_overview_is_checked_and_never_written(client, repo):
    text = """---
title: Themes
---
<!-- a comment with many words in it -->
## The queue and all about it

Jobs are rows ([SQL](003-decision-sql.md)),
no longer [[002-decision-celery]] or [[099-bug-typo]].

What we know so far:
- Workers never share a connection.
- Timers come from [[001-decision-cron]].
"""
    file = repo.write(f"{MINERVAS}/overview.md", text)
    assert get(client, "/overview")["saved"]["unseen"] == ["004-bug-lost", "005-pattern-odd"]
    rules = ("broken-link", "unlinked-claim", "overview-outdated", "overview-behind")
    assert [[each["line"] for each in findings(client, rule)] for rule in rules] == [[8], [11], [12], [None]]
    assert post(client, "/overview")["saved"]["source"] == f"{OURS}/overview.md"
    assert file.read_text() == text
