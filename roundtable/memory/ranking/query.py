"""What is looked for."""

from collections import Counter
from dataclasses import dataclass

from roundtable.protocol.motion import Motion
from roundtable.protocol.words import query_terms

_MOST_TERMS = 128
_MOST_CHARACTERS = 2000  # more than an embedding model reads


@dataclass(frozen=True)
class Query:
    terms: tuple[str, ...]
    text: str
    paths: tuple[str, ...] = ()

    @classmethod
    def of_text(cls, text: str) -> "Query":
        paths = tuple(word for word in text.split()[:_MOST_TERMS] if "/" in word or "." in word.strip("."))
        return cls(tuple(dict.fromkeys(query_terms(text)))[:_MOST_TERMS], text[:_MOST_CHARACTERS], paths)

    @classmethod
    def of_motion(cls, motion: Motion) -> "Query":
        """The question first, then the most frequent terms of the plan, the paths and the attachments."""
        parts = [motion.plan, " ".join(motion.paths), *(attachment.text for attachment in motion.attachments)]
        ordered = query_terms(" ".join((motion.question, *motion.topics)))[: _MOST_TERMS // 2]
        ordered += [term for part in parts for term, _ in Counter(query_terms(part)).most_common(_MOST_TERMS)]
        return cls(tuple(dict.fromkeys(ordered))[:_MOST_TERMS], gist(motion), motion.paths)


def gist(motion: Motion) -> str:
    """What of a gate is embedded."""
    return f"{motion.question} {motion.plan[:_MOST_CHARACTERS]}"[:_MOST_CHARACTERS]
