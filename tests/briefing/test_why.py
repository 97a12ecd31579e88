import pytest

from roundtable.memory.topics import derive
from tests.support.panel import ballot, votes

RECORD = """# Use hosted runners

Date: 2025-06-01

## Status

Accepted. Supersedes ADR 1

## Context

Our own build servers were down a day a month.

## Considered options

A bigger Buildkite fleet.

## Decision

Every pipeline runs on hosted runners.
"""


def test_why_gives_the_record_in_force_and_what_came_before(cli, client, repo, model):
    repo.record("0001-buildkite.md", "Use Buildkite", "Every pipeline runs on Buildkite.", "Superseded by ADR 2")
    repo.write("docs/adr/0002-hosted.md", RECORD)
    client.import_records()
    why = cli("why", "buildkite pipeline", "--json").json
    standing = why["standing"]
    assert (standing["decision"], standing["reasons"], standing["dissent"], standing["sources"]) == (
        "Every pipeline runs on hosted runners.",
        "Our own build servers were down a day a month.",
        ["A bigger Buildkite fleet."],
        ["docs/adr/0002-hosted.md"],
    )
    assert [(step["date"], step["what"].split()[0]) for step in why["history"]] == [
        ("2025-01-15", "superseded"),
        ("2025-06-01", "accepted"),
    ]
    assert "Over time\n  - 2025-01-15 Use Buildkite: superseded" in cli("why", "buildkite").out
    assert cli("why", "zeppelin").out == "Nothing on that.\n"
    assert model.calls == []


def test_a_newer_record_that_does_not_say_that_it_overrides_is_pointed_out(client, repo):
    repo.record("0001-jenkins.md", "Jenkins builds", "Jenkins runs the builds.", date="2019-01-01")
    repo.record("0002-forge.md", "Use the forge", "We leave Jenkins, and builds move to the forge.", date="2025-01-01")
    client.import_records()
    why = client.why("jenkins builds")
    assert "Use the forge" in [why["standing"]["entry"]["title"], *(step["title"] for step in why["newer"])]


def test_why_gives_a_verdicts_dissent_and_its_overturning(client, model):
    model.script = votes("accept", ballot("reject", "One more server to run."), ballot("accept", "It is fast."))
    gate = client.ask("Which cache?", proposal="Use Redis as the cache.")
    standing = client.why("cache")["standing"]
    assert (standing["reasons"], standing["dissent"]) == ("It is fast.", ["skeptic (reject): One more server to run."])

    client.overturn(gate["id"], reason="Nobody is on call.")
    why = client.why("cache")
    assert why["standing"]["decision"] == "Which cache? Rejected: Use Redis as the cache."
    assert [step["what"] for step in why["history"]] == [
        "The panel (2-1) accepted this: It is fast.; later overturned",
        "A person rejected this: Nobody is on call.",
    ]


def test_an_answer_for_one_occasion_does_not_stand(client):
    gate = client.open("May we skip the linter?", route="human")
    client.answer(gate["id"], "accept", reason="It is broken today.", scope="once")
    why = client.why("linter")
    assert (why["standing"], [step["id"] for step in why["history"]]) == (None, [gate["id"]])
    assert "linter" not in client.brief()["text"]


def test_why_takes_a_path(cli, client, repo):
    repo.write("src/billing/tax.py", "")
    rule = client.rule("Money is counted in whole cents.", reason="Floats drift.", paths=["src/billing"])
    client.rule("Pages have footers.", reason="Taste.", paths=["src/billing-ui"])
    assert cli("why", "src/billing/tax.py", "--json").json["standing"]["entry"]["id"] == rule["id"]
    assert client.why(path="src/billing")["standing"]["entry"]["id"] == rule["id"]


def test_why_can_cover_every_project(new_daemon, repo):
    daemon = new_daemon().start()
    client = daemon.client(repo.path)
    client.rule("Narwhal logs are kept a week.", reason="Disk is dear.")
    daemon.client(project="narwhal-two").rule("Narwhal logs are kept a year.", reason="The auditors ask.")
    assert client.why("narwhal logs")["elsewhere"] == []
    why = client.why("narwhal logs", all_projects=True)
    assert {each["reasons"] for each in (why["standing"], *why["elsewhere"])} == {"Disk is dear.", "The auditors ask."}


def test_decisions_get_topics(cli, client):
    assert client.ask("Should we use a new pipeline?", proposal="Move the pipeline.")["topics"] == ["pipeline"]
    client.rule("Pipelines run nightly.", reason="Cost.", topics=["Pipelines", "scheduling"])
    topics = cli("topics", "--json").json
    assert [(each["topic"].removesuffix("s"), each["decisions"]) for each in topics] == [
        ("pipeline", 2),
        ("scheduling", 1),
    ]


def test_a_rejected_record_is_never_read_as_what_is_done(client, repo):
    repo.record("0001-own.md", "Dedicated ingress", "Each team gets an ingress of its own.", "Rejected")
    repo.record("0002-zoo.md", "Mascots", "![A zebra](zebra.png)\n\n### Stripes\n\nThe mascot is a zebra.")
    client.import_records()
    assert client.why("ingress")["standing"]["decision"] == "Rejected: Each team gets an ingress of its own."
    assert client.why("mascot")["standing"]["decision"] == "Stripes: The mascot is a zebra."

    repo.record("0003-shared.md", "Shared controllers for all ingress traffic", "Teams share six controllers.")
    client.import_records()
    assert client.why("ingress")["standing"]["decision"] == "Teams share six controllers."


def test_a_passing_mention_is_only_the_nearest(client, repo):
    repo.write(
        "docs/adr/0001-eks.md", "# Use EKS\n\n## Context\n\nIt encrypts secrets.\n\n## Decision\n\nWe use EKS.\n"
    )
    client.import_records()
    assert [client.why(subject)["only_nearest"] for subject in ("secrets", "EKS")] == [True, False]


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        ("Remove the load balancer from Node.js", ["load balancer", "node.js"]),
        ("消息队列：使用 PostgreSQL", ["消息队列", "使用 postgresql"]),
        ("Is this good?", []),
    ],
)
def test_topics_are_whole_phrases(title, expected):
    assert derive(title) == expected
