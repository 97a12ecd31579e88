"""The folder in which Claude Code keeps its notes on a repository. They are one person's own."""

import re
from collections.abc import Mapping
from pathlib import Path

from roundtable.workspace.checkout import Checkout

_FOLDER = re.compile(r"/.*?(?:\.claude/projects/[^/]+|(?<=/)projects/-[^/]*)/memory(?=/|$)")
_POINTER = re.compile(r"\s*+(?:#.*|(?:[-*+]|\d++\.)\s.*\]\([^()]+\.md\).*|)")


def folders_for(checkout: Checkout, environ: Mapping[str, str]) -> list[Path]:
    """Whether they exist or not. Worktrees share the main one's, though older versions gave each its own. It blocks."""
    projects = Path(environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser().resolve() / "projects"
    names = (re.sub(r"[^A-Za-z0-9]", "-", str(root)) for root in (checkout.main_worktree(), checkout.root))
    return [projects / name / "memory" for name in dict.fromkeys(names)]


def folder_of(source: str) -> str | None:
    folder = _FOLDER.match(source)
    return folder[0] if folder else None


def is_index(text: str, name: str) -> bool:
    """MEMORY.md points to the notes; in older versions it held them too."""
    return name == "MEMORY.md" and all(map(_POINTER.fullmatch, text.split("\n")))
