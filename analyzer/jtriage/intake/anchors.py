"""The words that make the sieve look at a line, and its memory of the lines that it has seen."""

import re
from collections import Counter
from typing import NamedTuple

from jtriage.intake import limits


class Reach(NamedTuple):
    """The lines that an excerpt takes round its anchor, and what one anchor's excerpts may add up to."""

    before: int
    after: int
    allowance: int


FAILURE = Reach(before=40, after=40, allowance=800)
WARNING = Reach(before=0, after=3, allowance=100)
STARTUP = Reach(before=4, after=30, allowance=0)

BANNER = b"] Jittor("
TRACEBACK = b"Traceback (most"

# The search is three times slower past 64 words. None of them is in a metric such as `top1_error`.
_FAILURES = (
    *(TRACEBACK, b'File "', b"Error:", b"Error\n", b"Error\r", b"Exception", b"Interrupt"),
    *(b"[f 0", b"[f 1", b"[e 0", b"[e 1", b"[OP TYPE]", b"[Reason]", b"CUDA error", b"failed"),
    *(b" error:", b"Kerror:", b"merror:", b" error C", b" error LNK", b" error #", b"fatal", b"Fatal"),
    *(b"undefined ", b"not found", b"No such file", b"No space", b"out of memory", b"is overflow"),
    *(b"FAIL", b"ERROR", b"Mismatch", b"Caught ", b"Segfault", b"Segmentation", b"signal "),
    *(b"Killed", b"Aborted", b"terminate called", b"core dumped", b"Bus error", b"Illegal instr"),
    *(b"free()", b"double free", b"invalid pointer", b"exit code", b"mismatch", b"has no attr"),
    *("错误".encode(), "错误".encode("gbk"), "已放弃".encode(), "已杀死".encode()),
)
_WARNINGS = (b"[w 0", b"[w 1", b"Warning", b"WARNING", b" nan", b"=nan", b":nan", b"NaN", b"= inf")
ANCHORS = {BANNER: STARTUP} | dict.fromkeys(_FAILURES, FAILURE) | dict.fromkeys(_WARNINGS, WARNING)

# Counters, times and hexadecimal addresses change from one repeat to the next.
_CHANGING = b"0123456789abcdef.+- "
_CR_AS_LF = bytes.maketrans(b"\r", b"\n")
_PLAIN_WORD = rb"""'[^'\n]*+'|"[^"\n]*+"|(?<![^\s\[(])([A-Za-z_]++(?:\.(?:cc|py|h))?)(?![^\s:,)\]])"""
_FAMILY_WORDS = 8


class Memory:
    """Tells a line that says something new from a repeat."""

    def __init__(self) -> None:
        self._lines: set[int] = set()
        self._block_lines: set[int] = set()
        self._families: Counter[int] = Counter()

    def is_new(self, anchor: bytes, line: bytes) -> bool:
        shape = hash(line.translate(None, _CHANGING))
        if shape in self._lines:
            return False
        if len(self._lines) > limits.REMEMBERED_LINES:
            self._lines.clear()
        self._lines.add(shape)
        # Every new family opens an excerpt or closes its anchor, so there is a bounded number of them.
        words = [word for word in re.findall(_PLAIN_WORD, line) if word]
        family = hash((anchor, *words[:_FAMILY_WORDS]))
        self._families[family] += 1
        return self._families[family] <= limits.EXCERPTS_PER_FAMILY

    def has_new_lines(self, block: bytes) -> bool:
        """One pass in C over a whole block, for logs with an anchor on nearly every line."""
        shapes = set(map(hash, set(block.translate(_CR_AS_LF, _CHANGING).split(b"\n"))))
        if shapes <= self._block_lines:
            return False
        if len(self._block_lines) > limits.REMEMBERED_LINES:
            self._block_lines.clear()
        self._block_lines |= shapes
        return True
