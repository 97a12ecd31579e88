"""The routes and shapes that outside programs rely on."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.http.problem_document import detail_of

GATE = {"id", "version", "state", "verdict", "decided_by", "amended", "reasoning", "escalation", "rounds", "dossier"}
YES = {"choice": "accept", "reason": "We need the help."}


def test_a_new_project_name_makes_the_project_and_its_decision_can_be_found(daemon, ask, project):
    assert daemon.http("GET", f"/v1/search?project={project}&q=footer")[1] == []
    opened = ask(proposal="A small one.")
    assert (GATE - set(opened), opened["state"], opened["verdict"]) == (set(), "deliberating", None)

    gate = daemon.http("GET", f"/v1/gates/{opened['id']}?wait=50")[1]
    assert (gate["state"], gate["verdict"], gate["decided_by"]) == ("decided", "accept", "panel")
    [round_] = gate["rounds"]
    assert [(each["seat"], each["choice"]) for each in round_["ballots"]] == [
        (seat, "accept") for seat in ("advocate", "skeptic", "arbiter")
    ]
    [entry] = daemon.http("GET", f"/v1/search?project={project}&q=footer")[1]
    assert (entry["id"], entry["kind"], entry["status"]) == (gate["id"], "decision", "accepted")
    assert {"title", "date", "source"} <= set(entry)


def test_of_people_who_answer_at_once_one_wins_and_the_rest_get_409(daemon, escalated):
    def answer(choice):
        return daemon.http("POST", f"{escalated}/answer", YES | {"choice": choice})

    with ThreadPoolExecutor(8) as threads:
        won, *lost = sorted(threads.map(answer, ["accept", "reject"] * 4), key=lambda response: response[0])
    assert (won[0], won[1]) == daemon.http("GET", escalated)[:2]
    assert all("already decided" in detail_of(response, 409) for response in lost)


def test_an_answer_to_another_version_gets_409(daemon, escalated):
    assert "version 1" in detail_of(daemon.http("POST", f"{escalated}/answer", YES | {"version": 2}), 409)
    assert daemon.http("POST", f"{escalated}/answer", YES | {"version": 1})[1]["verdict"] == "accept"


def test_a_retry_under_the_same_key_is_no_second_answer(daemon, escalated):
    first, retry = (daemon.http("POST", f"{escalated}/answer", YES | {"key": "k"})[:2] for _ in range(2))
    assert (retry, first[0]) == (first, 200)
    changed = daemon.http("POST", f"{escalated}/answer", YES | {"key": "k", "choice": "reject"})
    assert "different request" in detail_of(changed, 409)


def test_requests_that_race_under_one_key_open_one_gate_and_another_body_gets_409(daemon, ask, project):
    with ThreadPoolExecutor(8) as threads:
        gates = threads.map(lambda _: ask("Fix typo", kind="commit_message", proposal="Fix it", key="k"), range(8))
        assert len({gate["id"] for gate in gates}) == 1
    other = daemon.http("POST", "/v1/gates", {"project": project, "question": "Drop the table?", "key": "k"})
    assert "'k' was used for a different request" in detail_of(other, 409)


@pytest.mark.parametrize(
    ("method", "path", "status"),
    [("GET", "/v1/nothing", 404), ("GET", "/v1/gates/", 404), ("DELETE", "/v1/gates/g-1", 405)],
)
def test_the_routers_own_errors_are_problem_documents(daemon, method, path, status):
    assert path in detail_of(daemon.http(method, path), status)
