import pytest
from pydantic import ValidationError

from roundtable.base.errors import InvalidInput
from roundtable.protocol import events
from roundtable.protocol.calls import Usage
from roundtable.protocol.sitting import overtaken
from roundtable.protocol.transcript import Transcript, replay
from tests.protocol.helpers import Table, ballot, ruling

ACCEPTED = events.Decided(ruling=ruling())


@pytest.mark.parametrize(
    "table",
    [
        Table().add(ACCEPTED),
        Table().convene().vote("accept", "accept").add(ACCEPTED),
        Table().convene().vote("accept", "accept", None).add(ACCEPTED),
        Table().convene().vote("accept", "accept", "accept").escalate("split"),
        Table().convene().vote("reject", "reject", "reject").escalate("outage"),
        Table().convene().vote("reject", "reject", "reject").convene(),
        Table().convene().vote("reject", "reject", "reject").call("amender"),
        Table(route="human").add(ACCEPTED),
        Table(route="human").add(events.Decided(ruling=ruling(by="bypass"))),
        Table(route="bypass").add(events.Decided(ruling=ruling(by="human"))),
    ],
)
def test_the_first_event_that_the_rules_would_not_give_is_named(table):
    assert replay(table.transcript).difference.startswith(f"Event {len(table.lines)} ")


@pytest.mark.parametrize(
    "table",
    [
        Table(route="bypass").add(events.Decided(ruling=ruling(by="bypass"))),
        Table(route="precedent").add(events.Decided(ruling=ruling(by="precedent"))),
        Table(route="human").escalate("reserved").add(events.Answered(ruling=ruling(by="human"), version=1)),
        Table(route="human").escalate("project_changed"),
        Table().escalate("too_large"),
        Table().convene().call("advocate").escalate("internal"),
        Table().convene().vote("accept", "accept", "accept").escalate("memory"),
    ],
)
def test_other_routes_and_outside_faults_replay(table):
    assert replay(table.transcript).difference is None


def test_a_late_ruling_replays_only_with_the_verdict_that_it_held_back():
    def held_back(**changes):
        table = Table().convene().vote("accept", "accept", "accept")
        return replay(table.add(overtaken(table.step.event.ruling.model_copy(update=changes), ["g-other"])).transcript)

    assert held_back().difference is None
    assert held_back(margin="2-1").difference


def test_events_out_of_order_are_bad_input():
    table = Table().convene()
    uncalled = table.lines[1].model_copy(
        update={"event": events.Voted(ballot=ballot("skeptic", "accept"), usage=Usage())}
    )
    for lines in ([], table.lines[1:], [*table.lines, uncalled]):
        with pytest.raises(InvalidInput):
            replay(Transcript(gate="g-test", project="project", lines=lines))


@pytest.mark.parametrize(
    ("written", "damaged"),
    [
        ('"skeptic":"anthropic:skeptic",', ""),
        ('"revision_seconds":3600.0', '"revision_seconds":1e300'),
        ('"deadline":"2026-01-01T01:00:07Z"', '"deadline":"2026-01-01T01:00:07"'),
    ],
)
def test_values_that_the_rules_could_not_work_with_are_refused_on_reading(written, damaged):
    text = Table().convene(revise="caller").vote("revise", "revise", "revise").conclude().transcript.model_dump_json()
    with pytest.raises(ValidationError):
        Transcript.model_validate_json(text.replace(written, damaged))
