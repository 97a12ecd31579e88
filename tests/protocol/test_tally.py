import pytest

from roundtable.protocol.sitting import Hear
from tests.protocol.helpers import Table, motion

CHOICE = {"options": ("Redis", "Memcached", "Neither")}


def outcome(table):
    if table.step == Hear(("amender",)):
        return "revision"
    gate = table.conclude().gate
    if gate.escalation:
        return "fault" if gate.escalation.is_fault else gate.escalation.reason
    return f"{gate.ruling.choice} {gate.ruling.margin}" + (" amended" if gate.ruling.amended else "")


@pytest.mark.parametrize(
    ("asked", "ballots", "expected"),
    [
        ({}, ("reject", "reject", "accept"), "reject 2-1"),
        ({}, ("reject", None, "reject"), "reject 2-0"),
        ({}, ("reject", "Z", "reject"), "reject 2-1"),
        ({}, ("reject!", "reject+", "escalate"), "reject 2-1"),
        ({"irreversible": True}, ("accept", "reject", "reject"), "reject 2-1"),
        ({}, ("accept", "accept", None), "fault"),
        ({}, ("accept", None), "fault"),
        ({}, ("escalate", "escalate", None), "fault"),
        ({}, ("accept", "accept", "A"), "fault"),
        ({}, ("accept", "accept", "Z!"), "fault"),
        (CHOICE, ("A", "A", "accept"), "fault"),
        ({}, ("escalate", "escalate!", "accept"), "referred"),
        ({}, ("accept", "accept", "accept"), "accept 3-0"),
        ({}, ("accept", "reject", "accept"), "accept 2-1"),
        ({}, ("accept", "escalate", "accept"), "accept 2-1"),
        ({}, ("accept", "accept+", "accept"), "accept 3-0"),
        ({}, ("accept", "accept+", "reject"), "accept 2-1 amended"),
        ({}, ("accept", "accept!", "reject"), "revision"),
        ({}, ("accept", "reject", "escalate"), "revision"),
        ({}, ("revise", "revise", "revise"), "revision"),
        ({"irreversible": True}, ("accept", "reject", "accept"), "revision"),
        ({"irreversible": True}, ("accept", "accept", "accept!"), "revision"),
        ({"irreversible": True}, ("accept", "accept", "accept"), "accept 3-0"),
        ({"irreversible": True}, ("accept", "accept+", "accept"), "accept 3-0 amended"),
        (CHOICE, ("B", "A", "B"), "B 2-1"),
        (CHOICE, ("A", "B", "C"), "revision"),
        (CHOICE, ("B", "A", "B!"), "revision"),
    ],
)
def test_the_first_line_that_fits_settles_a_round(asked, ballots, expected):
    assert outcome(Table(motion(**asked)).convene().vote(*ballots)) == expected


@pytest.mark.parametrize(
    ("second", "expected"),
    [
        (("accept", "reject", "reject"), "reject 2-1"),
        (("accept", "revise", "escalate"), "split"),
        (("revise", "revise", "revise"), "split"),
        (("accept", "reject", "accept"), "accept 2-1 amended"),
    ],
)
def test_the_second_round_is_counted_alone(second, expected):
    assert outcome(Table().convene().vote("accept", "reject", "revise").amend().vote(*second)) == expected


def test_a_verdict_on_a_changed_text_lists_every_winning_fix():
    table = Table().convene().vote("revise", "revise", "accept").amend().vote("accept", "accept+", "accept")
    verdict = table.conclude().gate.ruling
    assert (verdict.changes, verdict.fixes) == (("Shorter.",), ("The skeptic's fix.",))


@pytest.mark.parametrize(
    ("asked", "quorum", "ballots", "needed"),
    [
        ({}, 2, ("accept", "accept"), False),
        ({}, 3, ("reject", "reject"), False),
        (CHOICE, 2, ("B", "B"), False),
        ({}, 2, ("accept", "accept+"), True),
        ({}, 2, ("accept", "accept!"), True),
        ({}, 2, ("accept", "reject"), True),
        ({}, 2, ("reject", None), True),
        ({}, 3, ("accept", "accept"), True),
        ({"irreversible": True}, 2, ("accept", "accept"), True),
        (CHOICE, 2, ("A", "B"), True),
    ],
)
def test_a_thrifty_panel_calls_the_arbiter_unless_the_first_two_settle_it(asked, quorum, ballots, needed):
    table = Table(motion(**asked)).convene(arbiter="when_needed", quorum=quorum).vote(*ballots)
    assert (table.step == Hear(("arbiter",))) == needed
