import json
import shutil
import socket
import stat
import subprocess
import sys

import psutil
import pytest

from tests.support.daemon import eventually, finish


def log_of(daemon):
    return [json.loads(line) for line in daemon.home.log.read_text().splitlines()]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_ten_racing_commands_share_one_daemon_and_another_home_has_its_own(new_daemon, daemon):
    raced = new_daemon()
    racers = [raced.spawn("ask", f"Hire {n}?", "--kind", "business", "--project", "race", "--json") for n in range(10)]
    results = [finish(racer) for racer in racers]
    assert [result.status for result in results] == [4] * 10
    assert [line["event"] for line in log_of(raced)].count("daemon_started") == 1
    assert {gate["id"] for gate in raced.client(project="race").inbox()} == {each.json["id"] for each in results}

    assert raced.address["url"] != daemon.address["url"]
    assert daemon.client(project="race").inbox() == []
    assert raced.http("GET", "/v1/inbox", token=daemon.owner_token)[0] == 401


def test_status_and_stop_start_nothing(new_daemon):
    daemon = new_daemon()
    status, stop = daemon.run("status", "--json"), daemon.run("stop", "--json")
    assert (status.status, status.json["url"], status.json["pid"]) == (1, None, None)
    assert (stop.status, stop.json) == (0, {"stopped": False})
    assert not daemon.home.path.exists()


def test_a_strangers_pid_in_the_daemons_files_is_neither_believed_nor_signalled(new_daemon):
    daemon = new_daemon()
    daemon.home.create()
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as stranger:
        planted = json.dumps({"url": f"http://127.0.0.1:{free_port()}", "pid": stranger.pid})
        daemon.home.address.write_text(planted)
        daemon.home.daemon_lock.write_text(str(stranger.pid))
        assert daemon.run("status").status == 1
        assert daemon.run("stop", "--json").json == {"stopped": False}

        own = daemon.start().address
        daemon.home.address.write_text(planted)
        assert daemon.run("project", "list").status == 0
        assert daemon.run("status", "--json").json["pid"] == own["pid"] != stranger.pid
        assert daemon.run("stop", "--json").json == {"stopped": True}
        assert stranger.poll() is None
        stranger.communicate(b"\n")


def test_a_daemon_puts_back_a_lost_address_and_ends_when_its_home_is_deleted(new_daemon):
    daemon = new_daemon().start()
    address = daemon.address
    daemon.home.address.unlink()
    assert daemon.start().address == address

    first = psutil.Process(address["pid"])
    shutil.rmtree(daemon.home.path)
    eventually(lambda: has_ended(first))
    assert not daemon.home.path.exists()


def test_serve_uses_its_port_refuses_a_second_and_logs_json_to_stderr(new_daemon):
    daemon, port = new_daemon(), free_port()
    serving = daemon.spawn("serve", "--port", port, "--json")
    eventually(lambda: daemon.address)
    status = daemon.run("status", "--json").json
    assert (status["url"], status["pid"]) == (f"http://127.0.0.1:{port}", serving.pid)
    second = daemon.run("serve", "--json")
    assert (second.status, second.json["code"]) == (1, "conflict")

    daemon.stop()
    served = finish(serving)
    assert (served.status, served.json["url"]) == (0, status["url"])
    assert [json.loads(line)["event"] for line in served.err.splitlines()][-1] == "daemon_stopped"


def test_a_taken_port_is_named(new_daemon):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        refused = new_daemon().run("serve", "--port", port)
    assert (refused.status, refused.err) == (1, f"error: Port {port} cannot be used: Address already in use.\n")


@pytest.mark.parametrize("setting", [{"ROUNDTABLE_MODEL": "gpt-4"}, {"ROUNDTABLE_MAX_CALLS": "none"}])
def test_a_bad_setting_fails_the_command_that_would_start_the_daemon(new_daemon, setting):
    daemon = new_daemon(**setting)
    failed = daemon.run("ask", "Go on?", "--json")
    [(name, value)] = setting.items()
    assert (failed.status, name in failed.json["detail"], value in failed.err) == (1, True, True)
    assert "Traceback" not in failed.err
    assert not daemon.home.daemon_is_alive()


def test_a_home_that_cannot_be_made_is_named(new_daemon):
    daemon = new_daemon()
    daemon.home.path.write_text("a file")
    failed = daemon.run("inbox")
    assert (failed.status, f"The home {daemon.home.path} cannot be made" in failed.err) == (1, True)


def test_the_home_and_all_in_it_are_for_their_owner_alone(daemon, client):
    client.ask("Go on?")
    modes = {file.name: stat.S_IMODE(file.stat().st_mode) for file in daemon.home.path.iterdir() if file.is_file()}
    assert modes == dict.fromkeys(["owner.token", "journal.db-wal", *modes], 0o600)
    assert stat.S_IMODE(daemon.home.path.stat().st_mode) == 0o700


def test_the_log_is_json_with_the_gate_id_and_without_its_text(daemon, client):
    gate = client.ask("Paint the shed vermilion?")

    def events():
        return [line["event"] for line in log_of(daemon) if line.get("gate_id") == gate["id"]]

    eventually(lambda: "gate_decided" in events())
    assert events().count("seat_answered") == 3
    assert "vermilion" not in daemon.home.log.read_text()
