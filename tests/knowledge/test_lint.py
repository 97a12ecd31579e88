import pytest

from roundtable.memory.knowledge.catalogue import Catalogue
from roundtable.memory.knowledge.contradictions import likely_contradictions
from roundtable.memory.knowledge.parsing import parse_knowledge
from tests.knowledge.helpers import MINERVAS, OURS, entry, files, findings, get


def places(found):
    return [(each["file"].rpartition("/")[2], each["line"]) for each in found]


def test_sound_entries_have_no_findings(client, repo):
    assert get(client, "/lint") == {"entries": 0, "errors": 0, "warnings": 0, "findings": []}
    entry(repo, "001-bug-a", finding="See `README.md`.", folder=MINERVAS)
    entry(repo, "2026-01-02-pattern-b", related=["[[001-bug-a]] — builds on"])
    repo.write(f"{MINERVAS}/index.md", "- [[gone]]")
    assert get(client, "/lint") == {"entries": 2, "errors": 0, "warnings": 0, "findings": []}


def test_links_that_lead_nowhere_or_two_ways(client, repo):
    entry(repo, "001-bug-a", finding="As in [[009-bug-gone]], not `[[008-bug-code]]`.", related=["[[typo]]", "[[002]]"])
    entry(repo, "002-bug-b")
    entry(repo, "002-bug-c")
    assert places(findings(client, "broken-link")) == [("001-bug-a.md", 7), ("001-bug-a.md", 11)]
    assert places(findings(client, "ambiguous-link")) == [("001-bug-a.md", 12)]
    assert places(findings(client, "orphan")) == [("002-bug-b.md", None), ("002-bug-c.md", None)]


def test_a_reused_number_means_the_entry_that_links_back(client, repo):
    entry(repo, "001-bug-a", head="<!-- superseded-by: 002 -->")
    entry(repo, "002-bug-b", related=["[[001-bug-a]] — supersedes"])
    entry(repo, "002-bug-c")
    assert get(client, "/lint")["errors"] == 0


def test_bad_files_are_named_and_left_as_they_are(client, repo):
    entry(repo, "001-bug-a", related=["[[002-bug-binary]]"])
    entry(repo, "001-bug-a", folder=MINERVAS)
    repo.write(f"{OURS}/002-bug-binary.md", b"\x89PNG\0\0")
    repo.write(f"{OURS}/003-bug-quote.md", '---\ntitle: "open\n---\n# A\n')
    entry(repo, "004-bug-merge", finding="<<<<<<< HEAD\nA\n=======\nB\n>>>>>>> work")
    before = files(repo)
    errors = [each for each in get(client, "/lint")["findings"] if each["severity"] == "error"]
    assert [each["rule"] for each in errors] == ["same-name", "unreadable", "unreadable", "merge-conflict"]
    assert [each["line"] for each in errors] == [None, None, 2, 7]
    assert files(repo) == before


def test_a_cycle_is_reported_once_and_a_long_chain_is_none(client, repo):
    for number in range(1, 1100):
        entry(repo, f"{number}-bug-x", related=[f"[[{number - 1}-bug-x]] — supersedes"])
    entry(repo, "0-bug-x")
    assert not findings(client, "cycle")
    entry(repo, "0-bug-x", related=["[[1099-bug-x]] — supersedes"])
    assert len(findings(client, "cycle")) == 1


def test_files_that_are_gone(client, repo):
    for name in ("src/app/kept.py", "src/app/deleted.py", "src/app/bare.py", "src/uncommitted.py", "build/out.js"):
        repo.write(name, "")
    repo.write(".gitignore", "build/")
    repo.commit()
    repo.git("rm", "-q", "src/app/deleted.py", "src/app/bare.py")
    repo.commit()
    (repo.path / "src/uncommitted.py").unlink()
    fine, gone = "`app/kept.py` `kept.py` `src/app/` `build/out.js` `Node.js`", "`src/app/deleted.py` `bare.py`"
    entry(repo, "001-bug-a", finding=f"{fine}\n{gone}\nsrc/uncommitted.py")
    entry(repo, "002-bug-b", finding=gone, head="**Retracted**: wrong")
    assert places(findings(client, "file-gone")) == [("001-bug-a.md", line) for line in (8, 8, 9)]


def test_duplicates(client, repo):
    entry(repo, "001-pattern-a", "Retry failed jobs", "Workers put a failed job back on the queue.")
    entry(repo, "002-pattern-b", "Retrying a failed job!")
    entry(repo, "003-pattern-c", "Requeue", "Workers put failed jobs back on the queue")
    entry(repo, "004-pattern-d", "Do not retry failed jobs")
    assert places(findings(client, "duplicate")) == [("002-pattern-b.md", 1), ("003-pattern-c.md", 1)]


def test_a_marked_contradiction_is_open_until_one_side_falls(client, repo):
    entry(repo, "001-decision-a", related=["[[002-decision-b]] — contradicts"])
    entry(repo, "002-decision-b", related=["[[001-decision-a]] — contradicts"])
    assert places(findings(client, "contradiction")) == [("002-decision-b.md", 11)]
    entry(repo, "003-decision-c", related=["[[001-decision-a]] — supersedes"])
    assert not findings(client, "contradiction")


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("Use an ORM", "Rule: no ORM", True),
        ("Never retry failed payments", "Retry failed payments automatically", True),
        ("Enable foreign keys", "Foreign keys are disabled", True),
        ("Use tabs, not spaces", "Use spaces rather than tabs", True),
        ("The request timeout is 30 seconds", "Request timeout: 60 seconds", True),
        ("Retry webhooks 3 times", "Retry webhooks 5 times", True),
        ("Use Redis for the job queue", "The job queue lives in PostgreSQL", True),
        ("Log requests", "Never log request bodies", False),
        ("Cache sessions in Redis", "Never cache passwords in Redis", False),
        ("Never deploy without tests", "Always deploy with tests", False),
        ("Never migrate before a deploy", "Migrate after a deploy", False),
        ("Store times as UTC, not local time", "Show local time", False),
        ("Retry 429 responses", "Retry 503 responses", False),
        ("Run at least 2 workers", "Run at most 8 workers", False),
        ("The read timeout is 30 seconds", "The write timeout is 60 seconds", False),
        ("The page size is 1,000", "Page size is 1000", False),
        ("Use Redis for the cache", "Use PostgreSQL for the queue", False),
        ("Never mock the database", "Never mock the database in tests", False),
    ],
)
def test_likely_contradictions(one, other, expected):
    entries = [parse_knowledge(f"# {title}", f"{OURS}/{n}-decision-x.md") for n, title in enumerate((one, other))]
    assert len(likely_contradictions(Catalogue(entries, {}, {}))) == expected


def test_a_link_between_two_entries_ends_the_suspicion(client, repo):
    entry(repo, "001-constraint-a", "Pool", "The connection pool size is 10.")
    entry(repo, "002-constraint-b", "Sizing", "The connection pool size is 20.")
    assert "says 20 where that one says 10" in findings(client, "likely-contradiction")[0]["message"]
    entry(repo, "002-constraint-b", "Sizing", "The connection pool size is 20.", ["[[001-constraint-a]] — for tests"])
    assert not findings(client, "likely-contradiction")
