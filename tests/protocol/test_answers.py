import pytest

from roundtable.base.errors import Conflict, InvalidInput
from roundtable.protocol import rulings
from tests.protocol.helpers import PROPOSAL, START, Table, decided, motion

LANGUAGES = motion(options=("C", "Go", "Rust"))


def answer(table, choice, **fields):
    usual = {"reason": "So.", "person": "ana", "scope": "standing", "version": None, "proposal": None}
    return rulings.answer(table.gate, choice, revision_deadline=START, **usual | fields).ruling


def waiting_for_revision(proposal):
    return Table(motion(proposal=proposal)).convene(revise="caller").vote(*["revise"] * 3).conclude().gate


@pytest.mark.parametrize(("written", "meant"), [("b", "B"), (" rust ", "C"), ("Option C", "C"), ("REJECT", "reject")])
def test_an_option_is_named_by_its_letter_or_its_text(written, meant):
    assert answer(Table(LANGUAGES).escalate(), written).choice == meant


def test_a_word_that_names_two_options_is_not_guessed_at():
    with pytest.raises(InvalidInput, match=r"option A.*option C"):
        answer(Table(LANGUAGES).escalate(), "C")


@pytest.mark.parametrize(
    ("asked", "choice"), [(LANGUAGES, "accept"), (LANGUAGES, "D"), (None, "A"), (None, "escalate")]
)
def test_a_person_too_may_choose_only_what_is_offered(asked, choice):
    with pytest.raises(InvalidInput, match="does not offer"):
        answer(Table(asked).escalate(), choice)


def test_an_answer_to_an_earlier_version_is_a_conflict():
    table = Table().convene().vote(*["revise"] * 3).amend().escalate()
    with pytest.raises(Conflict, match="version 2"):
        answer(table, "accept", version=1)
    assert answer(table, "accept", version=2).amended
    assert not answer(table, "accept", proposal=PROPOSAL).amended


def test_a_persons_own_wording_makes_the_approval_amended():
    edited = answer(Table().escalate(), "accept", proposal="Cache it for a minute.")
    assert (edited.amended, edited.proposal) == (True, "Cache it for a minute.")


@pytest.mark.parametrize("choice", ["reject", "revise"])
def test_a_persons_own_wording_goes_only_with_an_approval(choice):
    with pytest.raises(InvalidInput, match="approval"):
        answer(Table().escalate(), choice, proposal="Cache it for a minute.")


def test_following_the_panels_advice_keeps_its_conditions():
    table = Table().convene(autonomy="advisory").vote("accept", "accept+", "reject").conclude()
    assert answer(table, "accept").fixes == ("The skeptic's fix.",)


def test_a_ruling_for_the_run_needs_a_run():
    with pytest.raises(InvalidInput, match="no run"):
        answer(Table().escalate(), "accept", scope="run")


def test_overturning_a_no_on_a_choice_must_name_the_option():
    with pytest.raises(InvalidInput, match="A, B, C"):
        rulings.overturn(decided(LANGUAGES, choice="reject"), None, reason="So.", person="ana", scope="standing")


@pytest.mark.parametrize("proposal", [None, "a:\nb: 1", "a: \n\nb: 1\n", " \n"])
def test_a_revision_must_bring_a_changed_text(proposal):
    with pytest.raises(InvalidInput):
        rulings.revise(waiting_for_revision("a:\nb: 1"), proposal, None)


def test_indentation_is_a_change():
    assert rulings.revise(waiting_for_revision("a:\nb: 1"), "a:\n  b: 1", None).proposal == "a:\n  b: 1"
