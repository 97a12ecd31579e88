"""Long polls and the event stream."""

import json
from contextlib import closing, contextmanager

from tests.support.panel import Held, votes

YES = {"choice": "accept", "reason": "We need the help."}


@contextmanager
def sent(daemon, path, token=None, **headers):
    with closing(daemon.connect()) as connection:
        connection.request("GET", path, headers={"Authorization": f"Bearer {token or daemon.owner_token}", **headers})
        yield connection


def next_event(stream):
    return dict(line.decode().rstrip("\n").partition(": ")[::2] for line in iter(stream.readline, b"\n"))


def test_a_long_poll_returns_the_answer_that_it_waited_for(daemon, escalated):
    with sent(daemon, f"{escalated}?wait=600") as poll:
        assert daemon.http("GET", escalated)[1]["state"] == "escalated"
        answered = daemon.http("POST", f"{escalated}/answer", YES)[1]
        assert json.load(poll.getresponse()) == answered
    assert daemon.http("GET", f"{escalated}?wait=600")[1] == answered


def test_a_lapsed_wait_changes_nothing(daemon, escalated):
    assert daemon.http("GET", f"{escalated}?wait=0.05")[:2] == daemon.http("GET", escalated)[:2]


def test_a_long_poll_outlasts_single_ballots_unless_it_asks_for_each_event(daemon, ask, model):
    model.script = votes("accept", "accept", arbiter := Held("accept"))
    gate = ask()
    with sent(daemon, f"/v1/gates/{gate['id']}?wait=600") as poll:
        arbiter.await_call()
        moved = daemon.http("GET", f"/v1/gates/{gate['id']}?wait=600&after={gate['sequence']}")[1]
        assert (moved["state"], moved["hearing"]) == ("deliberating", ["arbiter"])
        arbiter.release()
        assert json.load(poll.getresponse())["state"] == "decided"


def test_the_stream_has_one_projects_events_without_text_and_resumes_where_it_broke(daemon, ask, project):
    with sent(daemon, f"/v1/events?project={project}") as connection:
        stream = connection.getresponse()
        assert stream.headers["Content-Type"].startswith("text/event-stream")
        next_event(stream)
        ask("Hire elsewhere?", kind="business", project=f"{project}-other")
        gate = ask("Hire someone?", kind="business")
        opened = next_event(stream)
    assert (opened["event"], json.loads(opened["data"])["gate"]) == ("opened", gate["id"])
    assert "Hire" not in opened["data"]

    daemon.http("POST", f"/v1/gates/{gate['id']}/answer", YES)
    with sent(daemon, f"/v1/events?project={project}", **{"Last-Event-ID": opened["id"]}) as connection:
        stream = connection.getresponse()
        assert [next_event(stream).get("event") for _ in range(3)] == [None, "escalated", "answered"]


def test_revoking_a_token_ends_its_stream(daemon, ask, project):
    token = daemon.http("POST", "/v1/tokens", {"name": project, "role": "agent"})[1]["token"]
    with sent(daemon, "/v1/events", token) as connection:
        stream = connection.getresponse()
        next_event(stream)
        daemon.http("DELETE", f"/v1/tokens/{project}")
        ask("Hire someone?", kind="business")
        assert b"opened" not in stream.read()
