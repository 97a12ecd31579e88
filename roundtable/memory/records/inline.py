"""Takes the markup off one line, to leave what a reader sees."""

import html
import re
import unicodedata

# Titles and fields are short. Reading only this much of a line also bounds what any pattern can cost.
LONGEST_LINE = 1000

MARKDOWN_LINK = r"\[(?P<text>(?:[^\[\]]|\[[^\[\]]*+\])*+)\]\((?P<target>(?:[^()]|\([^()]*+\))*+)\)"
_LINK = re.compile(rf"!?{MARKDOWN_LINK}")
_RST_LINK = re.compile(r"(?::(?:doc|ref):)?`([^`<>]++)<[^`<>]++>`_{0,2}")
_TAG = re.compile(r"</?(?:a|b|i|u|p|br|em|strong|span|font|div|img|small|sup|mark|code|kbd|ins)\b[^<>]*+>", re.I)
_EMPHASIS = re.compile(r"(`[^`]++`)|(?<![\w*\\])(\*{1,3}+|_{2,3}+(?![a-z]++__)|_)(?=[^\s_])([^*_`]*+)(?<!\s)\2(?!\w)")
_ESCAPE = re.compile(r"\\([^\w\s])")
_STRUCK_OUT = re.compile(r"~~[^~]*+~~|<(del|s|strike)>[^<]*+</\1>")
_SHORTCODE = re.compile(r"(?<!\w):[a-z][a-z_+-]*+:(?![\w`])")


def plain(line: str) -> str:
    """The line without links, emphasis or tags. Code spans keep their backticks."""
    line = _LINK.sub(lambda link: "" if link[0].startswith("!") else link["text"], line[:LONGEST_LINE])
    line = _TAG.sub("", _RST_LINK.sub(r"\1", line))
    line = _EMPHASIS.sub(lambda match: match[1] or match[3], line)
    return " ".join(html.unescape(_ESCAPE.sub(r"\1", line)).split())


def words(line: str) -> str:
    """Only the lower-case words of a line, for comparing with a vocabulary."""
    return " ".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", without_emoji_codes(plain(line))).lower()))


def without_emoji_codes(line: str) -> str:
    return _SHORTCODE.sub("", line)


def without_struck_out(line: str) -> str:
    return _STRUCK_OUT.sub("", line)
