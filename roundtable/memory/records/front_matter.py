"""The YAML or TOML block that may open a Markdown file, read as flat strings."""

import json
import re
import tomllib
from dataclasses import dataclass, field

import yaml

_OPENING = re.compile(r"\s*+(---|\+\+\+)[ \t]*\n")
_CLOSINGS = {"---": re.compile(r"^(?:---+|\.\.\.)[ \t]*$", re.M), "+++": re.compile(r"^\+\+\+[ \t]*$", re.M)}
_STARTS_WITH_A_KEY = re.compile(r"""(?:[ \t]*+(?:#.*+)?\n)*+[ \t]*+(?:["']?\w[\w .-]{0,60}["']?[ \t]*[:=]|\{|\Z)""")
_UNQUOTED_VALUE = re.compile(r"""^(\w[\w -]{0,60}):[ \t]++([^\s"'|>].*+)(?!\n[ \t]++\S)""", re.M)
_TITLE_WITH_A_HASH = re.compile(r"""^(title):[ \t]++((?=[^\s"'|>])[^#\n]*+#\S.*+)""", re.M | re.I)
_LARGEST = 64 * 1024
_DEEPEST = 20


@dataclass(frozen=True)
class FrontMatter:
    fields: list[tuple[str, str]] = field(default_factory=list)  # a list's items each repeat its key
    fault: str | None = None


def split_front_matter(text: str) -> tuple[FrontMatter, str]:
    """The front matter, and the body after it."""
    opening = _OPENING.match(text)
    closing = opening and _CLOSINGS[opening[1]].search(text, opening.end())
    if not opening or not closing:
        return FrontMatter(), text
    source = text[opening.end() : closing.start()]
    # Otherwise the dashes are two horizontal rules, with part of the body between them.
    if not _STARTS_WITH_A_KEY.match(source) or re.match(r"\s*+# .*+\s*+\Z", source):
        return FrontMatter(), text
    return _read(source, is_toml=opening[1] == "+++"), text[closing.end() :]


def _read(source: str, *, is_toml: bool) -> FrontMatter:
    if len(source) > _LARGEST:
        return FrontMatter(fault=f"it is over {_LARGEST // 1024} KB")
    try:
        return FrontMatter(_toml_fields(source) if is_toml else _forgiving_yaml_fields(source))
    except yaml.MarkedYAMLError as error:
        mark = error.context_mark or error.problem_mark
        where = f" (line {mark.line + 2})" if mark else ""
        return FrontMatter(fault=" ".join(filter(None, (error.problem, error.context))) + where)
    except (yaml.YAMLError, ValueError, OverflowError, RecursionError) as error:
        return FrontMatter(fault=str(error).partition("\n")[0])


def _toml_fields(source: str) -> list[tuple[str, str]]:
    return [
        (key, str(item))
        for key, value in tomllib.loads(source).items()
        for item in (value if isinstance(value, list) else [value])
        if not isinstance(item, dict | list)
    ]


def _forgiving_yaml_fields(source: str) -> list[tuple[str, str]]:
    """People write `title: Rule: no ORM` and `title: #1`, and mean the whole line."""
    source = _TITLE_WITH_A_HASH.sub(_quoted, source.replace("\xa0", " ").expandtabs(2))
    try:
        return _yaml_fields(source)
    except yaml.YAMLError:
        return _yaml_fields(_UNQUOTED_VALUE.sub(_quoted, source))


def _quoted(line: re.Match[str]) -> str:
    value = line[2].strip()
    if value.count("[") > value.count("]") or value.count("{") > value.count("}"):
        return line[0]
    return f"{line[1]}: {json.dumps(value, ensure_ascii=False)}"


def _yaml_fields(source: str) -> list[tuple[str, str]]:
    """Walks the parser's events, so that no alias is expanded and `no` or `2026-01-02` stays a string."""
    fields = []
    anchored: dict[str | None, str] = {}
    depth = 0
    key: str | None = None
    in_mapping = False
    for event in yaml.parse(source, Loader=yaml.BaseLoader):
        if isinstance(event, yaml.CollectionStartEvent):
            depth += 1
            if depth > _DEEPEST:
                raise ValueError("it is nested too deeply")
            in_mapping |= depth > 1 and isinstance(event, yaml.MappingStartEvent)
        elif isinstance(event, yaml.CollectionEndEvent):
            depth -= 1
            if depth == 1:
                key, in_mapping = None, False
        elif isinstance(event, yaml.ScalarEvent | yaml.AliasEvent):
            if isinstance(event, yaml.ScalarEvent):
                anchored[event.anchor] = event.value
            value = anchored.get(event.anchor, "")
            if key is None:
                key = value if depth == 1 else None
                continue
            if not in_mapping:
                fields.append((key, value))
            if depth == 1:
                key = None
    return fields
