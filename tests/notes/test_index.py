import datetime

import pytest

from roundtable.base.errors import InvalidInput
from roundtable.client import Request
from tests.notes.helpers import FILE, NAME, SECRET, TITLE


def days_ago(days):
    return str(datetime.datetime.now().astimezone().date() - datetime.timedelta(days))


def test_tiers_order_the_index_and_mark_the_entries(notes):
    for tier in ("archive", "reference", "active", "always"):
        notes.add(f"Is {tier}", f"{tier} " * 100, tier=tier)
    listed = notes.index()["notes"]
    assert [note["tier"] for note in listed] == ["always", "active", "reference", "archive"]
    assert all(100 < len(note["line"]) <= 150 for note in listed)
    entries = {entry["title"]: (entry["always_on"], entry["status"]) for entry in notes.entries()}
    assert (entries["Is always"], entries["Is archive"]) == ((True, "accepted"), (False, "deprecated"))


def test_over_budget_the_proposal_is_just_enough(notes, repo):
    assert notes.index()["budget"] == 17 * 1024
    repo.write(".roundtable/notes.toml", "index_kb = 1\n")
    notes.add("Oldest", "Always " * 40, tier="always", date=days_ago(300))
    notes.add("Deploy", "Frozen " * 40, status=True, date=days_ago(15))
    for age in range(100, 106):
        change = notes.add(f"Aged {age}", f"Fact{age} " * 40, date=days_ago(age))
    assert "over its budget" in change["warnings"][0]
    demote = notes.index()["demote"]
    assert [(each["name"], each["to"]) for each in demote] == [("deploy", "archive"), ("aged-105", "reference")]
    assert notes.index(budget_kb=2)["warning"] is None
    for each in demote:
        notes.post("update", note=each["id"], tier=each["to"])
    assert (notes.index()["warning"], notes.index()["demote"]) == (None, [])


def test_a_status_goes_stale_until_it_is_said_again(notes, repo):
    status = {"title": "Deploy", "fact": "Frozen.", "status": True, "why": None, "how": None}
    notes.add(**status, date=days_ago(10))
    assert notes.entry()["summary"] == f"Status of {days_ago(10)}: Frozen."
    repo.write(".roundtable/notes.toml", "stale_after_days = 7\n")
    assert notes.entry()["summary"] == notes.entry()["text"] == f"Stale status of {days_ago(10)}: Frozen."
    assert "Stale" in notes.index()["notes"][0]["line"]
    assert notes.add(**status)["note"]["stale"] is False


def test_bad_settings_are_named_and_stop_nothing(notes, repo):
    notes.add()
    repo.write(".roundtable/notes.toml", "index_kb = 'big'\n")
    assert "index_kb" in notes.index()["skipped"][0]["reason"]
    assert notes.entry()["title"] == TITLE


def test_reading_changes_no_file_and_names_the_bad_ones(notes, repo):
    written = {
        "bom.md": "\ufeff---\ntitle: Marked\n---\nA.\n".encode(),
        "crlf.md": b"---\r\ntitle: Windows\r\n---\r\nB.\r\n",
        "quote.md": b'---\ntitle: "Open\n---\nC.\n',
        "binary.md": b"\x89PNG\0\0",
        "large.md": b"word " * 20_000,
    }
    files = [repo.write(f".roundtable/notes/{name}", content) for name, content in written.items()]
    index = notes.index()
    assert [note["title"] for note in index["notes"]] == ["Marked", "Windows"]
    assert [each["path"].rpartition("/")[2] for each in index["skipped"]] == ["binary.md", "large.md", "quote.md"]
    assert len(notes.entries()) == 2
    assert [file.read_bytes() for file in files] == list(written.values())
    with pytest.raises(InvalidInput, match="front matter"):
        notes.show("quote")


def test_hand_edits_are_followed_and_survive_a_reindex(notes, repo):
    notes.add()
    repo.write(FILE, "# Edited\n\nBy hand.\n")
    assert notes.entry()["title"] == "Edited"
    notes.client.send(Request("POST", "/v1/reindex", body={}))
    assert notes.entry()["title"] == "Edited"
    (repo.path / FILE).rename(repo.path / ".roundtable/notes/other.md")
    assert notes.entry()["source"] == ".roundtable/notes/other.md"


@pytest.mark.parametrize("by_hand", [False, True])
def test_a_removed_note_leaves_no_text(notes, repo, daemon, by_hand):
    notes.add(fact="The dingozz host is down.")
    assert b"dingozz" in daemon.stored_bytes()
    (repo.path / FILE).unlink() if by_hand else notes.post("remove", note=NAME)
    assert notes.entries() == []
    assert b"dingozz" not in daemon.stored_bytes()


def test_a_hand_written_secret_goes_no_further(notes, repo, daemon):
    file = repo.write(FILE, f"# Token\n\nUse {SECRET} to push.\n")
    assert "[redacted]" in notes.show()["text"]
    assert "[redacted]" in notes.entry()["text"]
    assert SECRET.encode() not in daemon.stored_bytes()
    with pytest.raises(InvalidInput, match="secret, on line 3"):
        notes.post("promote", note=NAME)
    notes.post("update", note=NAME, fact="It is in the vault.")
    assert SECRET not in file.read_text()
