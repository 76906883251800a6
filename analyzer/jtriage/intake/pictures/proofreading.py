"""Correct what OCR misreads, where the place in a line says what must stand there."""

import re
import unicodedata

from jtriage.intake.pictures.vocabulary import respell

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


def proofread(line: str) -> str:
    line = _plain_characters(line)
    if _CARETS.fullmatch(line):
        return re.sub(r"[^ ~]", "^", line)
    line = _RECORD.sub(_record, line)
    line = _OP.sub(_op, _FRAME.sub(_frame, line))
    for pattern, form in _FIXED_FORMS:
        line = pattern.sub(form, line)
    return respell(line)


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
