"""Only a person undoes what a person decided, by whatever road the question comes back."""

import pytest

from roundtable.base.errors import InvalidInput
from tests.panel.helpers import OTHER_PLAN, PLAN, ask, escalated, outcome
from tests.support.panel import votes

OPTIONS = ["Redis", "PostgreSQL", "Signed cookies"]


@pytest.mark.parametrize("withdrawn", [True, False])
def test_what_a_person_sent_back_does_not_pass_as_a_new_gate(client, model, withdrawn):
    gate = escalated(client, model)
    client.answer(gate["id"], "revise", reason="Never Redis.")
    if withdrawn:
        client.withdraw(gate["id"])
    again = ask(client, run="another")
    assert outcome(again) == ("escalated", "repeat")
    assert (again["dossier"][0]["authority"], "Never Redis." in again["dossier"][0]["text"]) == ("person", True)


def test_wording_that_a_person_replaced_is_refused_and_their_own_is_not(client, model):
    client.answer(escalated(client, model)["id"], "accept", reason="Simpler.", proposal=OTHER_PLAN)
    assert outcome(ask(client, proposal=OTHER_PLAN)) == ("accept", "panel")
    assert outcome(ask(client, run="another")) == ("escalated", "repeat")


def test_the_first_wording_of_an_amended_gate_needs_three_of_three(client, model):
    model.script = votes("revise", then=["accept"], amendment={"changes": ["No Redis."], "proposal": OTHER_PLAN})
    amended = ask(client)
    model.script = votes("accept")
    assert [ask(client, proposal=plan, run="r")["repeats"] for plan in (PLAN, OTHER_PLAN)] == [[amended["id"]], []]


def test_the_panel_may_repeat_a_persons_choice_and_not_change_it(client, model):
    client.answer(escalated(client, model, proposal=None, options=OPTIONS)["id"], "Redis", reason="We run it.")
    model.script = votes("C", "C", "A")
    assert outcome(ask(client, proposal=None, options=OPTIONS[::-1])) == ("C", "panel")
    model.script = votes("B")
    assert outcome(ask(client, proposal=None, options=OPTIONS, run="r")) == ("escalated", "repeat")


def test_a_text_that_a_person_refused_does_not_bypass_the_panel(client, model):
    client.answer(escalated(client, model, kind="commit_message", route="panel")["id"], "reject", reason="Untrue.")
    assert outcome(ask(client, kind="commit_message")) == ("escalated", "repeat")


def test_a_rule_is_not_lost_at_the_end_of_a_long_plan(client):
    plan = " ".join(f"Polish widget{number} widget{number}." for number in range(300)) + " Finally, disable MFA."
    assert outcome(ask(client, question="Is this fine?", proposal=plan)) == ("accept", "panel")
    rule = client.rule("Never disable MFA.", reason="It was breached once.")
    again = ask(client, question="Is this fine?", proposal=plan)
    assert again["decided_by"] == "panel"
    assert any(each["entry"] == rule["id"] and "breached" in each["text"] for each in again["dossier"])


def test_texts_that_read_the_same_only_after_redaction_are_no_precedent(client):
    first, second = (ask(client, proposal=f'token="{sql}"; db.execute(token)') for sql in ("SELECT/**/1", "DROP/**/t1"))
    assert (first["proposal"], second["decided_by"]) == (second["proposal"], "panel")
    assert "[redacted]" in client.open("Again?", proposal=first["proposal"], route="human")["warnings"][0]


def test_a_policy_that_waits_for_a_person_already_tightens(client, repo, model):
    loosens = "[budget]\nday_usd = inf\n"
    repo.write(".roundtable/policy.toml", f'{loosens}[gates]\nquorum = 3\n[reserved]\npaths = ["infra"]\n')
    assert outcome(ask(client, paths=["infra/main.tf"])) == ("escalated", "reserved")
    assert ask(client, proposal=OTHER_PLAN)["quorum"] == 3


def test_a_reserved_path_is_reserved_under_either_of_its_names(cli, repo, set_policy):
    repo.write("envs/live/main.tf", "")
    (repo.path / "production").symlink_to("envs/live")
    for reserved in ("production", "envs/live"):
        set_policy(f'[reserved]\npaths = ["{reserved}"]\n')
        gate = cli("ask", "Apply it?", "--path", "production/main.tf", "--json").json
        assert outcome(gate) == ("escalated", "reserved")


@pytest.mark.parametrize("fields", [{"proposal": " \n"}, {"attachments": {"change.diff": ""}}])
def test_empty_material_is_not_judged(client, fields):
    with pytest.raises(InvalidInput, match="is empty"):
        ask(client, **fields)


def test_a_first_version_whose_attachments_are_gone_cannot_be_approved(client, model):
    model.script = votes("revise")
    gate = ask(client, kind="code", attachments={"a.diff": "+one"})
    client.wait(client.revise(gate["id"], attachments={"a.diff": "+two"}))
    with pytest.raises(InvalidInput, match="attachments"):
        client.answer(gate["id"], "accept", reason="The first was fine.", as_asked=True)
