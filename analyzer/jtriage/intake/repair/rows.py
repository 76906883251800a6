"""A line while it is being repaired, and its characters: colour codes, controls and swapped punctuation."""

import re

from msgspec import Struct

from jtriage.model.text import compiled, contains_any

_ESCAPE_SEQUENCE = r"\x1b(?:\[[0-?]{0,40}[ -/]?[@-~]|\][^\x07\x1b\n]{0,2000}+(?:\x07|\x1b\\)|\([AB0]|[=>78])"
_CONTROL = r"[\x00-\x07\x0b\x0c\x0e-\x1f\x7f]"
_TYPOGRAPHY = {
    **dict.fromkeys("\u2018\u2019", "'"),
    **dict.fromkeys("\u201c\u201d", '"'),
    **dict.fromkeys("\u00a0\u2002\u2003\u2007\u2009\u202f\u3000", " "),
    **dict.fromkeys("\u00ad\u200b\u200c\u200d\u200e\u200f\u202a\u202c\u2060\ufeff", ""),
    **dict.fromkeys("\u0085\u2028\u2029", "\r"),
    "\u2026": "...",
}

_CODE = r"\[(?:\d{1,3}(?:;\d{1,3}){0,9})?[mK]"
_SPELLED_ESCAPE = r"\^\[|\\(?:x1[bB]|033|u001[bB]|e)|#033|<0x1[bB]>|ESC|[\u241b\u2190\ufffd]"
# A real code, unlike the `[m` of `x[mask]` or `a[2m]`.
_SURE_CODE = r"\[(?:[34]8;5;\d{1,3}m|0?[01];[349]\d(?:;\d\d?)?m|0[01]?m(?!\])|[39]\dm(?![\]s]))"
_FULL_WIDTH_RECORD = r"[\[【［][iwef] \d{4} \d\d[:：]\d\d[:：]\d\d[^\]】］\n]{0,120}+[\]】］]"
_FULL_WIDTH = str.maketrans("【】［］（）：，；＝", "[][]():,;=")


class Row(Struct):
    number: int
    last: int
    text: str
    #: The line as a terminal showed it, prefixes and all. Its length tells whether it was wrapped.
    shown: str
    #: A carriage return followed it.
    overwritten: bool = False


def split_rows(text: str, first_number: int) -> list[Row]:
    """A row for each line, and for each piece of a line between carriage returns."""
    lines = text.split("\n")
    if not lines[-1]:
        lines.pop()
    rows: list[Row] = []
    for number, line in enumerate(lines, first_number):
        shown = piece = line.rstrip("\r")
        if "\r" in shown:
            *earlier, piece = shown.split("\r")
            rows += [Row(number, number, part, "", overwritten=True) for part in earlier if part]
        rows.append(Row(number, number, piece, shown))
    return rows


def plain_characters(text: str) -> str:
    """The text as a terminal would show it, with plain quotes and spaces. No newline comes or goes."""
    if "\x1b" in text:
        text = compiled(_ESCAPE_SEQUENCE).sub("", text)
    text = compiled(_CONTROL).sub("", text)
    if "\b" in text:
        # Progress bars back up over a whole line; a spinner backs up over one character.
        text = compiled(r"\x08{2,}+").sub("\r", text)
        text = compiled(r"[^\n]?\x08").sub("", text)
    if not text.isascii():
        for fancy, plain in _TYPOGRAPHY.items():
            text = text.replace(fancy, plain)
    return text


def lost_escape_pattern(text: str) -> re.Pattern[str] | None:
    """What colour codes look like in this text, if their escape byte was lost or spelled out."""
    codes = [found.start() for found in compiled(_SURE_CODE).finditer(text)]
    if not codes:
        has_reset = "[m" in text and compiled(rf"(?:{_SPELLED_ESCAPE}|(?<=\W)e)\[m(?![\w\]])").search(text)
        return compiled(rf"(?:{_SPELLED_ESCAPE}|e)\[m(?![\w\]])") if has_reset else None
    # `e` or `?` stands for the byte only if nearly every code has it; else it ends a real word.
    for stand_in in "e?":
        if sum(text[start - 1 : start] == stand_in for start in codes) >= 0.8 * len(codes):
            return compiled(rf"[{stand_in}]{_code_not_index(re.escape(stand_in))}")
    return compiled(rf"(?:{_SPELLED_ESCAPE}){_CODE}|{_code_not_index('')}")


def _code_not_index(stand_in: str) -> str:
    """`[m` and `[K` also open `table[mask]` and `a[K]`. Compilers print the two codes as a pair."""
    numbered = r"\[\d{1,3}(?:;\d{1,3}){0,9}m"
    return rf"(?:(?:{numbered}|\[m){stand_in}\[K|{numbered}|\[\d?[mK](?![\w+*, -]{{0,30}}\]))"


def narrow_record(line: str) -> str:
    """Undo the full-width punctuation of a line whose record prefix has some."""
    narrow = line.translate(_FULL_WIDTH)
    record = narrow != line and contains_any(line, *"[【［") and compiled(_FULL_WIDTH_RECORD).search(line)
    return narrow if record and not record[0].isascii() else line
