"""Shortening text so that the cut shows."""


def clip(text: str, characters: int) -> str:
    if len(text) <= characters:
        return text
    kept = text[: characters - 1]
    whole_words = kept.rpartition(" ")[0]
    return (whole_words if len(whole_words) > characters // 2 else kept).rstrip() + "…"


def one_line(text: str, characters: int) -> str:
    return clip(" ".join(text[: characters * 10].split()), characters)
