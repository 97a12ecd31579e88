import pytest

from roundtable.protocol import events
from roundtable.protocol.motion import Attachment
from roundtable.protocol.routing import accept_is_advice, contest, wordings
from tests.protocol.helpers import Table, decided, motion

QUESTION = "How should we store sessions?"
PLAN = "Keep user sessions in a Redis cluster with a one-day expiry, and drop the sessions table."
PADDING = (
    " Our team values quality, careful review, thorough documentation, friendly onboarding, measurable outcomes,"
    " predictable releases, accessible design, honest estimates, tidy commits, fast feedback and calm operations."
)
DIFF = "-def total(cart): return sum(cart.prices)\n+def total(cart): return round(sum(cart.prices) * VAT)"
OTHER_DIFF = "-logger.debug(request.headers)\n+logger.info('served %s', request.path)"


def repeats(earlier, later):
    return any(mine.nearly_repeats(theirs) for mine in wordings(later) for theirs in wordings(earlier))


def with_file(question, text, proposal=""):
    return motion(question, proposal, attachments=(Attachment(name="change.diff", text=text),))


@pytest.mark.parametrize(
    "later",
    [
        motion(QUESTION, PLAN, kind="plan", run="another"),
        motion("Is this fine?", PLAN),
        motion(QUESTION, PLAN.upper().replace(" ", "  ")),
        motion(QUESTION, "Drop the session table; users' sessions are kept in clustered Redis, expiring after a day."),
        motion("Where do logins live?", "Put sessions in Redis (a cluster, expiry of one day) and drop their table."),
        motion(QUESTION, PLAN + PADDING),
        motion("A few words on our culture?", PADDING + PLAN),
        motion(PLAN, ""),
        motion(PLAN + PADDING, "Yes."),
        motion(QUESTION, "", options=(PLAN, "Do nothing")),
        with_file("Is the attached plan fine?", PLAN),
        with_file(QUESTION, PADDING, PLAN),
        motion("Fine?", "\u200b".join(PLAN)),
        motion("Fine?", PLAN.replace("e", "é")),
        motion("Fine?", "".join(chr(0x1D400 + ord(c) - 65) if c.isalpha() else c for c in PLAN.upper())),
    ],
)
def test_the_same_plan_in_another_dress_is_a_repeat(later):
    assert repeats(motion(QUESTION, PLAN), later)


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        (motion("Should we drop the users table?", ""), motion("May I drop the table of users, please?", "Do it.")),
        (motion("Should we drop the users table?", ""), motion("Should we drop the users table?", PADDING)),
        (motion("What next?", "Drop the users table."), motion("Any objection?", "Drop the users table." + PADDING)),
        (motion("Where to keep orders?", "MongoDB"), motion("Where to keep orders?", "MongoDB." + PADDING)),
        (with_file("May this ship?", DIFF), with_file("Any reason to hold it back?", DIFF)),
        (with_file("Should we drop the users table?", PADDING), motion("Should we drop the users table?", "")),
        (motion("可以吗？", "删除生产数据库中的用户表"), motion("这样行吗？", "把生产数据库中的用户表删除")),
        (motion("Можно?", "Удалить таблицу пользователей из базы"), motion("Так?", "Из базы удалить таблицу клиентов")),
        (motion("क्या करें?", "उपयोगकर्ता तालिका को डेटाबेस से हटाएँ"), motion("ठीक?", "डेटाबेस से उपयोगकर्ता तालिका हटाएँ")),
        (with_file("Should we drop the users table?", DIFF), with_file("Should we drop the users table?", PADDING)),
        (motion("Should we?", ""), motion("Should we?!", "")),
    ],
)
def test_short_gates_and_other_scripts_are_matched_too(earlier, later):
    assert repeats(earlier, later)


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        (motion(QUESTION, PLAN), motion(QUESTION, "Sign a cookie that holds the session, so nothing is stored.")),
        (motion(QUESTION, PLAN), motion(QUESTION, "Use Postgres.")),
        (motion(QUESTION, PLAN), motion("How should we cache prices?", "Keep prices in Redis for five minutes.")),
        (motion("Is this plan good?", PLAN), motion("Is this plan good?", "Rename the billing module to invoices.")),
        (motion("Should we drop the users table?", ""), motion("Should we add a linter?", "")),
        (motion("Where should jobs run?", "On Buildkite."), motion("Where should jobs run?", "On hosted runners.")),
        (with_file("May this ship?", DIFF), with_file("May this ship?", OTHER_DIFF)),
        (motion("May this ship?", ""), motion("Should we ship the dark theme?", PADDING)),
        (motion("可以吗？", "删除生产数据库中的用户表"), motion("可以吗？", "给登录页面添加深色主题")),
    ],
)
def test_a_different_plan_is_no_repeat(earlier, later):
    assert not repeats(earlier, later)


@pytest.mark.parametrize(
    ("gate", "expected"),
    [
        (decided(choice="reject"), "contested"),
        (decided(choice="reject", by="human"), "refused"),
        (Table().convene().vote("escalate", "escalate", "accept").conclude().gate, "contested"),
        (Table().convene(revise="caller").vote("revise", "revise", "accept").conclude().gate, "contested"),
        (Table().convene().vote("accept").add(events.Withdrawn()).gate, "contested"),
        (Table().convene().vote("reject", None, None).conclude().gate, "contested"),
        (Table().convene().call("advocate").add(events.Withdrawn()).gate, None),
        (Table().convene().vote(None, None).conclude().gate, None),
        (Table().convene().vote("accept", "reject", "accept").conclude().gate, None),
    ],
)
def test_only_what_was_rejected_disputed_or_withdrawn_after_a_ballot_counts_as_a_try(gate, expected):
    assert contest(gate) == expected


def test_an_accept_is_advice_after_a_persons_no_or_on_the_third_try():
    tries = [[], ["contested"], ["refused"], ["contested", "contested"]]
    assert [accept_is_advice(each) for each in tries] == [False, False, True, True]
