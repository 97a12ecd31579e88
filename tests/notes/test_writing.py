from concurrent.futures import ThreadPoolExecutor

import pytest

from roundtable.base.errors import Conflict, InvalidInput, NotFound
from tests.notes.helpers import FACT, FILE, NAME, SECRET, TITLE


def test_a_note_is_a_file_named_after_its_lesson_that_git_ignores(notes, repo):
    note = notes.add(module="src/db/")["note"]
    assert note["source"] == f".roundtable/notes/src/db/{NAME}.md"
    assert f"{FACT}\n\n**Why:** It broke" in (repo.path / note["source"]).read_text()
    assert repo.git("status", "--porcelain") == ""
    (found,) = notes.client.search("seeding migrations")
    assert (found["id"], found["kind"], found["authority"]) == (note["id"], "note", "note")
    assert (found["type"], found["paths"]) == ("working", ["src/db"])


def test_titles_read_back_the_same(notes):
    titles = ["Rule: no ORM", "2026-01-02", "no", "#1", "不要使用 ORM", "نمی\u200cخواهیم", "🔥", '"a" \\ [b', "README"]
    titles += ["../../up", "C++", "C#", "語" * 200, "---"]
    for number, title in enumerate(titles):
        assert notes.add(title, f"Fact {number}.")["outcome"] == "added"
        assert notes.show(title)["title"] == title
    assert sorted(entry["title"] for entry in notes.entries()) == sorted(titles)


def test_one_note_stored_twice_is_one_note(notes, repo):
    notes.add()
    before = (repo.path / FILE).read_bytes()
    assert [notes.add(**more)["outcome"] for more in ({}, {"layer": "personal"})] == ["unchanged"] * 2
    assert (repo.path / FILE).read_bytes() == before
    assert notes.add(layer="shared")["outcome"] == "promoted"
    assert notes.names() == [NAME]


def test_a_contradiction_is_live_and_the_old_fact_is_history(notes):
    notes.add("The database", "db=mysql")
    assert notes.add("The database", "db=postgres")["outcome"] == "corrected"
    notes.post("update", note="the-database", fact="db=sqlite")
    note = notes.show("the-database")
    assert note["fact"] == "db=sqlite"
    assert "db=mysql" in note["text"]
    assert "db=postgres" in note["text"]
    assert "mysql" not in notes.entry()["text"]


def test_a_second_case_joins_the_first_once(notes):
    notes.add()
    assert [notes.add(why="It broke staging.")["outcome"] for _ in range(2)] == ["joined", "unchanged"]
    notes.post("case", note=NAME, case="And the demo.")
    assert all(word in notes.entry()["text"] for word in ("nightly", "staging", "demo"))


def test_a_near_duplicate_is_kept_and_pointed_out(notes):
    notes.add()
    notes.add("Pin the linter", "New versions add rules.")
    change = notes.add("Seeding needs migrations", "Seeding never fails without migrations.")
    assert (change["outcome"], [each["name"] for each in change["similar"]]) == ("added", [NAME])


def test_two_modules_can_share_a_title(notes):
    ids = [notes.add("Running tests", fact, module=module)["note"]["id"] for module, fact in (("a", "X"), ("b", "Y"))]
    assert [notes.show(each)["fact"] for each in ids] == ["X", "Y"]
    with pytest.raises(Conflict, match=ids[1]):
        notes.show("Running tests")


def test_an_update_keeps_what_a_person_added(notes, repo):
    own = ["# my comment", "owner: Ana", "<!-- aside -->", "## Links", "See the wiki."]
    text = "---\n{}\n{}\ntier: active\n---\n# Seeds\n\nOld.\n\nWhy: so\n{}\n\n{}\n\n{}\n".format(*own)
    file = repo.write(FILE, text.replace("\n", "\r\n"))
    note = notes.post("update", note=NAME, fact="New.", tier="always")["note"]
    assert (note["title"], note["fact"], note["why"], note["tier"]) == ("Seeds", "New.", "so", "always")
    assert all(f"{line}\r\n".encode() in file.read_bytes() for line in own)


def test_writers_at_once_lose_nothing(notes, agents_notes):
    notes.add()

    def write(number):
        agents_notes.add(f"Lesson {number}", f"Fact {number}")
        agents_notes.post("case", note=NAME, case=f"Case {number}.")

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(write, range(12)))
    assert len(notes.entries()) == 13
    assert notes.show()["text"].count("Case ") == 12


@pytest.mark.parametrize("field", ["title", "fact", "why", "how", "module"])
def test_a_secret_is_refused(notes, repo, field):
    with pytest.raises(InvalidInput, match=f"`{field}` holds what looks like a secret") as refusal:
        notes.add(**{field: f"Use {SECRET}"})
    assert SECRET not in str(refusal.value)
    assert not (repo.path / ".roundtable").exists()


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"module": "../out"}, "not a path inside"),
        ({"module": "/out"}, "not a path inside"),
        ({"paths": ["a\\..\\..\\b"]}, "not a path inside"),
        ({"why": None}, "needs `why`"),
        ({"title": "a\nb"}, "one line"),
        ({"fact": " "}, "empty"),
        ({"fact": "x" * 4001}, "4000"),
        ({"fact": "a\nWhy: b"}, "code fence"),
        ({"date": "2999-01-01"}, "has not come"),
        ({"status": True, "layer": "shared"}, "cannot be a shared rule"),
    ],
)
def test_bad_input_names_its_cause(notes, given, cause):
    with pytest.raises(InvalidInput, match=cause):
        notes.add(**given)
    assert notes.names() == []


def test_code_in_a_note_reads_back(notes):
    how = "```sh\n# first\nmake migrate\n\nmake seed\n```"
    assert notes.add(how=how)["note"]["how"] == how
    assert notes.post("update", note=TITLE, how="Just `make`.")["note"]["how"] == "Just `make`."


def test_a_link_does_not_lead_a_note_out_of_its_folder(notes, repo):
    notes.add()
    (repo.path / "src").mkdir()
    (repo.path / ".roundtable/notes/src").symlink_to(repo.path / "src")
    with pytest.raises(InvalidInput, match="link"):
        notes.add("Another", "Thing.", module="src")
    assert list((repo.path / "src").iterdir()) == []


def test_an_unknown_note(notes):
    with pytest.raises(NotFound, match="note list"):
        notes.post("remove", note="../../README")
