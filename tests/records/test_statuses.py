import pytest

from roundtable.memory.records import parse_record

CONTEXT = "\n\n## Context\n\nJobs pile up.\n"


def status_of(text, name="0007-use-queues.md"):
    return parse_record(text, name).status


@pytest.mark.parametrize(
    "opening",
    [
        "# Queues\n\n## Status\n\nRejected",
        "# Queues\n\n## 📌 STATUS:\n\n❌ **REJECTED**",
        "# Queues\n\n## 1. Status\n\n:x: _Rejected_",
        "# Queues\n\n## Status: Rejected",
        "# Queues\n\n### **Status** - Rejected",
        "# Queues\n\n## Status\n\n### Rejected",
        "# Queues\n\n## Status\n\n`rejected`",
        "# Queues\n\n## Status\n\n    Rejected",
        "# Queues\n\n## Status\n\n<!-- proposed, accepted -->\nRejected",
        "#\xa0Queues\n\n##\u3000Status\n\nRejected",
        "#Queues\n\n##Status\nRejected",
        "Queues\n======\n\nStatus\n------\nRejected",
        "# Queues\n\n## Summary\n\n### Issue\n\nSlow.\n\n### Status\n\nRejected.",
        "# Queues\n\n* Status: rejected <!-- optional -->\n* Deciders: Ann",
        "# Queues\n\n- **Status:** Rejected",
        "# Queues\n\n- __Status__: Rejected",
        "# Queues\n\n    Status: Rejected",
        "# Queues\n\n> **Status**: [Rejected](https://example.org/pull/3)",
        "# Queues\n\n**Status**\n\nRejected",
        "# Queues\n\nStatus\n: Rejected",
        "# Queues\n\nStatus: Rejected\n---",
        "# Queues\n\n**Date:** 2024-03-01 | **Status:** Rejected",
        "# Queues\n\n**Owner:** Ann **Status:** Rejected",
        "# Queues\n\nOwner: Ann<br>Status: Rejected",
        "# Queues\n\nStatus\xa0:\xa0Rejected",
        "# Queues\n\n| Field | Value |\n|---|---|\n| **Status** | Rejected |",
        "# Queues\n\n| Status | Rejected |\n|:--|:--|\n| Author | Ann |",
        "# Queues\n\nStatus | Rejected\n--- | ---\nAuthor | Ann",
        "# Queues\n\n| Author | Date | Status |\n|---|---|---|\n| Ann | | Rejected |",
        "# Queues\n\n| Status | Date |\n|---|---|\n| Rejected | 2024-03-01 |",
        "# Queues\n\n| Status | Author |\n|---|---|\n| Rejected | Ann |",
        "# Queues\n\n| Status |\n|---|\n| Rejected |",
        "# Queues\n\n<table><tr><th>Status</th><td>Rejected</td></tr></table>",
        "# Queues\n\n![state](https://img.shields.io/badge/status-rejected-red)",
        "# Queues\n\n## Metadata\n\n- Owner: Ann\n- State: rejected",
        "# Queues\n\n**Rejected** on 2024-03-01",
        "# Queues\n\n> Note: this decision was rejected.",
        "# [Rejected] Queues",
        "---\nStatus: REJECTED\n---\n# Queues",
        "---\nstatus: [rejected]\n---\n# Queues",
        "+++\nstatus = 'rejected'\n+++\n# Queues",
        "<!-- SPDX-License-Identifier: MIT -->\n---\nstatus: rejected\n---\n# Queues",
        "# Очереди\n\n## Статус\n\nОтклонено",
        "# 队列\n\n状态：已拒绝",
        "# Warteschlangen\n\n- Status: abgelehnt",
    ],
)
def test_the_status_is_found_wherever_it_is_written(opening):
    assert status_of(opening + CONTEXT) == "rejected"


