import datetime

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from roundtable.memory.knowledge.formatting import Draft, as_markdown, slug_of
from roundtable.memory.knowledge.links import Link
from roundtable.memory.knowledge.parsing import is_knowledge_file, parse_knowledge, skip_reason

SOURCE = ".minerva/knowledge/012-bug-lost-jobs.md"
DAY = datetime.date(2026, 3, 4)
PIECES = [
    *("\n", "\n\n", "\r", " ", "    ", "#", "# ", "## Related\n", "## Status\n", "```", "~~~", "`", "---\n", "===\n"),
    *("- ", "> ", "[[", "]]", "[[001-bug-a]]", " — ", "supersedes", "superseded by", "<!--", "-->", "&amp;", "&#35;"),
    *(
        "<!-- superseded-by: 7 -->",
        "**Retracted**: yes",
        "**Theme**: x",
        "title: ",
        "<h2>Related</h2>",
        "<pre>",
        "a/b.py",
    ),
]
TEXTS = st.lists(
    st.sampled_from(PIECES) | st.text(st.characters(categories=("L", "M", "N", "P", "S", "Z")), max_size=4), max_size=14
).map("".join)
WORDS = TEXTS.filter(str.strip)


def read(text, source=SOURCE):
    return parse_knowledge(text, source)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (".roundtable/knowledge/2026-01-02-bug-a.md", True),
        ("/srv/app/.minerva/knowledge/001-bug-a.md", True),
        (".minerva/decisions/001-a.md", True),
        (".minerva/worktrees/x/.minerva/knowledge/001-bug-a.md", False),
        (".minerva/work/001-a/proposal.md", False),
        (".roundtable/knowledge/diagram.png", False),
        ("docs/knowledge/a.md", False),
    ],
)
def test_entries_are_known_by_their_folder(source, expected):
    assert is_knowledge_file(source) is expected


def test_what_is_no_entry_says_why():
    assert "derived" in skip_reason("# Index", ".minerva/knowledge/index.md")
    assert "derived" in skip_reason("# Themes", ".minerva/knowledge/overview.md")
    assert "empty" in skip_reason(" \n", SOURCE)
    assert "front matter" in skip_reason('---\ntitle: "open\n---\n# A', SOURCE)
    assert skip_reason("# The index is slow", ".minerva/knowledge/003-bug-index.md") is None


@pytest.mark.parametrize(
    "head",
    [
        "# Lost jobs\n\n**Date**: 2026-03-04\n**Type**: pattern\n**Theme**: queue\n**Summary**: Jobs get lost.\n",
        "# Lost jobs\n**Date:** 4 March 2026\n**Theme:** queue\n**Summary:** Jobs get\nlost.\n",
        "# Lost jobs\n\nDate: 2026-03-04\nTheme: queue\nSummary: Jobs get lost.\n",
        "# Lost jobs\n\n- **Date**: 2026-03-04\n- **Theme**: queue\n",
        "\ufeff---\r\ndate: 2026-03-04\r\ntheme: queue\r\ndescription: Jobs get lost.\r\n---\r\n# Lost jobs\r\n",
        "---\ntitle: Lost jobs\ndate: 2026-03-04\ntheme: queue\n---\n",
        "**Date**: 2026-03-04\n**Theme**: queue\n",
    ],
)
def test_fields_are_read_however_they_are_written(head):
    entry = read(f"{head}\n## Finding\n\nJobs get lost. It is a race.\n")
    assert (entry.record.title, entry.record.date, entry.record.status) == ("Lost jobs", DAY, "accepted")
    assert (entry.type, entry.theme, entry.summary) == ("bug", "queue", "Jobs get lost.")


def test_the_name_gives_what_the_text_lacks():
    dated = read("Only a line.", ".minerva/knowledge/2026-03-04-pattern-retry-twice.md")
    assert (dated.record.title, dated.record.date, dated.type) == ("Retry twice", DAY, "pattern")
    assert read("# A", ".minerva/decisions/004-bug-tracker.md").type == "decision"
    assert read("# A\nType: constraint", ".minerva/knowledge/004-a.md").type == "constraint"


