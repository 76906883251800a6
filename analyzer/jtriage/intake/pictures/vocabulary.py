"""Respell a word that is unknown, but looks the same as one in the bundled rules or reports."""

import operator
import re
from collections import Counter
from functools import cache

from jtriage.paths import bundled

_WORD = re.compile(r"[A-Za-z0-9_]{3,}")
_PART = re.compile(r"[A-Za-z0-9]{3,}")
_PAIR = re.compile(r"\b(?=([A-Za-z]{2,} [A-Za-z]{2,})\b)")
#: A word of a sentence, and not a name in quotes, in a path or in code.
_PLAIN_WORD = re.compile(r"(?<![^ :\]])[A-Za-z]{5,40}(?![^ ,:])")
_REGEX_ESCAPE = re.compile(r"\\[bdsw]", re.IGNORECASE)
# Capitals that differ from their small letters only in size, and the two families of twins.
_LOOKS = str.maketrans("CKPSUVWXZ" + "O0" + "I1i", "ckpsuvwxz" + "oo" + "lll", "_")
#: A word of one report alone may be its author's; one in a rule is enough.
_WEIGHTS = {"rules": 2, "corpus": 1}
_COMMON = 2


def respell(line: str) -> str:
    return _PLAIN_WORD.sub(_split, _WORD.sub(_respell_whole, line))


def are_two_words(first: str, second: str) -> bool:
    """Whether both are known, and together are not."""
    counts = _counts()
    return counts[first] >= _COMMON and counts[second] >= _COMMON and first + second not in counts


def _split(found: re.Match[str]) -> str:
    word, counts = found[0], _counts()
    pairs = (f"{word[:cut]} {word[cut:]}" for cut in range(2, len(word) - 1))
    return word if word in counts else next((pair for pair in pairs if counts[pair] >= _COMMON), word)


def _respell_whole(found: re.Match[str]) -> str:
    """A long name, such as a JIT key, is unknown as a whole while its parts are known."""
    word = found[0]
    return _known_form(word) or _PART.sub(lambda part: _known_form(part[0]) or part[0], word)


def _known_form(word: str) -> str | None:
    if word in _counts() or word.replace("_", "").isdigit():
        return word
    twins = [twin for twin in _by_look().get(word.translate(_LOOKS), ()) if _may_be_misread(twin, word)]
    return max(twins, key=lambda twin: (_likeness(twin, word), _counts()[twin], twin), default=None)


def _likeness(known: str, word: str) -> int:
    """A zero is as tall as a capital O."""
    return sum(map(operator.eq, known.replace("0", "O"), word.replace("0", "O")))


def _may_be_misread(known: str, word: str) -> bool:
    """`add_` for `add`, or `Sum` for `sum`, may be the very mistake that the log is about."""
    is_dunder = known.startswith("__") and known.endswith("__")
    if (word[0] == "_", word[-1] == "_") != (known[0] == "_", known[-1] == "_"):
        return False
    if word.count("_") > known.count("_") and not is_dunder:
        return False
    return known.capitalize() != word and word.capitalize() != known


@cache
def _counts() -> Counter[str]:
    """Words, and pairs of words, by the number of files that have them."""
    counts: Counter[str] = Counter()
    for folder, weight in _WEIGHTS.items():
        for file in bundled(folder).rglob("*.toml"):
            text = file.read_text("utf-8")
            text += _REGEX_ESCAPE.sub(" ", text) if folder == "rules" else ""
            counts.update(
                dict.fromkeys(_WORD.findall(text) + _PART.findall(text) + _PAIR.findall(text), weight)
            )
    return counts


@cache
def _by_look() -> dict[str, list[str]]:
    twins: dict[str, list[str]] = {}
    for word, count in _counts().items():
        if count >= _COMMON and not word[0].isdigit() and " " not in word:
            twins.setdefault(word.translate(_LOOKS), []).append(word)
    return twins
