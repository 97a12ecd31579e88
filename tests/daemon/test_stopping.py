"""Stopping in good order, and the callers who wait through it."""

import json
import os
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import anyio
import pytest

from roundtable.client import AsyncClient, Client
from tests.support.daemon import eventually, finish
from tests.support.panel import Held, votes


def attached(daemon, *arguments):
    """A command that has begun to wait."""
    waiter = daemon.spawn(*arguments, "--json")
    assert os.read(waiter.stderr.fileno(), 5) == b"Gate "
    return waiter


def refuses_connections(url):
    with closing(socket.socket()) as probe:
        return probe.connect_ex(("127.0.0.1", int(url.rpartition(":")[2]))) != 0


@pytest.mark.parametrize("how", ["stop", "SIGTERM", "SIGKILL"])
def test_waiters_of_every_kind_ride_out_a_restart_and_get_one_answer(new_daemon, how):
    daemon = new_daemon().start()
    gate = daemon.client(project="p").open("Hire someone?", kind="business")
    with ThreadPoolExecutor() as threads:
        patient = {"for_person": True, "timeout": 120}
        blocking = threads.submit(daemon.client().wait, gate, **patient)
        asynchronous = threads.submit(anyio.run, lambda: daemon.client(kind=AsyncClient).wait(gate, **patient))
        command = attached(daemon, "wait", gate["id"])
        if how == "SIGKILL":
            daemon.kill()
            eventually(lambda: daemon.address)  # the waiting command starts it again
        else:
            daemon.stop() if how == "stop" else os.kill(daemon.address["pid"], signal.SIGTERM)
            eventually(lambda: not daemon.home.daemon_is_alive())
            assert json.loads(daemon.home.log.read_text().splitlines()[-1])["event"] == "daemon_stopped"
            assert '"error"' not in daemon.home.log.read_text()
            with pytest.raises(ConnectionRefusedError):  # however long it has waited, a waiter starts none
                Client(home=daemon.home.path).finder.endpoint(seconds_away=3600)
            daemon.start()
        answered = daemon.client().answer(gate["id"], "reject", reason="No budget.")
        ended = finish(command)
        assert blocking.result() == asynchronous.result() == ended.json == answered
    assert ended.status == 3


def test_a_stop_keeps_a_ballot_that_is_on_its_way_and_a_command_sent_meanwhile_starts_the_next(new_daemon, model):
    daemon = new_daemon().start()
    model.script = votes("accept", "accept", arbiter := Held("accept"))
    gate, old = daemon.client(project="p").open("Add a footer?"), daemon.address
    arbiter.await_call()
    with closing(daemon.connect()) as slow:
        # A request that is half sent keeps the daemon stopping, with its address still there.
        slow.request(
            "POST", "/v1/gates", headers={"Authorization": f"Bearer {daemon.owner_token}", "Content-Length": 9}
        )
        stop = daemon.spawn("stop")
        eventually(lambda: refuses_connections(old["url"]))
        latecomer = daemon.spawn("wait", gate["id"])
        assert os.read(latecomer.stderr.fileno(), 27) == b"warning: The daemon is away"
    eventually(lambda: (daemon.address or {}).get("pid") != old["pid"])
    arbiter.release()
    assert (finish(stop).status, finish(latecomer).status, len(model.calls)) == (0, 0, 3)


def test_a_daemon_started_with_nohup_outlives_its_terminal(new_daemon):
    daemon = new_daemon()
    usual = signal.signal(signal.SIGHUP, signal.SIG_IGN)
    try:
        serving = daemon.spawn("serve")
    finally:
        signal.signal(signal.SIGHUP, usual)
    eventually(lambda: daemon.address)
    serving.send_signal(signal.SIGHUP)
    assert daemon.run("status", "--json").json["pid"] == serving.pid
    assert daemon.http("GET", "/healthz")[1]["status"] == "ok"
    serving.terminate()
    assert finish(serving).status == 0
