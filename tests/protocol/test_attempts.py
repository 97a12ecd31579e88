import pytest

from roundtable.protocol import events
from roundtable.protocol.calls import Fault, Usage
from roundtable.protocol.sitting import MAX_PAUSES, reason_to_give_up
from tests.protocol.helpers import Table


def attempts_before_giving_up(kind):
    table = Table().convene(attempts=3)
    for made in range(100):
        if fault := reason_to_give_up(table.gate, "skeptic"):
            return made, fault.kind
        table.call("skeptic")
        if kind != "interrupted":
            table.add(events.CallFailed(task="skeptic", fault=Fault(kind=kind, message="No."), usage=Usage()))
    return None


@pytest.mark.parametrize("kind", ["outage", "cut_off", "malformed", "interrupted"])
def test_what_may_pass_is_tried_a_bounded_number_of_times(kind):
    assert attempts_before_giving_up(kind) == (3, kind)


@pytest.mark.parametrize("kind", ["denied", "refusal", "too_large"])
def test_what_would_only_fail_again_is_tried_once(kind):
    assert attempts_before_giving_up(kind) == (1, kind)


def test_a_usage_limit_uses_up_no_attempt_but_is_not_waited_out_for_ever():
    assert attempts_before_giving_up("usage_limit") == (MAX_PAUSES + 1, "usage_limit")
