"""The clients against a stand-in for a daemon that misbehaves."""

import json
import socketserver
import threading

import anyio
import pytest

from roundtable.base.errors import InvalidInput, RoundtableError, Unavailable
from roundtable.client import AsyncClient, Client, Request

WAITING = {"id": "g-1", "state": "escalated"}


def reply(body, version="999.0"):
    return f"HTTP/1.1 200 OK\r\nroundtable-version: {version}\r\ncontent-length: {len(body)}\r\n\r\n{body}".encode()


@pytest.fixture
def stand_in():
    """Sends its `replies` in turn, and keeps the `bodies` that it got."""

    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            head = b"".join(iter(self.rfile.readline, b"\r\n"))
            server.bodies.append(self.rfile.read(int(head.split(b"Content-Length: ")[1].split()[0])))
            self.wfile.write(server.replies.pop(0) if server.replies else b"")

    with socketserver.TCPServer(("127.0.0.1", 0), Handler) as server:
        server.replies, server.bodies = [], []
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture(params=[Client, AsyncClient])
def call(request, stand_in, tmp_path):
    def call(operation, **options):
        url = f"http://127.0.0.1:{stand_in.server_address[1]}"
        client = request.param(home=tmp_path, url=url, token="rt_any", **options)
        return operation(client) if request.param is Client else anyio.run(operation, client)

    return call


def test_a_request_whose_reply_was_lost_is_sent_again_under_the_same_key(stand_in, call):
    stand_in.replies += [b"", reply(json.dumps(WAITING))[:-3], reply(json.dumps(WAITING))]
    assert call(lambda client: client.open("Go on?")) == WAITING
    first, *retries = stand_in.bodies
    assert retries == [first, first]
    assert json.loads(first)["key"]


def test_a_request_without_a_key_is_never_sent_twice(stand_in, call):
    with pytest.raises(Unavailable):
        call(lambda client: client.send(Request("POST", "/v1/tokens", body={"name": "x"})))
    assert len(stand_in.bodies) == 1


def test_a_daemon_that_stays_away_is_an_error_once_patience_ends(call):
    with pytest.raises(Unavailable, match="cannot be reached"):
        call(lambda client: client.wait({"id": "g-1", "state": "deliberating"}), patience=0.1)


def test_a_wait_that_lapses_while_the_daemon_is_away_returns_the_open_gate(call):
    assert call(lambda client: client.wait(WAITING, for_person=True, timeout=0.1)) == WAITING


def test_another_programs_reply_is_an_error(stand_in, call):
    stand_in.replies.append(reply("<html>"))
    with pytest.raises(RoundtableError, match="not a roundtable daemon"):
        call(lambda client: client.show("g-1"))


@pytest.mark.parametrize(("version", "warned"), [("0.0.9", True), ("999.0", False)])
def test_a_client_newer_than_the_daemon_says_so(stand_in, call, version, warned):
    stand_in.replies.append(reply("[]", version))
    warnings = []
    call(lambda client: client.inbox(), on_warning=warnings.append)
    assert [version in each and "roundtable stop" in each for each in warnings] == [True] * warned


@pytest.mark.parametrize("url", ["127.0.0.1:1", "https://127.0.0.1:1", "http://127.0.0.1", "http://127.0.0.1:99999"])
def test_a_url_that_cannot_be_used_is_named(url, tmp_path):
    with pytest.raises(InvalidInput, match="must look like"):
        Client(home=tmp_path, url=url, token="rt_any").inbox()
