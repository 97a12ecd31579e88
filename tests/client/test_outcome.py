import pytest

from roundtable.base.errors import RoundtableError
from roundtable.client import Outcome

ACCEPTED = {"id": "g-1", "state": "decided", "verdict": "accept", "amended": False, "forgotten": False, "options": []}


@pytest.mark.parametrize(
    ("change", "status"),
    [
        ({}, 0),
        ({"verdict": "B", "options": [{"id": "A"}, {"id": "B"}]}, 0),
        ({"state": "withdrawn"}, 1),
        ({"forgotten": True}, 1),
        ({"verdict": "reject"}, 3),
        ({"state": "escalated"}, 4),
        ({"state": "deliberating"}, 4),
        ({"state": "a-later-versions"}, 4),
        ({"amended": True}, 5),
        ({"state": "needs_revision"}, 5),
    ],
)
def test_only_a_plain_approval_is_zero_and_only_it_is_true(change, status):
    outcome = Outcome.of(ACCEPTED | change)
    assert (int(outcome), bool(outcome)) == (status, status == 0)


@pytest.mark.parametrize("verdict", [None, "revise", "escalate", "A"])
def test_a_verdict_that_is_not_understood_is_no_approval(verdict):
    with pytest.raises(RoundtableError, match="does not know"):
        Outcome.of(ACCEPTED | {"verdict": verdict})
