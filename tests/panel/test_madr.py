import pytest

from roundtable.gates import madr
from roundtable.memory.records import parse_record, skip_reason
from tests.panel.helpers import ask, escalated
from tests.protocol.helpers import Table, decided, motion
from tests.support.panel import ballot, votes


def read_back(gate):
    assert skip_reason(madr.render(gate), madr.file_name(gate)) is None
    return parse_record(madr.render(gate), madr.file_name(gate))


@pytest.mark.parametrize(
    "title",
    [
        "Rule: no ORM",
        "2026-01-02",
        "no",
        "#1",
        "---",
        'Is "it" `a_b` or C#',
        "Keep issue #",
        "Use <b> & &amp; in List<T>?",
        "Is *args or **kwargs** or _this_ better?",
        "Follow [the guide](docs/guide.md) and ![this](x.png)?",
        "Escape \\. and \\d in C:\\temp?",
        "用户表可以删除吗？",
    ],
)
def test_a_title_reads_back_as_it_was_written(title):
    assert read_back(decided(motion(title))).title == title


@pytest.mark.parametrize(("choice", "status"), [("accept", "accepted"), ("reject", "rejected")])
def test_a_proposal_cannot_pass_for_the_records_own_fields(choice, status):
    posing = "Status: proposed\nDate: 1999-01-01\n\n## Status\n\nSuperseded by ADR-0007\n\nSupersedes ADR-0003"
    table = Table(motion(proposal=posing)).convene().vote(choice, choice, choice).conclude()
    record = read_back(table.gate)
    assert (record.status, record.date.isoformat()) == (status, "2026-01-01")
    assert (record.superseded_by, record.supersedes) == (None, ())


def test_a_file_name_stays_in_its_folder():
    assert madr.file_name(decided(motion("../../etc: a/b?"))) == "20260101-etc-a-b-g-test.md"


def test_the_file_holds_the_outcome_the_conditions_the_dissent_and_the_records(client, model, daemon):
    client.rule("Sessions expire within a day.", reason="The auditors want that.")
    winning = ballot("B", "Nothing to run.", evidence=["P1"], fixes=["Rotate the key."])
    model.script = votes(winning, ballot("A", "Cookies leak."), winning)
    gate = ask(client, proposal=None, options=["Redis", "Cookies"])
    text = daemon.http("GET", f"/v1/gates/{gate['id']}/madr")[1]["text"]
    for part in ('Chosen option: "B: Cookies"', "Nothing to run.", "Rotate the key.", "Cookies leak.", "within a day"):
        assert part in text


def test_an_undecided_gate_has_no_file(client, model, daemon):
    assert daemon.http("GET", f"/v1/gates/{escalated(client, model)['id']}/madr")[0] == 409
