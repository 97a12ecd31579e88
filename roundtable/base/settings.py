"""The environment variables that a daemon reads once, when it starts."""

import hashlib
from collections.abc import Mapping

DAEMON_VARIABLES = (
    "ROUNDTABLE_MODEL",
    "ROUNDTABLE_MAX_CALLS",
    "ROUNDTABLE_CONTEXT_TOKENS",
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_BASE_URL",
    "OPENAI_API_KEY",
    "OPENAI_BASE_URL",
    "HF_HOME",
)


def fingerprints(environ: Mapping[str, str]) -> dict[str, str]:
    """Enough to tell that a setting differs, and too little to learn a key from."""
    return {
        name: hashlib.sha256(environ[name].encode(errors="replace")).hexdigest()[:8]
        for name in DAEMON_VARIABLES
        if environ.get(name)
    }


def differing(environ: Mapping[str, str], daemons: Mapping[str, str]) -> list[str]:
    mine = fingerprints(environ)
    return [name for name in DAEMON_VARIABLES if mine.get(name) != daemons.get(name)]
