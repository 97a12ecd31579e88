"""A file that cannot be used is named, and the rest go in."""

import errno
import os

from roundtable.base import limits
from roundtable.memory import changes, documents
from roundtable.memory.roots import Root, Roots
from roundtable.workspace.checkout import Checkout
from tests.memory.helpers import QUEUE, by_source, counts, queue_record, reasons, text

BAD = {
    "0002-binary.md": (b"\x89PNG\r\n\x1a\n\0\0", "binary"),
    "0003-huge.md": (b"x" * (limits.RECORD_BYTES + 1), "over the limit"),
    "0004-quote.md": ('---\ntitle: "unclosed\n---\n\nText.\n', "front matter"),
    "0005-empty.md": ("", "empty"),
    "0006-lists.md": ("# Lists\n\n" + "- - - - - - - - x\n" * 20_000, "lines and list items"),
    "0007-other.adoc": ("= A record\n", "not a Markdown"),
}


def test_each_bad_file_is_named_with_its_reason(client, repo):
    folder = queue_record(repo).parent
    for name, (content, _) in BAD.items():
        repo.write(f"docs/adr/{name}", content)
    os.mkfifo(folder / "0008-pipe.md")
    found = reasons(client.import_records(folder))
    assert "not a regular file" in found.pop("docs/adr/0008-pipe.md")
    assert set(found) == {f"docs/adr/{name}" for name in BAD}
    assert [name for name, (_, why) in BAD.items() if why not in found[f"docs/adr/{name}"]] == []
    assert set(by_source(client)) == {QUEUE}


def test_bad_files_that_reach_the_base_branch_do_not_stop_the_good_one(client, repo):
    queue_record(repo)
    client.import_records()
    for name, (content, _) in BAD.items():
        repo.write(f"docs/adr/{name}", content)
    repo.write("docs/adr/0008-caf\udce9.md", text("A"))
    (repo.path / "docs/adr/0009-link.md").symlink_to("0001-queue.md")
    repo.record("0010-good.md", "Good", "Yes.")
    repo.commit()
    assert set(by_source(client)) == {QUEUE, "docs/adr/0010-good.md"}


def test_odd_names_are_read_and_names_that_are_not_text_are_spelled_out(client, repo):
    odd = {f"docs/adr/{name}.md" for name in ("0001 a b", "0002\u3000決定", "-x:[*]", "0003\xa0é")}
    for name in (*odd, "docs/adr/a\nb.md", "docs/adr/caf\udce9.md"):
        repo.write(name, text("A"))
    assert set(reasons(client.import_records())) == {r"docs/adr/a\nb.md", r"docs/adr/caf\udce9.md"}
    assert set(by_source(client)) == odd


def test_links_bring_in_nothing_from_outside_and_nothing_twice(client, repo, tmp_path):
    folder = queue_record(repo).parent
    (tmp_path / "outside.md").write_text(text("Outside"))
    targets = {
        "out.md": tmp_path / "outside.md",
        "dead.md": "nothing.md",
        "loop.md": "loop.md",
        "twin.md": "0001-queue.md",
        "inside.md": repo.write("notes/b.txt", text("Inside")),
        "up": "..",
    }
    for name, target in targets.items():
        (folder / name).symlink_to(target)
    skipped = reasons(client.import_records(folder))
    assert set(skipped) == {f"docs/adr/{name}.md" for name in ("out", "dead", "loop", "twin")}
    assert set(by_source(client)) == {QUEUE, "docs/adr/inside.md"}


def test_a_record_that_turns_unreadable_keeps_its_last_good_text(client, repo):
    file = queue_record(repo)
    client.import_records()
    file.write_bytes(b"\0\1\2")
    assert counts(client.import_records()) == (0, 0, 0)
    assert len(client.search("PostgreSQL")) == 1


def test_a_folder_that_cannot_be_listed_is_named_and_its_records_stay(repo, monkeypatch):
    locked, scandir = queue_record(repo).parent, os.scandir

    def refuse(path):  # a file's mode would not stop root
        if str(path) == str(locked):
            raise PermissionError(errno.EACCES, "Permission denied", str(path))
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refuse)
    roots = Roots([Root(path="docs", recursive=True)])
    found = changes.of_import(roots, Checkout.around(repo.path), changes.Followed(), {QUEUE: True}, by_person=True)
    assert (found.skipped, found.wanted) == ({"docs/adr": "it cannot be read: Permission denied"}, {})


def test_what_an_import_has_parsed_is_not_parsed_again_nor_kept_afterwards():
    def stored():
        return documents.DocumentStored(source="a.md", text=text("A"), vouched_by=None, day_first=None)

    held = documents.parse(stored())
    assert documents.parse(stored()) is held
    del held
    assert stored() not in documents._parsed
