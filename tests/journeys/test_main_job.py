"""From a repository with records to a decision that the next gate can use, all through the command line."""

from tests.support.daemon import eventually, finish
from tests.support.panel import ballot, votes

QUESTION = "Where should the pipeline run?"


def test_a_question_becomes_a_decision_that_the_next_gate_sees(new_daemon, repo, model):
    daemon = new_daemon()

    def cli(*arguments):
        return daemon.run(*arguments, cwd=repo.path)

    repo.record("0001-buildkite.md", "Use Buildkite", "Every pipeline runs on Buildkite.", "Superseded by ADR 2")
    repo.record("0002-hosted.md", "Use hosted runners", "We move all jobs to the forge's hosted runners.")
    repo.commit()
    assert cli("import", "--json").json["imported"] == 2

    model.script = votes(
        ballot("accept", "The team knows this tooling."),
        ballot("reject", "That record has been replaced.", evidence=["P1", "P2"]),
        ballot("reject", "The newer record moves every job.", evidence=["P2"]),
    )
    asked = cli("ask", QUESTION, "--proposal", "Run it on Buildkite.")
    assert asked.status == 3
    assert [line.split()[0] for line in asked.err.splitlines() if line.startswith("  ")][-1] == "arbiter"
    assert "anthropic:claude-sonnet-5-6; autonomy full" in asked.err
    assert "Rejected by the panel, 2-1" in asked.out
    assert "Reasons\n  The newer record moves every job." in asked.out
    assert "Dissent\n  advocate (accept): The team knows this tooling." in asked.out
    assert "Records cited\n  P2 Use hosted runners (docs/adr/0002-hosted.md" in asked.out

    model.script = votes("accept", "reject", "escalate")
    waiter = daemon.spawn(
        "ask", QUESTION, "--proposal", "Use a spare office desktop.", "--wait", "--json", cwd=repo.path
    )
    [waiting] = eventually(lambda: cli("inbox", "--json").json)
    assert waiting["escalation"]["reason"] == "split"
    assert cli("answer", waiting["id"], "accept", "--reason", "Until the migration ends.").status == 0
    woken = finish(waiter)
    assert (woken.status, woken.json["decided_by"]) == (0, "human")
    assert cli("inbox", "--json").json == []

    found = {entry["id"]: entry for entry in cli("search", "pipeline", "--json").json}
    assert found[waiting["id"]]["kind"] == "decision"

    model.script = votes("accept")
    later = cli(
        "ask", "Should the nightly pipeline publish images?", "--proposal", "Yes, tagged by date.", "--json"
    ).json
    [ruling] = [passage for passage in later["dossier"] if passage["entry"] == waiting["id"]]
    assert ruling["authority"] == "person"
    assert "Until the migration ends." in ruling["text"]
    assert "Until the migration ends." in model.calls[-1].text
