import pytest

from roundtable.base.errors import InvalidInput
from roundtable.projects.policy_files import read_policy
from roundtable.protocol import events
from roundtable.protocol.motion import Attachment
from roundtable.protocol.routing import AskedBefore, route
from tests.protocol.helpers import Table, decided, motion

POLICY = read_policy('[reserved]\npaths = ["billing"]')


def routed(asked, earlier=None, *, unchanged=True, ruled_since=False):
    return route(asked, POLICY, earlier and AskedBefore(earlier, unchanged, ruled_since))


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, "panel"),
        ({"kind": "business"}, "human"),
        ({"kind": "business", "at_least": "panel"}, "human"),
        ({"at_least": "human"}, "human"),
        ({"kind": "commit_message"}, "bypass"),
        ({"kind": "commit_message", "paths": ("billing/tax.py",)}, "human"),
        ({"kind": "commit_message", "at_least": "panel"}, "panel"),
        ({"kind": "commit_message", "irreversible": True}, "panel"),
        ({"kind": "commit_message", "proposal": "x" * 2001}, "panel"),
        ({"kind": "commit_message", "question": "x" * 2001}, "panel"),
        ({"kind": "commit_message", "options": ("One", "Two")}, "panel"),
        ({"kind": "commit_message", "attachments": (Attachment(name="a.diff", text="+"),)}, "panel"),
    ],
)
def test_a_caller_can_tighten_the_route_and_never_loosen_it(fields, expected):
    assert routed(motion(**fields)) == expected


def test_an_unknown_kind_is_an_error_that_lists_the_known():
    with pytest.raises(InvalidInput, match=r"'comit'.*commit_message"):
        routed(motion(kind="comit"))


@pytest.mark.parametrize("choice", ["accept", "reject"])
def test_what_is_reserved_goes_to_a_person_before_any_precedent(choice):
    asked = motion(kind="business")
    assert routed(asked, decided(asked, choice=choice, by="human")) == "human"


def test_a_no_comes_before_a_bypass():
    asked = motion(kind="commit_message")
    assert routed(asked, decided(asked, choice="reject", by="human")) == "precedent"


def test_a_bypass_is_never_precedent():
    asked = motion(kind="commit_message")
    assert routed(asked, decided(asked, by="bypass")) == "bypass"


def test_an_open_gate_is_joined_and_a_withdrawn_one_is_not():
    assert routed(motion(), Table().gate) == routed(motion(), Table().escalate().gate) == "same_gate"
    assert routed(motion(), Table().add(events.Withdrawn()).gate) == "panel"


def test_a_no_is_given_again_whatever_has_changed():
    asked = motion(irreversible=True, at_least="panel")
    refused = decided(asked, choice="reject", by="human", scope="once")
    assert routed(asked, refused, unchanged=False, ruled_since=True) == "precedent"


@pytest.mark.parametrize(
    ("fields", "ruled", "since", "expected"),
    [
        ({}, {}, {}, "precedent"),
        ({"run": "r1"}, {"by": "human", "scope": "run"}, {}, "precedent"),
        ({}, {"by": "human", "scope": "once"}, {}, "panel"),
        ({"irreversible": True}, {"by": "human"}, {}, "panel"),
        ({"at_least": "panel"}, {}, {}, "panel"),
        ({}, {}, {"unchanged": False}, "panel"),
        ({}, {}, {"ruled_since": True}, "panel"),
    ],
)
def test_a_yes_is_given_again_only_while_all_its_conditions_hold(fields, ruled, since, expected):
    asked = motion(**fields)
    assert routed(asked, decided(asked, **ruled), **since) == expected
