"""Small text helpers that several stages need."""

import re
from collections.abc import Callable, Sequence
from functools import cache
from unicodedata import east_asian_width


@cache
def compiled(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """Compiled on first use, since a scan needs few of the patterns and must start fast."""
    return re.compile(pattern, flags)


def base_name(path: str) -> str:
    """Of a path from any system."""
    return path.replace("\\", "/").rpartition("/")[2]


def code(value: object) -> str:
    """A code span that the value cannot break out of."""
    return f"`{inside_span(value)}`"


def inside_span(value: object) -> str:
    return str(value).replace("`", "'").replace("\n", " ") or " "


def columns(text: str) -> int:
    """The width in a terminal, where a Chinese character takes two."""
    return len(text) if text.isascii() else len(text) + sum(east_asian_width(c) in "WF" for c in text)


def has_chinese(text: str) -> bool:
    return not text.isascii() and any("\u4e00" <= character <= "\u9fff" for character in text)


def contains_any(text: str, *words: str) -> bool:
    return any(map(text.__contains__, words))


def sub_in_lines(
    cues: Sequence[str], pattern: str, replace: Callable[[re.Match[str]], str], text: str
) -> str:
    """Spares a slow pattern the lines that hold none of its lower-case cues."""
    folded = text.casefold()
    if not (present := [cue for cue in cues if cue in folded]):
        return text
    change, lines = compiled(pattern).sub, zip(text.split("\n"), folded.split("\n"), strict=True)
    return "\n".join(
        change(replace, line) if contains_any(lower, *present) else line for line, lower in lines
    )


def open_brackets(source: str) -> int:
    """How many more brackets a line of Python opens than it closes."""
    code = compiled(r""""[^"]*+"|'[^']*+'|#.*""").sub("", source)
    return sum(map(code.count, "([{")) - sum(map(code.count, ")]}"))
