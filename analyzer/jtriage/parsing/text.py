"""Small text helpers. Every pattern in this package is linear: anchored, bounded or possessive."""

import re
from functools import cache


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    """Compiled on first use, since a scan needs few of the patterns and must start fast."""
    return re.compile(pattern)


def base_name(path: str) -> str:
    return path.replace("\\", "/").rpartition("/")[2]


def has_chinese(text: str) -> bool:
    return not text.isascii() and any("\u4e00" <= character <= "\u9fff" for character in text)


def contains_any(text: str, *words: str) -> bool:
    return any(map(text.__contains__, words))
