"""How one record names another, and which file that is."""

import posixpath
import re
from collections.abc import Iterable, Mapping
from urllib.parse import unquote

from roundtable.memory.records.inline import MARKDOWN_LINK
from roundtable.memory.records.values import SUFFIXES, stem_of

_SUFFIX = "|".join(suffix.removeprefix(".") for suffix in SUFFIXES)
_REFERENCE = re.compile(
    r"\[\[(?P<wiki>[^\[\]|]++)[^\[\]]*+\]\](?!\()"
    rf"|{MARKDOWN_LINK}"
    r"|\[(?P<named>[^\[\]]++)\](?:\[(?P<label>[^\[\]]*+)\])?"
    r"|(?P<role>:\w++:)?`(?P<quoted>[^`<>]*+)(?:<(?P<angled>[^`<>]++)>)?`_{0,2}"
    r"""|<a\s[^<>]*?href=["'](?P<href>[^"']++)["'][^<>]*+>[^<>]*+</a>"""
    rf"|(?<![\w./%-])(?P<path>https?://[^\s<>,;)]++|[\w./%-]+\.(?:{_SUFFIX})\b"
    r"|(?:(?:adr-?)?\d{3,8}+|\d{4}-\d\d-\d\d)[-_][^\W\d][\w-]*+)"
    r"|(?<![\w./-])(?:(?:adr|rfc|decision|record)s?[ _-]?)?#?(?P<number>\d{1,5}+)(?![\w/]|[.-]\d)",
    re.I,
)
_BETWEEN_REFERENCES = re.compile(
    r"(?:\([^()]*+\)|\W|_|and\b|by\b|the\b|both\b|adrs?\b|decisions?\b|records?\b|see\b)*+", re.I
)
_DEFINITION = re.compile(r"^ {0,3}(?:\[([^\[\]\n]++)\]|\.\. _([^:\n]++)):[ \t]++(\S++)", re.M)
_LEADING_NUMBER = re.compile(r"(?!\d{4}-\d\d-\d\d)\W*+(?:[^\W\d_]{1,8}+[ _#-]{0,2})?0*(\d{1,8})(?!\d)")
_ONLY_A_NUMBER = re.compile(r"(?:[^\W\d_]{1,8}+[ _-]?)?#?0*(\d{1,8})\.?")
_URL = re.compile(r"[a-z][a-z+]*+://[^/]*+", re.I)


def link_definitions(text: str) -> dict[str, str]:
    return {(label or name).strip("`").lower(): target for label, name, target in _DEFINITION.findall(text)}


def leading_references(text: str, definitions: Mapping[str, str]) -> tuple[list[str], str]:
    """The references listed at the start of `text`, and the words after them."""
    references: list[str] = []
    position = 0
    for match in _REFERENCE.finditer(text):
        between = text[position : match.start()]
        if not _BETWEEN_REFERENCES.fullmatch(between):
            break
        reference = _reference(match, definitions)
        # In "ADR-5: [Use queues](0005-use-queues.md)" the link only spells out the number.
        if reference and references and number_of(reference) == references[-1]:
            references.pop()
        if reference:
            references.append(reference)
        position = match.end()
    return references, text[position:]


def first_link(text: str, definitions: Mapping[str, str]) -> str | None:
    """The first reference anywhere in `text` that is more than a bare number."""
    marked = (match for match in _REFERENCE.finditer(text) if not match[0].isdigit())
    return next(filter(None, (_reference(match, definitions) for match in marked)), None)


def number_of(name: str) -> str | None:
    """The record number that a title or a file's name starts with, without leading zeros."""
    match = _LEADING_NUMBER.match(stem_of(name))
    return match[1] if match else None


def resolve_reference(reference: str, source: str, candidates: Iterable[str]) -> str | None:
    """Which of the POSIX paths `candidates` a reference in the file `source` means, if exactly one."""
    others = [path for path in dict.fromkeys(candidates) if path != source]
    folder = posixpath.dirname(source)
    neighbours = [path for path in others if posixpath.dirname(path) == folder]
    reference = reference.strip().strip("<>")
    if number := _ONLY_A_NUMBER.fullmatch(reference):
        return _only([path for path in neighbours if number_of(path) == number[1]])
    link = unquote(re.split(r"[#?]", reference)[0]).replace("\\", "/")
    url = _URL.match(link)
    target = link[url.end() :] if url else link
    if not target.strip("./"):
        return None
    if url or target.startswith("/"):
        return _longest_shared_ending(target, others)
    wanted = posixpath.normpath(posixpath.join(folder, target))
    if exact := [path for path in others if posixpath.normpath(path) == wanted]:
        return exact[0]
    if loose := [path for path in others if _comparable(path) == _comparable(wanted)]:
        return _only(loose)
    # Links go stale when a folder moves, and when a record's title is edited under the same number.
    moved = [path for path in others if _comparable(path)[-1] == _comparable(target)[-1]]
    if moved or "/" in target.removeprefix("./") or not number_of(target):
        return _longest_shared_ending(target, moved)
    renamed = [path for path in neighbours if number_of(path) == number_of(target)]
    return _only(renamed) if len(number_of(target) or "") < len("20240101") else None


def _reference(match: re.Match[str], definitions: Mapping[str, str]) -> str | None:
    if match["number"]:
        return str(int(match["number"]))
    text = (match["text"] or match["named"] or match["quoted"] or "").strip()
    target = match["wiki"] or match["target"] or match["angled"] or match["href"] or match["path"]
    target = target or definitions.get((match["label"] or text).lower(), "")
    if not target and (match["role"] == ":doc:" or text.lower().endswith(SUFFIXES)):
        target = text
    target = re.sub(r"""\s["'].*""", "", target).strip().strip("<>").rstrip(".")
    leads_to_a_file = target and not target.startswith("#") and match["role"] != ":ref:"
    if leads_to_a_file and (not _URL.match(target) or target.partition("#")[0].lower().endswith(SUFFIXES)):
        return target
    if match["role"] == ":ref:":
        return number_of(target or text) or number_of(text) or target or text
    return number_of(text) or (target if leads_to_a_file else None)


def _comparable(path: str) -> list[str]:
    """A path's parts without case or suffix, since published sites link to `x/` and `x.html`."""
    *folders, name = posixpath.normpath(path).lower().split("/")
    return [*folders, stem_of(name).removesuffix(".html")]


def _longest_shared_ending(target: str, paths: list[str]) -> str | None:
    wanted = _comparable(target)[::-1]
    shared = {path: len(posixpath.commonprefix([wanted, _comparable(path)[::-1]])) for path in paths}
    longest = max(shared.values(), default=0)
    return _only([path for path in paths if shared[path] == longest]) if longest else None


def _only(paths: list[str]) -> str | None:
    return paths[0] if len(paths) == 1 else None
