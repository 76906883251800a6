"""Split a thread into process runs, so that several people's logs never share an environment."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from msgspec import Struct

from jtriage.catalogue import grammar
from jtriage.intake.speakers import Voice, voices
from jtriage.model.observed import Line
from jtriage.model.text import compiled

_BANNER = r"\[i \d{4} (\d\d):(\d\d):(\d\d)[^\]]{0,80}+\] (Jittor\(\d.*)"
_BEFORE_BANNER = ("Create lock file", "Create cache dir", "Installing MSVC", "msvc.zip", "B/s]", "gdb_path")
_MOST_BEFORE_BANNER = 12
_FAILURE = rf"{grammar.TRACEBACK}|{grammar.EXCEPTION}:|{grammar.CRASH}|Failed reason|\[f "
_HOME = r"(?:/home/|/Users/|\\Users\\{1,2})([^\\/\s\"']{1,60})|(?<![\w.])/(root)/"
_CACHE = r"jittor[\\/]{1,2}(jt\d[\d.]*+)[\\/]{1,2}([^\\/\s]++)[\\/]{1,2}(py[\d.]++)[\\/]"
_SYSTEM = r"(?<!\w)[A-Za-z](:)[\\/](?!/)|(?<![^\s\"])(/)(?:home|usr|root|opt|Users)/"
# The processes of one MPI job print their banners within this many seconds.
_LAUNCH_SECONDS = 5


class _Origin(NamedTuple):
    """What the paths in some output say about the machine."""

    homes: set[str]
    caches: set[str]
    systems: set[str]

    @classmethod
    def of(cls, texts: Sequence[str]) -> "_Origin":
        text = "\n".join(texts)
        return cls(_found(_HOME, text), _found(_CACHE, text), _found(_SYSTEM, text))

    def differs(self, other: "_Origin", *, by_home: bool) -> bool:
        pairs = list(zip(self, other, strict=True))[0 if by_home else 1 :]
        return any(ours and theirs and ours.isdisjoint(theirs) for ours, theirs in pairs)


def _found(pattern: str, text: str) -> set[str]:
    return {"".join(groups).lower() for groups in compiled(pattern).findall(text)}


class _Block(Struct, frozen=True):
    """Output with no banner, prose, prompt or post header in the middle of it."""

    start: int
    texts: list[str]

    @property
    def end(self) -> int:
        return self.start + len(self.texts)

    @property
    def banner(self) -> tuple[str, int] | None:
        """Its text, and its time of day in seconds."""
        for text in self.texts:
            if "] Jittor(" in text and (found := compiled(_BANNER).match(text)):
                return found[4], int(found[1]) * 3600 + int(found[2]) * 60 + int(found[3])
        return None

    @property
    def fails(self) -> bool:
        return any(compiled(_FAILURE).match(text) for text in self.texts)


class _Run:
    """What is known of the run that is being gathered."""

    def __init__(self, block: _Block) -> None:
        self._origin = _Origin(set(), set(), set())
        self._banner: tuple[str, int] | None = None
        self._failed = self._awaits_traceback = self._restarting = False
        self._starting = True
        self.add(block)

    def add(self, block: _Block) -> None:
        for known, more in zip(self._origin, _Origin.of(block.texts), strict=True):
            known |= more
        for text in block.texts:
            if compiled(_FAILURE).match(text):
                self._failed, self._awaits_traceback = True, False
            elif grammar.is_diagnostic(text) or compiled(grammar.TOOL_MESSAGE).match(text):
                self._awaits_traceback = True
        if banner := block.banner:
            self._banner, self._starting = banner, True
        self._starting &= all(text.startswith(("[i ", "[w ", "Or you can")) for text in block.texts)
        self._restarting = not self._failed and any("] restart " in text for text in block.texts[-3:])

    def continues_with(self, block: _Block, between: set[Voice]) -> bool:
        if self._origin.differs(_Origin.of(block.texts), by_home=not self._awaits_traceback):
            return False
        if banner := block.banner:
            return between <= {Voice.UNKNOWN} and self._expects(*banner, adjacent=not between)
        if self._awaits_traceback:
            return True
        if Voice.PROMPT in between and self._failed and block.fails:
            return False
        return Voice.HEADER not in between

    def _expects(self, banner: str, time: int, *, adjacent: bool) -> bool:
        """A banner comes after buffered output, after a restart, and from each process of an MPI job."""
        if self._banner is None:
            return not self._failed
        is_sibling = banner == self._banner[0] and abs(time - self._banner[1]) <= _LAUNCH_SECONDS
        return self._restarting or (self._starting and adjacent and is_sibling)


def split_runs(lines: Sequence[Line]) -> tuple[tuple[Line, ...], ...]:
    """Every line goes in exactly one segment: a run with its prose, or posts that hold no output."""
    if not lines:
        return ()
    heard = voices(lines)
    blocks = list(_blocks([line.text for line in lines], heard))
    cuts = {0, len(lines)}
    if len(blocks) > 1:
        cuts.update(cut for gap in _gaps_between_runs(blocks, heard) for cut in _cuts(gap, heard))
    if blocks:
        cuts.update(_headers(range(blocks[-1].end, len(lines)), heard)[:1])
    return tuple(tuple(lines[start:end]) for start, end in pairwise(sorted(cuts)))


def _gaps_between_runs(blocks: list[_Block], heard: list[Voice]) -> Iterator[range]:
    run = _Run(blocks[0])
    for previous, block in pairwise(blocks):
        gap = range(previous.end, block.start)
        if run.continues_with(block, {heard[index] for index in gap}):
            run.add(block)
        else:
            run = _Run(block)
            yield gap


def _blocks(texts: list[str], heard: list[Voice]) -> Iterator[_Block]:
    start = end = None
    for index, voice in enumerate(heard):
        if voice is Voice.OUTPUT:
            if start is not None and "] Jittor(" in texts[index]:
                opening = _banner_opening(texts, start, index)
                if opening > start:
                    yield _Block(start, texts[start : min(opening, end or opening)])
                    start = opening
            start, end = index if start is None else start, index + 1
        elif voice is not Voice.UNKNOWN and start is not None:
            yield _Block(start, texts[start:end])
            start = None
    if start is not None:
        yield _Block(start, texts[start:end])


def _banner_opening(texts: list[str], start: int, banner: int) -> int:
    """A first import prints a few lines before its banner."""
    opening = banner
    for index in reversed(range(max(start, banner - _MOST_BEFORE_BANNER), banner)):
        if not any(mark in texts[index] for mark in _BEFORE_BANNER):
            break
        if texts[index].startswith("[i "):
            opening = index
    return opening


def _headers(gap: range, heard: list[Voice]) -> list[int]:
    return [index for index in gap if heard[index] is Voice.HEADER]


def _cuts(gap: range, heard: list[Voice]) -> list[int]:
    """Between posts; within one post, before the paragraph or the prompt that introduces the new run."""
    if headers := _headers(gap, heard):
        return [headers[0], headers[-1]]
    spoken = [index for index in gap if heard[index] is not Voice.UNKNOWN]
    if not spoken:
        return [gap.stop]
    cut = spoken.pop()
    while spoken and (spoken[-1] == cut - 1 or heard[cut] is Voice.PROMPT):
        cut = spoken.pop()
    return [cut]
