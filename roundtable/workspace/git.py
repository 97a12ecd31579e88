"""Running git, for reading only."""

import os
import subprocess
from collections.abc import Sequence
from pathlib import Path

from roundtable.base.errors import Unavailable

_SECONDS = 60
_OPTIONS = ("--no-optional-locks", "--no-replace-objects", "--literal-pathspecs", "-c", "core.fsmonitor=false")


def git(root: Path, *arguments: str, feed: bytes = b"") -> bytes:
    """What git prints. A failure must never pass for an empty history or a deleted file, so it is raised."""
    done = _run(root, arguments, feed)
    if done.returncode:
        complaint = done.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise Unavailable(f"git cannot read {root}: {complaint}")
    return done.stdout


def git_or_none(root: Path, *arguments: str) -> bytes | None:
    """For questions that git may answer with a failure."""
    done = _run(root, arguments, b"")
    return None if done.returncode else done.stdout


def commits(root: Path, revisions: Sequence[str]) -> list[str | None]:
    """The commit that each revision names, where the repository has it."""
    listing = git(root, "cat-file", "--batch-check", feed="".join(f"{each}\n" for each in revisions).encode())
    return [name if kind == "commit" else None for name, kind, *_ in map(str.split, listing.decode().splitlines())]


def _run(root: Path, arguments: Sequence[str], feed: bytes) -> subprocess.CompletedProcess[bytes]:
    # A daemon started from a git hook inherits variables that point every git call at one repository.
    environ = {name: value for name, value in os.environ.items() if not name.startswith("GIT_") or "CONFIG" in name}
    command = ["git", *_OPTIONS, "-C", str(root), *arguments]
    try:
        return subprocess.run(command, input=feed, capture_output=True, env=environ, timeout=_SECONDS)
    except FileNotFoundError:
        raise Unavailable(f"{root} cannot be read: git is not on the daemon's PATH.") from None
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Unavailable(f"git cannot read {root}: {error}") from None


def names(listing: bytes) -> list[str]:
    """The entries of a listing made with -z."""
    return [os.fsdecode(name) for name in listing.split(b"\0") if name]
