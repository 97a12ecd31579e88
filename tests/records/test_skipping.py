import re

import pytest

from roundtable.memory.records import skip_reason

RECORD = "\n\n## Status\n\nAccepted\n\n## Context\n\nPages differ.\n\n## Decision\n\nShare one layout.\n"
LINKS = "- [One](0001-one.md)\n- [Two](0002-two.md)\n- [Three](0003-three.md)\n"
PROMPTS = "\n\n## Context\n\nWhat makes this necessary?\n\n## Decision\n\nWhat will we do?\n"


@pytest.mark.parametrize(
    ("name", "text", "reason"),
    [
        ("template.md", f"# Title{PROMPTS}", "template"),
        ("0000-ADR-Template.MD", f"# Our form{PROMPTS}", "template"),
        ("adr000-template.md", f"# Our form{PROMPTS}", "template"),
        ("_template.rst", "Title\n=====\n", "template"),
        ("team-template.md", f"# Our form{PROMPTS}", "template"),
        ("0099-template.md", f"# Title{PROMPTS}", "template"),
        ("new.md", "# {name the decision}\n\n## Context\n\n{say what led here}\n", "template"),
        ("blank.md", f"# NUMBER. TITLE\n\nDate: DATE\n\n## Status\n\nSTATUS{PROMPTS}", "template"),
        ("0000-copy-me.md", f"# ADR-NNNN: [Title]\n\nStatus: proposed | accepted | rejected{PROMPTS}", "template"),
        ("README.md", "# Decisions\n\nWe keep them here.\n\n## Status\n\nAccepted means agreed.", "index"),
        ("readme.fr.md", "# Décisions\n\nElles sont ici.", "index"),
        ("_index.md", "---\ntitle: Decisions\n---\nAll of them.", "index"),
        ("log.md", f"# Decision log\n\n{LINKS}", "index"),
        ("all.md", "# All\n\n| No | Status |\n|---|---|\n" + "| [1](1.md) | Accepted |\n" * 3, "index"),
        ("decisions.rst", "Decisions\n=========\n\n.. toctree::\n   :glob:\n\n   *\n", "index"),
        ("LICENSE.md", "Anyone may use this.", "licence"),
        ("0003-x.md", "", "empty"),
        ("0003-x.md", " \n<!-- later -->\n", "empty"),
        ("0003-x.md", f'---\nstatus: draft\ntitle: "Open\n---\n# Open{RECORD}', "front matter.*line 3"),
        ("0003-x.md", f"---\ntags: [a, b\n---\n# Open{RECORD}", "front matter"),
        ("0003-x.md", f"+++\ntitle = 'Open\n+++\n# Open{RECORD}", "front matter"),
    ],
)
def test_a_file_that_is_no_record_is_skipped_with_the_reason(name, text, reason):
    assert re.search(reason, skip_reason(text, name) or "")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("0004-project-templates.md", f"# Project templates{RECORD}"),
        ("0004-template.md", f"# Template{RECORD}"),
        ("0004-adr-template.md", f"# ADR template{RECORD}"),
        ("email-template.md", "# Email template\n\nWe use one for every message."),
        ("0005-index.md", "# Index\n\nWe index by date."),
        ("search-index.md", "# Search index\n\nWe rebuild it nightly."),
        ("README.md", f"# Share a layout{RECORD}"),
        ("index.md", f"# Share a layout{RECORD}"),
        ("0006-braces.md", "# Mark blanks with braces\n\n```\n{say what led here}\n{say what we do}\n```\n"),
        ("0007-forgot.md", "# Use queues\n\nStatus: proposed | accepted | rejected\nDate: YYYY-MM-DD\n\nJobs wait."),
        ("0008-stub.md", "# Rotate keys\n\n[Kept in the private repository](https://example.org/8)"),
        ("0009-roundup.md", f"# Retire three rules\n\n{LINKS}"),
        ("0010-tabs.md", "# Use tabs\n"),
        ("y.md", "In the context of jobs, facing delay, we decided for queues, accepting more parts."),
    ],
)
def test_a_real_record_is_kept(name, text):
    assert skip_reason(text, name) is None