@pytest.mark.parametrize(
    "body",
    [
        "Status\n------\n\n**Rejected** 2024-03-01",
        ":Author: Ann\n:Status: Rejected",
        "+--------+----------+\n| Status | Rejected |\n+--------+----------+",
        "======  ========\nAuthor  Ann\nStatus  Rejected\n======  ========",
        ".. list-table::\n\n   * - Author\n     - Ann\n   * - Status\n     - Rejected",
        "Status\n******\n\n.. Accepted, once agreed\n\nRejected",
    ],
)
def test_the_status_is_found_in_restructured_text(body):
    assert status_of(f"Queues\n######\n\n{body}\n\nContext\n-------\n\nSlow.", "7.RST") == "rejected"


@pytest.mark.parametrize(
    ("written", "status"),
    [
        ("Approved", "accepted"),
        ("This ADR is accepted.", "accepted"),
        ("2024-03-01: Accepted", "accepted"),
        ("Accepted (was proposed by Ann)", "accepted"),
        ("Accepted. Rejected options are listed below.", "accepted"),
        ("Accepted, but may be superseded by ADR-9", "accepted"),
        ("Accepted\n\nSupersedes ADR-3 (deprecated)", "accepted"),
        ("Accepted\n\nAmended by [9. Retries](0009-retries.md)", "accepted"),
        ("Proposed\n\nAmended by [9. Retries](0009-retries.md)", "proposed"),
        ("Proposed → Accepted", "accepted"),
        ("Proposed, accepted, implemented", "accepted"),
        ("~~Rejected~~ Accepted", "accepted"),
        ("- [ ] Proposed\n- [x] Accepted\n- [ ] Rejected", "accepted"),
        ("Proposed | **Accepted** | Rejected", "accepted"),
        ("- Rejected 2022-01-05\n- Accepted 2023-02-06", "accepted"),
        ("| Date | Status |\n|---|---|\n| 2022-01-05 | Draft |\n| 2022-02-06 | Accepted |", "accepted"),
        ("Partly superseded", "accepted"),
        ("Superseded in part by ADR-9", "accepted"),
        ("Superseded by ADR-9 (partially)", "accepted"),
        ("Accepted; section 3 superseded by ADR-9", "accepted"),
        ("Pending", "proposed"),
        ("On hold", "proposed"),
        ("Not yet accepted", "proposed"),
        ("Proposed (to be accepted by the board)", "proposed"),
        ("Not accepted", "rejected"),
        ("Proposal rejected", "rejected"),
        ("Accepted, later deprecated", "deprecated"),
        ("Accepted\n\nSuperceded by [9. Retries](0009-retries.md)", "superseded"),
        ("Superseded by [Partial indexes only](0009-partial.md)", "superseded"),
        ("Withdrawn", "retracted"),
        ("Proposed | Accepted | Rejected", "unknown"),
        ("Ask Ann", "unknown"),
        ("", "unknown"),
    ],
)
def test_the_wording_maps_to_one_status(written, status):
    assert status_of(f"# Queues\n\n## Status\n\n{written}{CONTEXT}") == status


@pytest.mark.parametrize(
    "body",
    [
        "```\nStatus: rejected\n```",
        "## Context\n\nStatus: rejected",
        "## Context\n\n~~~md\n## Status\n\nRejected\n~~~",
        "Write it like this:\n\nStatus: rejected",
        "## Considered options\n\n### Cron\n\n#### Status\n\nRejected",
        "## Cron\n\n| Option | Status |\n|---|---|\n| Cron | Rejected |",
        "## Status codes\n\nRejected requests get 403.",
        "<!--\nStatus: rejected\n-->",
    ],
)
def test_an_example_is_not_the_status(body):
    assert status_of(f"# Queues\n\n{body}{CONTEXT}") == "unknown"


def test_a_status_may_close_the_record():
    assert status_of(f"# Queues{CONTEXT}\n## Status\n\nAccepted") == "accepted"
    assert status_of(f"# Queues{CONTEXT}\n---\n\nStatus: Accepted") == "accepted"


def test_a_status_is_found_under_a_title_that_speaks_of_templates():
    assert status_of("# ADR 7\n\n## Use templates\n\n### Status\n\nAccepted") == "accepted"