@pytest.mark.parametrize(
    ("related", "expected"),
    [
        *((f"- [[a]] {dash} builds on", [("a", "builds on")]) for dash in ("—", "–", "-", "--", ":")),
        ("- [[a]] — builds on the\n  earlier fix\n* [[b]]", [("a", "builds on the earlier fix"), ("b", "")]),
        ("- [[a]]\n  — supersedes", [("a", "supersedes")]),
        ("- [[a]], [[b]] and [[c]] — see also", [("a", "see also"), ("b", "see also"), ("c", "see also")]),
        ("- [[a]] — builds on; [[b]] — contradicts", [("a", "builds on"), ("b", "contradicts")]),
        ("- Supersedes [[a]] and [[b]], see [[c]]", [("a", "Supersedes"), ("b", "Supersedes"), ("c", "see")]),
        ("- [[dir/a.md#Finding|the race]] (see also)", [("a", "see also")]),
        ("- `[[a]]` is the syntax\n\n```\n## Related\n- [[b]]\n```", []),
        ("- [[old]]\n\n## Related\n\n- [[a]]", [("a", "")]),
    ],
)
def test_links(related, expected):
    assert [(link.stem, link.label) for link in read(f"# T\n\n## Related\n\n{related}\n").links] == expected


@pytest.mark.parametrize(
    ("text", "successor", "replaced"),
    [
        ("## Related\n- [[a]] — superseded by", "a", ()),
        ("## Related\n- [[a]] — supersedes: only the new way works", None, ("a",)),
        ("## Related\n- [[a]] — supersedes in part", None, ()),
        ("## Related\n- [[a]] — superseded by [[b]]", None, ()),
        ("## Related\n- [[a]] — superseded by this entry", None, ()),
        ("<!-- superseded-by: 015 -->", "015", ()),
        ("<!-- superseded-by: 015 -->\n## Related\n- [[015-bug-b]] — superseded by", "015-bug-b", ()),
        ("```\n<!-- superseded-by: 015 -->\n```\nWrite `<!-- superseded-by: 016 -->`.", None, ()),
        ("**Retracted**: wrong\n## Related\n- [[a]] — supersedes", None, ()),
    ],
)
def test_supersession(text, successor, replaced):
    record = read(f"# T\n\n{text}\n").record
    assert (record.superseded_by, record.supersedes) == (successor, replaced)
    assert (record.status == "superseded") == bool(successor)


def test_files_are_told_from_other_words():
    text = """# T
**Context**: .minerva/work/001-x/proposal.md

## Finding
See `src/queue.py:12`, `setup.cfg`, `jobs/` and lib/db.ts. Also [the schema](../../db/schema.sql).
Not Node.js, Vue.js/Next.js, and/or, `os.path`, `*.py`, `/etc/app.conf`, `../up.py` or https://example.com/a.py.
"""
    assert read(text).paths == ("src/queue.py", "setup.cfg", "jobs/", "lib/db.ts", "db/schema.sql")


@settings(derandomize=True, max_examples=300, deadline=None)
@given(TEXTS | st.text(), st.sampled_from([SOURCE, ".minerva/knowledge/2026-99-99.md", ".minerva/decisions/-.md"]))
def test_any_text_is_read(text, source):
    entry = read(text, source)
    assert entry.record.title
    assert all(link.stem for link in entry.links)
    assert skip_reason(text, source) != ""


@settings(derandomize=True, max_examples=300, deadline=None)
@given(WORDS, WORDS, WORDS, WORDS)
@example("#", "&amp;", "-->", "- <!--")
def test_any_words_read_back_as_words(title, theme, finding, context):
    links = (Link("002-bug-b", "builds on"),)
    draft = Draft(type="bug", title=title, theme=theme, finding=finding, context=context, links=links)
    entry = read(as_markdown(draft, DAY))
    assert (entry.record.title, entry.theme) == (" ".join(title.split()), " ".join(theme.split()))
    assert (entry.record.status, entry.record.date, entry.links) == ("accepted", DAY, links)
    assert [section.heading for section in entry.record.sections] == ["", "Context", "Finding", "Related"]
    assert not set(slug_of(title)) & set("/\\. ")
