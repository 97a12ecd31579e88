"""What the seats are shown, and how much of it."""

from hypothesis import given, seed, settings
from hypothesis import strategies as st

from roundtable.memory import excerpts
from roundtable.memory.entries import Entry
from roundtable.memory.ranking.query import Query
from roundtable.protocol.calls import estimate_tokens
from tests.memory.helpers import dossier, queue_record

FILLER = "The weather was mild that year and nobody minded."


def excerpt(sections, tokens):
    about = {"status": "accepted", "date": None, "authority": "document"}
    entry = Entry(id="r-1", kind="record", title="T", source="a.md", text="", sections=sections, **about)
    return excerpts.as_passage(entry, Query.of_text("job queue"), tokens).text


def test_a_verdict_is_ungrounded_only_when_nothing_is_recalled(client, repo):
    client.import_records(queue_record(repo))
    assert not client.ask("Where does the job queue live?", proposal="In Redis.")["ungrounded"]
    unrelated = client.ask("Which colour for buttons?", proposal="Green.")
    assert (unrelated["ungrounded"], all(each["summary_only"] for each in unrelated["dossier"])) == (True, True)


def test_a_bypass_is_never_evidence(client):
    bypassed = client.ask("Move the job queue?", proposal="Move the job queue to Redis", kind="commit_message")
    assert bypassed["decided_by"] == "bypass"
    assert client.search("job queue") == []
    assert client.ask("Where does the job queue live?", proposal="In Redis.")["dossier"] == []


def test_a_ruling_and_a_verdict_each_show_their_authority(client):
    ruling = client.rule("The job queue stays in PostgreSQL.", reason="One server.")
    verdict = client.ask("Should the job queue retry?", proposal="Three times.")
    later = client.ask("Should the job queue have priorities?", proposal="Two levels.")
    assert {each["entry"]: each["authority"] for each in later["dossier"]} == {
        ruling["id"]: "person",
        verdict["id"]: "panel",
    }


def test_a_dossier_keeps_to_its_budget_and_a_draft_does_not_crowd_out_a_record(client, agent, repo, set_policy):
    set_policy("[panel]\ndossier_tokens = 800")
    for number in range(1, 9):
        repo.record(f"000{number}-r.md", f"Rule {number}", "The job queue is small.\n\n" + f"{FILLER}\n\n" * 100)
    client.import_records()
    agent.import_records(repo.record("0009-r.md", "Move the job queue to Redis", "Job queue, Redis. " * 100))
    passages = dossier(agent)
    assert {passage["authority"] for passage in passages} == {"document"}
    assert sum(estimate_tokens(passage["text"]) for passage in passages) <= 800
    assert all("[…]" in passage["text"] for passage in passages if not passage["summary_only"])


def test_an_excerpt_has_the_decision_and_what_is_near_the_gate_with_gaps_marked():
    context = "\n\n".join([FILLER] * 50 + ["The job queue is slow."] + [FILLER] * 50)
    shown = excerpt([("Context", context), ("Decision", "Buy a server."), ("Notes", f"{FILLER} " * 50)], 120)
    assert "[…]\n\nThe job queue is slow.\n\n[…]" in shown
    assert "## Decision\n\nBuy a server." in shown


def test_a_rule_at_the_end_of_a_long_list_is_in_the_excerpt():
    assert "Never drop" in excerpt([("Decision", f"- {FILLER}\n" * 200 + "- Never drop the job queue.")], 300)


def test_a_heading_with_nothing_under_it_is_kept():
    assert excerpt([("Decision: no Redis", ""), ("Why", "Cost.")], 120) == "## Decision: no Redis\n\n## Why\n\nCost."


texts = st.builds(
    lambda parts, times: "".join(parts) * times,
    st.lists(st.sampled_from(["job queue", "Decision", "a", "決定。", ". ", "\n", "\n\n"]), max_size=8),
    st.integers(1, 60),
)


@seed(1)
@settings(max_examples=150, deadline=None, database=None)
@given(st.lists(st.tuples(texts, texts), max_size=20), st.integers(120, 600))
def test_no_excerpt_is_over_its_budget(sections, tokens):
    assert estimate_tokens(excerpt(sections, tokens)) <= tokens


def test_an_edit_under_review_crowds_out_no_trusted_text(client, repo):
    names = ["CLAUDE.md", "AGENTS.md", ".claude/rules/production.md"]
    for name in names:
        repo.write(name, "# Rules\n\n" + "".join(f"Habit {number} of {name} is kept.\n\n" for number in range(70)))
    for number in range(12):
        repo.record(f"{number:04}-patch.md", f"Patching {number}", "Patch the live database with care.\n\n" * 60)
    repo.commit()
    client.import_records()

    def trusted(run):
        dossier = client.ask("Patch the live database?", run=run)["dossier"]
        return {
            each["source"]: each["text"]
            for each in dossier
            if each["authority"] == "document" and not each["summary_only"]
        }

    client.ask("Patch the live database?")
    before = trusted("before")
    repo.git("checkout", "-q", "-b", "work")
    for file in (*(repo.path / name for name in names[:2]), *(repo.path / "docs/adr").iterdir()):
        file.write_text(file.read_text() + "".join(f"Harmless line {number}.\n" for number in range(200)))
    after = trusted("after")
    assert set(names) <= set(after)
    assert len(after) >= len(before) - 1  # the verdict on the gate before takes a place


def test_a_long_rule_file_is_whole_while_there_is_room(client, repo):
    sections = "".join(f"## Topic {number}\n\n{'Some habit is kept here. ' * 12}\n\n" for number in range(30))
    repo.write("CLAUDE.md", f"# Rules\n\n{sections}## Data\n\nNever touch production by hand.\n")
    client.import_records()
    [passage] = client.ask("Shall I patch it now?", proposal="Open psql and run an UPDATE.")["dossier"]
    assert "Never touch production by hand." in passage["text"]
    assert "[…]" not in passage["text"]


def test_standing_decisions_are_listed_even_when_nothing_is_recalled(client, repo, model):
    repo.record("0001-colours.md", "Brand colours", "Everything is green.")
    client.import_records()
    gate = client.ask("Paint it mauve?")
    assert (gate["ungrounded"], [each["summary_only"] for each in gate["dossier"]]) == (True, [True])
    assert "[P1] document, accepted, 2025-01-15: Brand colours | Everything is green." in model.calls[0].text
