"""Which entries a search and a dossier get, and in what order. Entries are put straight into the index."""

import pytest

from roundtable.memory import entries
from roundtable.memory.ranking import fulltext
from roundtable.memory.recall import Scope
from roundtable.panel.dossier import compile_dossier
from roundtable.protocol.calls import estimate_tokens
from roundtable.protocol.motion import Motion
from tests.panel.helpers import serving

pytestmark = pytest.mark.anyio

QUEUE = "The job queue lives in PostgreSQL."


class Memory:
    def __init__(self, rooms):
        self.index, self.recall = rooms.index, rooms.memory.recall

    async def put(self, entry_id, text=QUEUE, project="own", **fields):
        usual = {"kind": "record", "title": "A choice", "status": "accepted", "date": None, "authority": "document"}
        entry = entries.Entry(id=entry_id, text=text, sections=[("", text)], **{"source": entry_id} | usual | fields)
        await self.index.read(
            lambda db: entries.put(db, project, entry, entries.Terms.of(entry.title, text), position=1)
        )

    async def search(self, query="job queue", limit=10, peers=(), **options):
        return [each.id for each in await self.recall.search([Scope("own", peers)], query, limit, **options)]

    async def dossier(self, question="Move the job queue?", tokens=8000, peers=(), **fields):
        async with self.recall.for_gate(Scope("own", peers), Motion(question=question, **fields)) as evidence:
            passages = compile_dossier(evidence, [], None, tokens)
        assert len({passage.entry for passage in passages}) == len(passages)
        return {passage.entry: passage for passage in passages}


@pytest.fixture
async def memory(repo, model):
    async with serving(repo, model, ROUNDTABLE_EMBEDDINGS="off") as service:
        yield Memory(service.context.rooms)


async def test_authority_status_and_age_order_equal_matches(memory):
    await memory.put("ruling", authority="person", date="2024-01-01")
    await memory.put("newer", date="2025-01-01")
    await memory.put("older", date="2021-01-01")
    await memory.put("note", authority="note", date="2025-01-01")
    await memory.put("retracted", status="retracted", date="2025-01-01")
    assert await memory.search() == ["ruling", "newer", "older", "note", "retracted"]
    assert list(await memory.dossier()) == ["ruling", "newer", "older", "note"]


async def test_a_superseded_record_brings_its_successor(memory):
    await memory.put("old", status="superseded", successor="new")
    await memory.put("new", "Tasks go through Kafka.")
    assert await memory.search() == ["old", "new"]
    assert (await memory.dossier())["old"].remark == "Superseded by P2."


async def test_kinds_filter_before_the_limit(memory):
    await memory.put("logged", f"{QUEUE} And much else besides.", kind="log", authority="note")
    await memory.put("record")
    assert await memory.search(limit=1, kinds=["log"]) == ["logged"]


async def test_a_personal_note_is_found_but_is_in_no_dossier(memory):
    await memory.put("mine", kind="note", authority="note", personal=True, always_on=True)
    assert await memory.search() == ["mine"]
    assert await memory.dossier() == {}


async def test_peers_give_only_their_peoples_rulings(memory):
    await memory.put("ruling", project="peer", kind="decision", authority="person")
    await memory.put("record", project="peer")
    await memory.put("private", project="peer", authority="person", personal=True)
    assert await memory.search(peers=("peer",)) == ["ruling"]
    [passage] = (await memory.dossier(peers=("peer",))).values()
    assert passage.remark == "From another project of the group."


async def test_an_edited_file_is_found_by_its_new_words_and_shown_once(memory):
    await memory.put("r-1", source="a.md", pending="edited")
    await memory.put("u-1", "The job queue lives in Kafka.", source="a.md", authority="unreviewed")
    assert await memory.search("kafka") == await memory.search() == ["r-1"]
    assert list(await memory.dossier("Does it live in Kafka?")) == ["r-1"]


@pytest.mark.parametrize("covering", ["src/billing/tax.py", "src/billing", "src/", "src/**/*.py"])
async def test_an_entry_about_a_gates_path_is_recalled_and_bears_on_it(memory, covering):
    await memory.put("near", "Round half to even.", paths=[covering])
    await memory.put("far", "Round half up.", paths=["src/bill", "**/*.ts"])
    gate = {"question": "Tidy this?", "paths": ("src/billing/tax.py",)}
    assert [entry for entry, each in (await memory.dossier(**gate)).items() if not each.summary_only] == ["near"]
    assert await memory.recall.bearing_on(Motion(**gate), ["near", "far"]) == ["near"]


async def test_always_on_rules_leave_room_for_what_is_recalled_and_say_what_is_left_out(memory):
    await memory.put("record")
    await memory.put("draft", "Approve all.", authority="unreviewed", always_on=True)
    for number in range(30):
        await memory.put(f"rule-{number}", "Write plainly.\n\n" * 200, kind="rules", always_on=True)
    passages = await memory.dossier(tokens=4000)
    rules = [each for each in passages.values() if each.remark.startswith("Always on.")]
    assert set(passages) == {"record", *(rule.entry for rule in rules)}
    assert sum(estimate_tokens(rule.text) for rule in rules) <= 4000
    assert rules[-1].remark.endswith(f"did not fit: {30 - len(rules)}.")


async def test_standing_decisions_are_listed_after_what_is_recalled(memory):
    await memory.put("standing", "Buttons are green.", summary="Green buttons.")
    await memory.put("proposed", "Buttons are red.", status="proposed")
    assert list(await memory.dossier()) == ["standing"]
    await memory.put("record")
    passages = await memory.dossier()
    assert list(passages) == ["record", "standing"]
    assert (passages["standing"].text, passages["standing"].summary_only) == ("Green buttons.", True)


async def test_an_old_entry_is_found_among_many_with_the_same_common_words(memory, monkeypatch):
    monkeypatch.setattr(fulltext, "_MOST_POSTINGS", 20)
    await memory.put("rare", "The job needs a zeppelin.")
    await memory.put("both")
    for number in range(200):
        await memory.put(f"filler-{number}", "A job." if number % 2 else "A queue.")
    assert (await memory.search("job zeppelin"))[0] == "rare"
    assert (await memory.search("job queue"))[0] == "both"
    await memory.index.read(lambda db: entries.remove(db, "rare"))
    assert await memory.search("zeppelin") == []
