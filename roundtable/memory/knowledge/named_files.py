"""The repository's files that an entry names."""

import posixpath
import re
from collections.abc import Iterable

_CANDIDATE = re.compile(r"`(?P<code>[^`\s]++)`|\[\[[^\[\]]*+\]\]|\]\((?P<target>[^()\s]++)\)|(?P<word>[^\s`()\[\]]++)")
_PLACE_IN_THE_FILE = re.compile(r"[:#].*")
_PATH = re.compile(r"(?:[\w.@+-]++/)*+[\w.@+-]*+")
_HOST = re.compile(r"[\w.-]+\.(?:com|org|net|io|dev|ai)/")
_SUFFIX = re.compile(
    r"[^/]\.(?:c|cc|cfg|cjs|conf|cpp|cs|css|csv|dart|ex|exs|go|gradle|graphql|h|hpp|html|ini|ipynb|java|js|json|jsonl"
    r"|jsx|kt|lock|lua|md|mjs|php|proto|ps1|py|pyi|rb|rs|rst|scala|scss|sh|sql|svelte|swift|tf|toml|ts|tsx|txt|vue"
    r"|xml|ya?ml|zig)$"
)
_LONGEST = 300


def named_files(lines: Iterable[str], source: str) -> list[str]:
    """From the repository's top. A folder ends in a slash."""
    paths = (_path(candidate, source) for line in lines for candidate in _CANDIDATE.finditer(line))
    return list(dict.fromkeys(filter(None, paths)))


def _path(candidate: re.Match[str], source: str) -> str | None:
    written = candidate["code"] or candidate["target"] or (candidate["word"] or "").lstrip("\"'*").rstrip(".,;:!?\"'*")
    # Outside code, only a slash tells a file from a name such as Node.js.
    if (candidate["word"] and "/" not in written) or "://" in written or len(written) > _LONGEST:
        return None
    path = _PLACE_IN_THE_FILE.sub("", written)
    if candidate["target"] and path.startswith("."):
        path = posixpath.normpath(posixpath.join(posixpath.dirname(source), path))
    path = path.removeprefix("./")
    if not _PATH.fullmatch(path) or _HOST.match(path) or any(set(part) == {"."} for part in path.split("/")):
        return None
    if candidate["word"] and _SUFFIX.search(path.partition("/")[0]):  # Node.js/Next.js
        return None
    return path if _SUFFIX.search(path) or (candidate["code"] and path.endswith("/")) else None
