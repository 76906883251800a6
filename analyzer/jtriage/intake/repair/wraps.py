"""Undo the line breaks that were added: wraps at a fixed width, and a blank line after every line."""

from collections import Counter
from collections.abc import Callable
from itertools import pairwise

from jtriage.catalogue import grammar
from jtriage.intake.repair.rows import Row
from jtriage.intake.repair.seams import is_open, proves_break, runs_on
from jtriage.model.text import columns, compiled

_NARROWEST = 40
_WIDEST = 500
_WIDEST_PROSE = 120
_MAIL_WIDTHS = range(70, 81)
_USUAL_WIDTHS = (80, 100, 119, 120, 132, 160, 200)
_COMMON_WIDTHS_TRIED = 3
_SEAMS_TRIED = 24
_LONGEST_GAP = 12
_ROWS_OF_A_PATH = 10
_COMPILER_MESSAGE = rf"\S{{1,600}}?\.\w{{1,4}}{grammar.DIAGNOSIS}"
_FIRST_WIDE = "\u2e80"
_NO_DIGITS = str.maketrans("", "", "0123456789")

#: For the index of each row that was broken, what goes between it and the next.
Joints = dict[int, str]

_LEAST_OUTPUT = 2
#: The prose round a double-spaced log may be single-spaced.
_MOST_ADJACENT = 0.2


def rejoin(rows: list[Row]) -> list[Row]:
    measures: list[Callable[[str], int]] = [len]
    if any(not row.shown.isascii() and max(row.shown) >= _FIRST_WIDE for row in rows):
        measures.append(columns)
    joints = max((_Page(rows, measure).joints() for measure in measures), key=len)
    if not joints:
        return rows
    joined: list[Row] = []
    first, parts = 0, []
    for index, row in enumerate(rows):
        parts += [row.text, joints.get(index, "")]
        if index not in joints:
            joined.append(Row(rows[first].number, row.last, "".join(parts), row.shown, row.overwritten))
            first, parts = index + 1, []
    return joined


