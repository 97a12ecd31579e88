"""A superseded record brings its successor; a retracted one never appears."""

from tests.memory.helpers import by_source, dossier


def write(repo, *statuses):
    """Only the first record has words in common with the gate."""
    for number, status in enumerate(statuses, start=1):
        repo.record(f"000{number}-r.md", "The job queue" if number == 1 else "Other", "So be it.", status)


def numbers(passages):
    return [int(passage["source"][9:13]) for passage in passages]


def test_a_chain_comes_whole_whichever_side_states_each_step(client, repo):
    write(repo, "Superseded by ADR 2", "Accepted", "Accepted. Supersedes ADR 2")
    client.import_records()
    passages = dossier(client)
    assert numbers(passages) == [1, 2, 3]
    assert [passage["status"] for passage in passages] == ["superseded", "superseded", "accepted"]
    assert "Superseded by P3" in passages[1]["remark"]


def test_a_cycle_ends_and_none_of_it_counts_as_accepted(client, repo):
    write(repo, "Superseded by ADR 2", "Superseded by ADR 3", "Superseded by ADR 1")
    client.import_records()
    assert [passage["status"] for passage in dossier(client)] == ["superseded"] * 3


def test_a_proposed_or_rejected_record_supersedes_nothing(client, repo):
    write(repo, "Accepted", "Proposed. Supersedes ADR 1", "Rejected. Supersedes ADR 1")
    client.import_records()
    assert [entry["status"] for entry in client.memory()] == ["accepted", "proposed", "rejected"]


def test_a_record_holds_again_when_its_successor_is_removed(client, repo):
    write(repo, "Accepted", "Accepted. Supersedes ADR 1")
    client.import_records()
    (repo.path / "docs/adr/0002-r.md").unlink()
    client.import_records()
    assert [(entry["status"], entry["superseded_by"]) for entry in client.memory()] == [("accepted", None)]


def test_of_two_successors_the_one_that_holds_is_brought(client, repo):
    write(repo, "Accepted", "Accepted. Supersedes ADR 1", "Deprecated. Supersedes ADR 1")
    client.import_records()
    assert numbers(dossier(client)) == [1, 2]


def test_a_retracted_record_is_listed_but_never_in_a_dossier(client, agent, repo):
    write(repo, "Retracted")
    client.import_records()
    agent.import_records(repo.record("0002-r.md", "The job queue again", "So be it.", "Retracted"))
    assert [entry["status"] for entry in by_source(client).values()] == ["retracted"] * 2
    assert dossier(client) == []


def test_a_chain_goes_on_past_a_retracted_record(client, repo):
    write(repo, "Superseded by ADR 2", "Retracted", "Accepted. Supersedes ADR 2")
    client.import_records()
    assert numbers(dossier(client)) == [1, 3]


def test_a_long_chain_still_brings_the_record_in_force(client, repo):
    filler = "\n\n".join(f"Consideration {number} weighed on the choice." * 10 for number in range(20))
    for number in range(1, 13):
        status = f"Superseded by ADR {number + 1}" if number < 12 else "Accepted"
        subject = "Zeppelin freight" if number == 1 else f"Step {number}"
        repo.record(f"{number:04}-step.md", subject, filler, status)
    client.import_records()
    dossier = client.ask("Zeppelin freight?")["dossier"]
    assert [(each["title"], each["remark"]) for each in dossier] == [
        ("Zeppelin freight", "Superseded by P2."),
        ("Step 12", ""),
    ]
