"""Correct what OCR misreads: by the place in a line, and by the words of the bundled rules and reports."""

import operator
import re
import unicodedata
from collections import Counter
from functools import cache

from jtriage.paths import bundled

_DIGIT = r"[\dOolI]"
_AS_DIGITS = str.maketrans("OolI", "0011")
_AS_ASCII = str.maketrans("【】—–−“”‘’", "[]---\"\"''")

_RECORD = re.compile(
    rf"(?:^ {{0,3}}[\[(|lI1]?i??(?P<first>[iwef])?|\[(?P<nested>[iwef])) ?(?P<day>{_DIGIT}{{4}}) ?"
    rf"(?P<time>{_DIGIT}{{2}}:{_DIGIT}{{2}}:{_DIGIT}{{2}}[.,]{_DIGIT}{{6}}) ?"
    rf"(?P<thread>{_DIGIT}{{2}}(?::\w{{1,8}}(?= ))?(?: v\d{{1,4}}(?= ))?)\d? ?"
    rf"(?P<file>\w{{0,80}}\.\w{{1,3}}):(?P<line>{_DIGIT}{{1,5}}?)(?:[\])|J]|[1lI](?= |$)) ?"
)
_FRAME = re.compile(
    rf"""^ *+File ?["']++(?P<file>[^"]{{1,600}}?)["']++[,.] ?[l1I]ine ?(?P<line>{_DIGIT}++)"""
)
_OP = re.compile(r"(?<![A-Za-z])[O0o][pP]\((?=\d)(?P<state>[\w:]{1,80}+)")
# The carets under a line of source come out as any letter with a peak.
_CARETS = re.compile(r"[ ~]*+[\^~AMΛ∧へヘ入人]{4,}+[ ~]*+")
_FIXED_FORMS = tuple(
    (re.compile(pattern), form)
    for pattern, form in (
        (r"(?<![A-Za-z0-9_])(?:_++init_*+|init_++)\.py\b", "__init__.py"),
        (r"\[[O0o][Pp] ?TYPE\]", "[OP TYPE]"),
        (r"\b0p\b", "Op"),
        (r"(?<=_)[0o]P(?=_)", "OP"),
        (r"(?<= -)0(?=fast\b|[0-3] )", "O"),
        (r"(?<= -)0(?= [\"/])", "o"),
        (r"(?<= -)W[1I](?=,)", "Wl"),
        (r"(?<= -)[1I](?=:)", "l"),
        (r"(?<=\bnvcc fatal) ?:", "   :"),
        (r"(?<='operator)[lI1T](?=')", "|"),
        (r"(?<![\d ])×|×(?![\d ])", "x"),
    )
)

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


def proofread(line: str) -> str:
    line = _plain_characters(line)
    if _CARETS.fullmatch(line):
        return re.sub(r"[^ ~]", "^", line)
    line = _RECORD.sub(_record, line)
    line = _OP.sub(_op, _FRAME.sub(_frame, line))
    for pattern, form in _FIXED_FORMS:
        line = pattern.sub(form, line)
    return _respell(line)


def _plain_characters(line: str) -> str:
    """Programs print no accents, and full-width stops only after Chinese."""
    if line.isascii():
        return line
    plain = ""
    for character in line:
        bare = unicodedata.normalize("NFKD", character)[0].translate(_AS_ASCII)
        stays = character == "…" or (bare not in "()" and "\u4e00" <= plain[-1:] <= "\u9fff")
        plain += bare if bare.isascii() and not stays else character
    return plain


def _record(found: re.Match[str]) -> str:
    level = found["first"] or found["nested"] or "i"  # the one letter thin enough to be missed
    day, time, line = (found[name].translate(_AS_DIGITS) for name in ("day", "time", "line"))
    thread = found["thread"][:2].translate(_AS_DIGITS) + found["thread"][2:]
    file = "__init__.py" if found["file"].replace("_", "") in ("init.py", ".py") else found["file"]
    return f"[{level} {day} {time.replace(',', '.')} {thread} {file}:{line}] "


def _frame(found: re.Match[str]) -> str:
    return f'  File "{found["file"]}", line {found["line"].translate(_AS_DIGITS)}'


def _op(found: re.Match[str]) -> str:
    """`Op(7:0:1:1:i1:o1:s0,`: the counts of inputs and outputs follow an `i` and an `o`."""
    return "Op(" + re.sub(r":[i1l](\d++):[oO0](\d++):[sS5]", r":i\1:o\2:s", found["state"])


def _respell(line: str) -> str:
    """Replace each word that is unknown, but looks the same as a known one."""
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