class _Page:
    """The rows with their widths, by one way of measuring."""

    def __init__(self, rows: list[Row], measure: Callable[[str], int]) -> None:
        self._texts = [row.text for row in rows]
        self._log = "\n".join(self._texts)
        self._measure = measure
        self._widths = [measure(row.shown) for row in rows]
        widest = max(self._widths, default=0)
        for n, text in enumerate(self._texts):
            if text.startswith('File "') and self._widths[n] == widest - 2:
                self._widths[n] = widest  # it lost its indentation after it was wrapped

    def joints(self) -> Joints:
        """A thread may hold several pastes, each wrapped at its own width or not at all."""
        widest = max(self._widths, default=0)
        counts = Counter(width for width in self._widths if _NARROWEST <= width <= _WIDEST)
        common = [width for width, count in counts.most_common(_COMMON_WIDTHS_TRIED) if count > 1]
        joints: Joints = {}
        if widest in counts:
            joints = self._at_width(widest, is_widest=True) | self._between_words(widest)
        if not joints:
            for width in common:
                joints |= self._at_width(width, is_widest=False)
        return joints

    def _at_width(self, width: int, *, is_widest: bool) -> Joints:
        seams = self._full(width)
        if not seams:
            return {}
        proofs = self._proofs(dict.fromkeys(seams, ""))
        if is_widest:
            wrapped = proofs > 0 or _is_margin(width, [self._texts[n] for n in seams])
        else:
            wrapped = proofs >= max(2, min(len(seams), _SEAMS_TRIED) / 3)
        if not wrapped:
            return {}
        return self._before_flags(width, seams) | self._one_short(width, seams) | dict.fromkeys(seams, "")

    def _before_flags(self, width: int, full: list[int]) -> Joints:
        """A command has runs of spaces, and a row that ended in one was trimmed."""
        short = [n + 1 for n in full if width - _LONGEST_GAP <= self._widths[n + 1] < width]
        return {
            n: " "
            for n in self._open(short)
            if compiled(r' *(?:-[A-Za-z]|"[/A-Z])').match(self._texts[n + 1])
        }

    def _full(self, width: int) -> list[int]:
        """Open seams after rows of this width, but not before a row that elsewhere is a whole line."""
        texts, seams = self._texts, list(enumerate(pairwise(self._widths)))
        whole = {texts[n + 1] for n, pair in seams if max(pair) < width - 2 and len(texts[n + 1]) > 20}
        return self._open([n for n, pair in seams if pair[0] == width and texts[n + 1] not in whole])

    def _one_short(self, width: int, full: list[int]) -> Joints:
        """Rows that lost a space at either end, or left a column free for a wide character."""
        trimmed = not any(self._texts[n].endswith(" ") for n in full)
        joints = {}
        for n in self._open([n for n, found in enumerate(self._widths) if found == width - 1]):
            text, following = self._texts[n : n + 2]
            if self._measure(following[0]) == 2 or runs_on(text, following, "", self._log):
                joints[n] = ""
            elif trimmed and not following.startswith(" ") and self._lost_space(n, width):
                joints[n] = " "
            if len(joints) > len(full):
                break
        return joints

    def _lost_space(self, n: int, width: int) -> bool:
        text, following = self._texts[n : n + 2]
        in_chain = n > 0 and self._widths[n - 1] == width
        return in_chain or following[0] in '-"' or grammar.is_output(text)

    def _between_words(self, width: int) -> Joints:
        """Mail and PowerShell break before the word that would not fit."""
        crowded = [
            n
            for n, following in enumerate(self._texts[1:])
            if 0 < self._widths[n] <= width <= self._widths[n] + len(following.partition(" ")[0])
            and not following.startswith(" ")
            # A compiler's message begins a line, unless its path was cut at the margin.
            and (self._widths[n] == width or not compiled(_COMPILER_MESSAGE).match(following))
        ]
        seams = {n: "" if self._texts[n].endswith(" ") else " " for n in self._open(crowded)}
        # A word is cut only where it is longer than a row; other full rows ended with a word.
        joints = {n: "" if self._cuts_long_word(n, width) else glue for n, glue in seams.items()}
        is_mail = width in _MAIL_WIDTHS
        short = {n: glue for n, glue in seams.items() if self._widths[n] < width - 1}
        spaced = {n: glue for n, glue in joints.items() if glue and is_mail}
        evidence = self._proofs(spaced | short)
        if width <= _WIDEST_PROSE:
            evidence += self._unfinished_rows(short)
        return {} if evidence < (1 if is_mail else 2) or self._cuts_words(seams, width) else joints

    def _unfinished_rows(self, seams: Joints) -> int:
        """Unlike rows of output that stop near the margin, and for half as much, sentences that go on."""
        # A line of the banner that has come to its end is near the margin by chance.
        ended = compiled(r"\[i .*[])]\.?$")
        pairs = {(self._texts[n], self._texts[n + 1]) for n in seams if not ended.match(self._texts[n])}
        endings = {text[-20:].translate(_NO_DIGITS) for text, _ in pairs if grammar.is_output(text)}
        sentence = compiled(r" [a-z]++\n[a-z]++[ .,]")
        return len(endings) + sum(bool(sentence.search(f"{a[-20:]}\n{b[:20]}")) for a, b in pairs) // 2

    def _cuts_words(self, seams: Joints, width: int) -> bool:
        full = [n for n in seams if self._widths[n] == width and not self._cuts_long_word(n, width)]
        tried = full[:_SEAMS_TRIED]
        cut = sum(runs_on(self._texts[n], self._texts[n + 1], "", self._log) for n in tried)
        return cut > len(tried) / 4

    def _cuts_long_word(self, n: int, width: int) -> bool:
        text, following = self._texts[n : n + 2]
        word = len(text.rpartition(" ")[2]) + len(following.partition(" ")[0])
        in_chain = n > 0 and self._widths[n - 1] == width and " " not in text
        return self._widths[n] == width and (in_chain or word > width)

    def _open(self, indexes: list[int]) -> list[int]:
        texts = self._texts
        return [n for n in indexes if n + 1 < len(texts) and is_open(texts[n], self._row_after(n))]

    def _row_after(self, n: int) -> str:
        """A path that fills the row is read on to its end, where a compiler's message may follow."""
        rows = self._texts[n + 1 : n + 1 + _ROWS_OF_A_PATH]
        if not rows[0].startswith("/"):
            return rows[0]
        count = next((k for k, text in enumerate(rows) if " " in text or len(text) < len(rows[0])), 0)
        return "".join(rows[: count + 1])

    def _proofs(self, seams: Joints) -> int:
        tried = list(seams)[:: len(seams) // _SEAMS_TRIED + 1]
        pairs = {(self._texts[n], self._texts[n + 1], seams[n]) for n in tried}
        return sum(proves_break(*pair, self._log) for pair in pairs)


def _is_margin(width: int, full_rows: list[str]) -> bool:
    """That no row is wider is evidence too: at a usual width, or where unlike lines stop there."""
    endings = {text[-20:].translate(_NO_DIGITS) for text in full_rows if width > 100 or text[-1] != "."}
    if any(map(grammar.is_output, full_rows)):
        return len(endings) > (0 if width in _USUAL_WIDTHS else 1)
    return width in _USUAL_WIDTHS and len(endings) > (0 if width > 100 else 1) and " " in full_rows[0]


def single_spaced(rows: list[Row]) -> list[Row]:
    """Some editors and pages make a paragraph of each line, which puts a blank one after it."""
    filled = {row.number for row in rows if row.text}
    if sum(number + 1 in filled for number in filled) > _MOST_ADJACENT * len(filled):
        return rows
    output = [row.number for row in rows if grammar.is_output(row.text)]
    if len(output) < _LEAST_OUTPUT or any(number + 1 in filled for number in output):
        return rows
    return [row for row in rows if row.text or row.number - 1 not in filled or row.number < output[0]]
