from tests.knowledge.helpers import entry


def test_every_command_gives_one_json_document(cli, repo):
    entry(repo, "001-bug-lost")
    options = ("--finding", "-", "--theme", "Queue", "--link", "001=builds on", "--json")
    added = cli("knowledge", "add", "constraint", "Rule: no ORM", *options, stdin="Write SQL.\n").json
    assert (added["finding"], added["links"][0]["label"]) == ("Write SQL.", "builds on")
    assert [each["title"] for each in cli("knowledge", "list", "--theme", "queue", "--json").json] == ["Rule: no ORM"]
    assert cli("knowledge", "show", "001", "--json").json["backlinks"][0]["stem"] == added["stem"]
    assert cli("lint", "--json").json["findings"] == []
    assert cli("overview", "--write", "--json").json["written"] is True
    assert cli("knowledge", "retract", "001", "--reason", "Not a bug.", "--json").json["status"] == "retracted"
    assert cli("overview", "--json").json["saved"]["outdated"][0]["stem"] == "001-bug-lost"


def test_plain_output(cli, repo):
    entry(repo, "001-bug-lost", "Lost jobs", "A race.")
    assert cli("overview", "--write").out == "Wrote .roundtable/knowledge/overview.md\n"
    assert cli("knowledge", "add", "bug", "Slow", "--finding", "No index.", "--link", "001").out.startswith("Wrote ")
    assert "001-bug-lost\tbug\taccepted\t-\tLost jobs\n" in cli("knowledge", "list").out
    assert "Finding\n  A race.\n\nLinked from\n" in cli("knowledge", "show", "001").out
    assert "overview.md has not seen\n" in cli("overview").out


def test_lint_fails_for_errors_and_not_for_warnings(cli, repo):
    entry(repo, "001-bug-a", finding="See `src/gone.py`.")
    warned = cli("lint")
    assert (warned.status, warned.out.splitlines()[-1]) == (0, "1 entry, 0 errors, 1 warning")
    entry(repo, "002-bug-b", related=["[[typo]]"])
    failed = cli("lint")
    assert failed.status == 1
    assert failed.out.startswith(".roundtable/knowledge/002-bug-b.md:11: error broken-link: [[typo]]")
