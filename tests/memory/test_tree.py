"""A tree reports each change at once, whether it scans or is watched."""

import pytest

from roundtable.workspace import tree as trees
from roundtable.workspace.tree import Tree
from tests.support.daemon import Repository


@pytest.fixture(params=["scanned", "watched"])
def tree(request, tmp_path, monkeypatch):
    monkeypatch.setattr(trees, "WATCHED_FROM", 5 if request.param == "watched" else 1000)
    for number in range(5):
        Repository(tmp_path).write(f"top/docs/{number}.md", "old")
    places = [(place, lambda folder: True) for place in ("top/docs", "later", "one.md")]
    tree = Tree(tmp_path, places, lambda path: path.endswith(".md"))
    assert len(tree.changes()) == 5
    return tree


def test_each_change_is_reported_once_by_the_next_look(tree, tmp_path):
    files = Repository(tmp_path)
    for name in ("top/docs/0.md", "top/docs/new.md", "top/docs/a/b/c.md", "top/docs/a/b/c.md", "later/a.md", "one.md"):
        with files.write(name, "").open("a") as file:
            file.write("x" * (len(tree.files) + 1) * 7)
        files.write("top/docs/other.txt", name)
        assert (tree.changes(), tree.changes()) == ({name}, set())
    (tmp_path / "top/docs/1.md").rename(tmp_path / "top/docs/a/1.md")
    assert tree.changes() == {"top/docs/1.md", "top/docs/a/1.md"}
    before = {path for path in tree.files if path.startswith("top/")}
    (tmp_path / "top").rename(tmp_path / "moved")
    assert tree.changes() == before


def test_a_name_that_is_not_text_hides_no_other_change(tree, tmp_path):
    for name in ("caf\udce9.txt", "0.md"):
        Repository(tmp_path).write(f"top/docs/{name}", "newer")
    assert tree.changes() == {"top/docs/0.md"}


@pytest.mark.parametrize("tree", ["watched"], indirect=True)
def test_a_large_tree_is_not_listed_again_for_an_edit(tree, tmp_path, monkeypatch):
    (tmp_path / "top/docs/0.md").write_text("newer")
    monkeypatch.setattr(trees.os, "scandir", None)
    changed = tree.changes()
    monkeypatch.undo()
    assert changed == {"top/docs/0.md"}
