"""Cuts text into words. Chinese has no spaces, so there each pair of characters counts as a word."""

import re
from itertools import pairwise

from jtriage.model.text import compiled

_CHINESE = r"[\u4e00-\u9fff]+"
_PHRASE_END = str.maketrans(dict.fromkeys("，。：；？！、（）", " "))
_LATIN = re.compile(r"[a-z_][a-z0-9_]*+(?:\+\+)?")
#: The parts of `snake_case` and `camelCase`, with `g++` whole.
_PART = re.compile(r"[a-zA-Z]++\+\+|[A-Z]?[a-z]{2,}+|[A-Z]{2,}(?![a-z])")
_ENDING = re.compile(r"(?:ions?|ing|ed|es|e|s)$")
#: Particles, pronouns and the phrases of asking, which would otherwise pair up with real words.
_CHINESE_FILLER = (
    "请问|求助|大家|大佬|谢谢|怎么办|怎么|为什么|为啥|什么|是不是|有没有|能不能|如何"
    "|这个|那个|一个|时候|同样|问题|已经|解决|遇到|[的了吗呢啊吧我你他是就都也和]"
)
_ENGLISH_FILLER = frozenset(
    "a about after an and any anyone are as at be because been but by can could did do does for from "  # noqa: SIM905
    "get got had has have hello help hi how i if in into is it its me my of on or please "
    "problem same should so than thanks that the their then there they this to was we were what "
    "when where which while who why will with would you your".split()
)
_LONGEST_WORD = 40


def _chinese_phrases(text: str) -> list[str]:
    return [] if text.isascii() else compiled(_CHINESE).findall(compiled(_CHINESE_FILLER).sub(" ", text))


def chinese_clauses(text: str) -> list[str]:
    """As written, with any English words inside them."""
    return [clause.strip() for clause in compiled(r"[^，。：；？！、（）“”,;?!\"`\n]+").findall(text)]


def chinese_words(text: str) -> list[str]:
    return [first + second for phrase in _chinese_phrases(text) for first, second in pairwise(phrase)]


def chinese_characters(text: str) -> str:
    return "".join(_chinese_phrases(text))


def latin_words(text: str) -> list[str]:
    """Lower-case words and identifiers, in order."""
    return [word for word in _LATIN.findall(text.lower()) if 1 < len(word) <= _LONGEST_WORD]


def written_words(text: str) -> list[re.Match[str]]:
    """The same words, where they stand and in the writer's own case."""
    found = compiled(_LATIN.pattern, re.IGNORECASE | re.ASCII).finditer(text)
    return [word for word in found if 1 < len(word[0]) <= _LONGEST_WORD]


def stem(word: str) -> str:
    """Crude, but enough to make one of "allocate", "allocated" and "allocation"."""
    return _ENDING.sub("", word) if len(word) > 4 else word


def stems(text: str) -> list[str]:
    parts = (part.lower() for part in _PART.findall(text) if len(part) <= _LONGEST_WORD)
    return [stem(part) for part in parts if part not in _ENGLISH_FILLER]


def without_paths(text: str) -> str:
    return " ".join(
        chunk for chunk in text.translate(_PHRASE_END).split() if "/" not in chunk and "\\" not in chunk
    )


def is_filler(word: str) -> bool:
    return word in _ENGLISH_FILLER
