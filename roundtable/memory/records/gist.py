"""What a file says in one line, and the tags that it gives itself."""

import re
from collections.abc import Iterator, Sequence

from roundtable.base.clipping import one_line
from roundtable.memory.records.document import Document, section_name
from roundtable.memory.records.inline import LONGEST_LINE, MARKDOWN_LINK, plain, words
from roundtable.memory.records.vocabulary import FIELDS, PEOPLE_LABELS

SUMMARY_CHARACTERS = 200
_SHORTEST_SUMMARY = 40  # a sentence such as "Option 2." needs the next one
_LEADS_ON = (":", " because")
_MOST_TAGS = 20
_MOST_LINES = 200
_TAG_LABELS = ("tags", "tag", "topics", "topic", "keywords", "categories", "category", "theme")
_DECIDING = re.compile(r"(?:the |our )?(?:decisions?(?: outcome| made)?|outcome|chosen \w+|conclusion|resolution)")
_SUMMING_UP = ("summary", "abstract", "tl dr", "goal", "proposal")
_LABELLED = re.compile(r"[\s>*+_:-]*+(?P<label>\w[\w -]{0,30}?)[*_]*+\s?:[*_]*+(?P<value>.*)")
_NOT_A_SENTENCE = re.compile(r"\s*+(?:\||\.\. |<|@\S++\s*+$|\[[^\[\]]*+\]:|\W*+$)")
_MARKER = re.compile(r"^\s*+(?:(?:>|[-*+]\s|\d{1,9}[.)]\s)\s*+)++(?:\[[ xX]\] )?")
_LINK = re.compile(rf"!?{MARKDOWN_LINK}|!?\[[^\[\]]*+\]\[[^\[\]]*+\]|`[^`<>]*+<[^`<>]++>`_|<?https?://\S++")
_LABEL = re.compile(r"(?:[^\s:：]++ ?){1,5}[:：]")
_SENTENCE_END = re.compile(r"(?<=[^.]{3}[.!?]) (?=[^a-z])|(?<=。)")


def find_summary(document: Document) -> str:
    """Its own summary, else the start of its decision, else the start of its text."""
    for key, value in document.front_matter.fields:
        if key.lower() in ("summary", "description") and value.strip():
            return one_line(value, SUMMARY_CHARACTERS)
    named = [(section_name(block.heading), block) for block in document.blocks]
    deciding = [block for name, block in named if _DECIDING.fullmatch(name)]
    summing_up = [block for name, block in named if name in _SUMMING_UP]
    others = [block for name, block in named if name not in FIELDS and "contents" not in name]
    return next(
        filter(None, (first_words(block.prose) for block in (*deciding, *summing_up, document.opening, *others))), ""
    )


def find_tags(document: Document) -> tuple[str, ...]:
    labelled = filter(None, (_LABELLED.match(line[:LONGEST_LINE]) for line in document.opening.prose[:_MOST_LINES]))
    stated = [*document.front_matter.fields, *((each["label"], each["value"]) for each in labelled)]
    lists = (plain(value) for label, value in stated if label.lower() in _TAG_LABELS)
    tags = (tag.strip(" #`\"'[]").lower() for listed in lists for tag in re.split(r"[,;，、]|\s#", listed))
    return tuple(dict.fromkeys(tag for tag in tags if words(tag)))[:_MOST_TAGS]


def first_words(prose: Sequence[str]) -> str:
    """The first sentence or two. One that leads into a list goes on into it."""
    said = ""
    for paragraph in _paragraphs(prose[:_MOST_LINES]):
        if not said and _only_points_elsewhere(paragraph):
            continue
        for sentence in _SENTENCE_END.split(plain(paragraph)):
            said = f"{said} {sentence}".strip()
            if len(said) >= _SHORTEST_SUMMARY and not said.endswith(_LEADS_ON):
                return one_line(said, SUMMARY_CHARACTERS)
        if words(said) and not said.endswith(_LEADS_ON):
            break
    return one_line(said, SUMMARY_CHARACTERS) if words(said) else ""


def _paragraphs(prose: Sequence[str]) -> Iterator[str]:
    lines: list[str] = []
    for whole_line in (*prose, ""):
        line = whole_line[:LONGEST_LINE]
        is_text = not (_NOT_A_SENTENCE.match(line) or _is_a_field(line)) and bool(words(line))
        if lines and (not is_text or (_MARKER.match(line) and not line.startswith(">"))):
            yield " ".join(lines)
            lines = []
        if is_text:
            lines.append(_MARKER.sub("", line))


def _only_points_elsewhere(paragraph: str) -> bool:
    """Links and images, bare or each after a label. But a link can be the very thing that was chosen."""
    *before_links, rest = _LINK.sub("\0", paragraph).split("\0")
    labels = [plain(text).strip(" *_,;|") for text in before_links if words(text)]
    are_labels = all(_LABEL.fullmatch(label) and not _DECIDING.fullmatch(words(label)) for label in labels)
    return bool(before_links) and are_labels and not words(rest)


def _is_a_field(line: str) -> bool:
    labelled = _LABELLED.match(line)
    label = words(labelled["label"]) if labelled else ""
    return label in FIELDS or label in PEOPLE_LABELS or label in _TAG_LABELS
