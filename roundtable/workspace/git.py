"""Running git, for reading only."""

import os
import subprocess
from pathlib import Path

_SECONDS = 60


def git(root: Path, *arguments: str, feed: bytes = b"") -> bytes | None:
    """What git prints, or None if it fails."""
    # A daemon started from a git hook inherits variables that point every git call at one repository.
    environ = {name: value for name, value in os.environ.items() if not name.startswith("GIT_") or "CONFIG" in name}
    command = ["git", "--no-optional-locks", "--literal-pathspecs", "-c", "core.fsmonitor=false", "-C", str(root)]
    try:
        done = subprocess.run([*command, *arguments], input=feed, capture_output=True, env=environ, timeout=_SECONDS)
    except (OSError, subprocess.TimeoutExpired):
        return None
    return done.stdout if done.returncode == 0 else None


def names(listing: bytes | None) -> list[str]:
    """The entries of a listing made with -z."""
    return [os.fsdecode(name) for name in (listing or b"").split(b"\0") if name]
