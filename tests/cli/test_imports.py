"""Commands start quickly because they import little."""

import subprocess
import sys

HEAVY = {"pydantic", "structlog", "httpx", "anyio", "asyncio", "fastapi", "anthropic", "sqlite3", "rich", "logging"}
NOT_FOR_SHOW = {"http", "ssl", "subprocess", "hashlib", "dataclasses", "tempfile", "shutil"}
REPORTING = """
import atexit, sys
atexit.register(lambda: print(*sys.modules, file=sys.stderr))
from roundtable.cli import main
main()
"""


def packages_loaded(daemon, repo, *arguments):
    command = [sys.executable, "-c", REPORTING, *arguments]
    ran = subprocess.run(command, cwd=repo.path, env=daemon.environ, capture_output=True, text=True, check=True)
    return {name.partition(".")[0] for name in ran.stderr.splitlines()[-1].split()}


def test_no_command_loads_anything_heavy(daemon, repo):
    # The help loads every command's module.
    for arguments in (["--help"], ["ask", "Add a footer?"], ["search", "footer"]):
        loaded = packages_loaded(daemon, repo, *arguments)
        assert ("click" in loaded, loaded & HEAVY) == (True, set())


def test_show_loads_least_of_all(daemon, repo, client):
    gate = client.open("Hire someone?", kind="business")
    assert packages_loaded(daemon, repo, "show", gate["id"], "--json") & (HEAVY | NOT_FOR_SHOW) == set()
