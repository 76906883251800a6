"""Cuts text into words. Chinese has no spaces, so there each pair of characters counts as a word."""

import re
from itertools import pairwise

_CHINESE = re.compile(r"[\u4e00-\u9fff]+")
_LATIN = re.compile(r"[a-z_][a-z0-9_]*+(?:\+\+)?")
#: Particles, pronouns and the phrases of asking, which would otherwise pair up with real words.
_CHINESE_FILLER = re.compile(
    "请问|求助|大家|大佬|谢谢|怎么办|怎么|为什么|为啥|什么|是不是|有没有|能不能|如何|这个|那个|一个|[的了吗呢啊吧我你他是就都也和]"
)
_ENGLISH_FILLER = frozenset(
    "a about after an and any anyone are as at be because been but by can could did do does for from "  # noqa: SIM905
    "get got had has have hello help hi how i if in into is it its me my of on or please should so than "
    "thanks that the their then there they this to was we were what when where which while who why "
    "will with would you your".split()
)
LONGEST_WORD = 40


def has_chinese(text: str) -> bool:
    return _CHINESE.search(text) is not None


def chinese_words(text: str) -> list[str]:
    phrases = _CHINESE.findall(_CHINESE_FILLER.sub(" ", text))
    return [first + second for phrase in phrases for first, second in pairwise(phrase)]


def latin_words(text: str) -> list[str]:
    """Lower-case words and identifiers, in order."""
    return [word for word in _LATIN.findall(text.lower()) if 1 < len(word) <= LONGEST_WORD]


def is_filler(word: str) -> bool:
    return word in _ENGLISH_FILLER
