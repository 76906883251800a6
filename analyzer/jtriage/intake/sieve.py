"""Keep what matters of a log of any size, in constant memory and without a step for each line."""

import re
from bisect import bisect_right
from collections import Counter, deque
from functools import cached_property
from itertools import accumulate
from typing import TYPE_CHECKING

from msgspec import Struct

from jtriage.intake import excerpts, limits
from jtriage.intake.excerpts import TRACEBACK, Excerpt

if TYPE_CHECKING:
    from jtriage.intake.anchors import Anchor, Anchors, Hit, Reach

_BANNER = b"] Jittor("
_ROUND_BANNER = (4, 30)
_ROUND_LAST_FAILURE = (40, 40)
_ROUND_LAST_TRACEBACK = (40, 300)
_LONGER_THAN_AN_ANCHOR = 200
#: Of unlike lines, or of anchors, in one block.
_MANY = 300

# Counters, times and hexadecimal addresses change from one repeat of a line to the next.
_CHANGING = b"0123456789abcdef.+- "
_CR_AS_LF = bytes.maketrans(b"\r", b"\n")
_PLAIN_WORD = rb"""'[^'\n]*+'|"[^"\n]*+"|(?<![^\s\[(])([A-Za-z_]++(?:\.(?:cc|py|h))?)(?![^\s:,)\]])"""
_FAMILY_WORDS = 8


class _Sighting(Struct, frozen=True):
    """A failure that may prove the last. Cutting an excerpt is dear, so that waits for the log's end."""

    view: Excerpt
    position: int
    #: The last banner in the blocks before.
    banner: Excerpt | None

    def cut(self, before: int, after: int) -> list[Excerpt | None]:
        banner = _banner_before(self.view, self.position) or self.banner
        return [banner, self.view.around(self.position, before, after)]


class Sieve:
    """Fed a log in blocks of any size. Keeps a small log whole.

    Of a large one it keeps the head, the tail, the last failures, and an excerpt round each line that
    holds an anchor and repeats no earlier line, each with the banner of the run that printed it.
    """

    def __init__(self) -> None:
        self._buffer = bytearray()
        self._offset = 0  # of the buffer, in the log
        self._number = 1  # of the line that the buffer starts in
        self._sifted = 0  # bytes of the buffer that have been searched
        #: Few lines repeat and few hold an anchor, so searching them all is quicker than telling them apart.
        self._is_varied = False
        self._shapes: set[int] = set()
        self._families: Counter[int] = Counter()
        self._judged: Counter[Anchor] = Counter()
        self._spent: Counter[Anchor] = Counter()
        self._spent_by_reach: Counter[Reach] = Counter()
        self._kept: list[Excerpt] = []
        self._banners: set[Excerpt] = set()
        self._banner: Excerpt | None = None  # the last one in the blocks before
        self._last_failures: deque[_Sighting] = deque(maxlen=limits.LAST_FAILURES)
        self._last_traceback: _Sighting | None = None

    @property
    def size(self) -> int:
        return self._offset + len(self._buffer)

    def feed(self, block: bytes) -> None:
        for start in range(0, len(block), limits.BLOCK_BYTES):
            self._buffer += block[start : start + limits.BLOCK_BYTES]
            if self.size > limits.WHOLE_BYTES:
                while len(self._buffer) - self._sifted >= limits.BLOCK_BYTES + limits.REACH_BYTES:
                    self._sift(self._line_end(self._sifted + limits.BLOCK_BYTES))
                    self._forget()

    def finish(self) -> list[Excerpt]:
        """What was kept, in order. Call it when the log has ended."""
        if self._is_small():
            return [self._view()]
        self._sift(len(self._buffer))
        parts = [*self._kept, *self._banners, self._banner]
        parts.append(self._view().around(len(self._buffer), limits.TAIL_LINES, 0))
        for sighting in self._last_failures:
            parts += sighting.cut(*_ROUND_LAST_FAILURE)
        if self._last_traceback:
            parts += self._last_traceback.cut(*_ROUND_LAST_TRACEBACK)
        merged: list[Excerpt] = []
        for part in sorted(part for part in parts if part):
            excerpts.add(merged, part)
        return merged

    def _is_small(self) -> bool:
        count = self._buffer.count
        return (
            self.size <= limits.WHOLE_BYTES
            and max(count(b"\n"), count(b"\r")) <= limits.WHOLE_LINES
            and count(_BANNER) <= limits.WHOLE_BANNERS
        )

    def _view(self) -> Excerpt:
        return Excerpt(self._offset, self._number, bytes(self._buffer))

    def _line_end(self, position: int) -> int:
        low = position - limits.REACH_BYTES
        end = self._buffer.rfind(b"\n", low, position)
        if end < 0:
            end = self._buffer.rfind(b"\r", low, position)
        return position if end < 0 else end + 1

    def _forget(self) -> None:
        done = self._sifted - limits.REACH_BYTES
        # Twice as fast as `count`: `replace` uses memchr.
        self._number += done - len(self._buffer[:done].replace(b"\n", b""))
        self._offset += done
        self._sifted -= done
        del self._buffer[:done]

    def _sift(self, end: int) -> None:
        if not self._kept:
            self._kept.append(self._view().around(0, 0, limits.HEAD_LINES))
        start, self._sifted = self._sifted, end
        # Where a line is longer than a block, an anchor may lie across the edge.
        if start and self._buffer[start - 1] not in b"\r\n":
            start = max(0, start - _LONGER_THAN_AN_ANCHOR)
        block = bytes(memoryview(self._buffer)[start:end])
        if self._is_varied:
            hits = [(start + found, anchor) for found, anchor in self._anchors.find(block)]
            self._is_varied = len(hits) < _MANY
            has_traceback = has_banner = True
        else:
            shaped = _shape(block)
            shapes = _distinct_lines(shaped)
            hits = self._find_in_new_lines(block, start, shaped, shapes)
            distinct = b"\n".join(shapes)
            has_traceback, has_banner = (_shape(mark) in distinct for mark in (TRACEBACK, _BANNER))
        if not (hits or has_traceback or has_banner):
            return
        view = self._view()
        self._weigh(view, hits)
        if has_traceback and (position := view.data.rfind(TRACEBACK, start, end)) >= 0:
            self._last_traceback = _Sighting(view, position, self._banner)
        if has_banner:
            self._note_banners(view, start, end)

    @cached_property
    def _anchors(self) -> "Anchors":
        from jtriage.intake.anchors import Anchors

        return Anchors()

    def _find_in_new_lines(self, block: bytes, start: int, shaped: bytes, shapes: set[bytes]) -> list["Hit"]:
        """The anchors in the first line of each shape that no earlier block had."""
        new = [shape for shape in shapes if hash(shape) not in self._shapes]
        if not new:
            return []
        if len(self._shapes) > limits.REMEMBERED_LINES:
            self._shapes.clear()
        self._shapes.update(map(hash, new))
        lines = block.translate(_CR_AS_LF).split(b"\n")
        firsts = dict(zip(reversed(shaped.split(b"\n")), reversed(range(len(lines))), strict=True))
        chosen = sorted(firsts[shape] for shape in new)
        in_view = list(accumulate((len(line) + 1 for line in lines), initial=start))
        in_text = list(accumulate((len(lines[index]) + 1 for index in chosen), initial=0))
        hits = []
        for found, anchor in self._anchors.find(b"\n".join(lines[index] for index in chosen) + b"\n"):
            place = bisect_right(in_text, found) - 1
            hits.append((in_view[chosen[place]] + found - in_text[place], anchor))
        self._is_varied = len(new) > _MANY > len(hits)
        return hits

    def _weigh(self, view: Excerpt, hits: list["Hit"]) -> None:
        failures = [position for position, anchor in hits if anchor.reach.is_failure]
        for position in failures[-limits.LAST_FAILURES :]:
            self._last_failures.append(_Sighting(view, position, self._banner))
        closed = set()
        for position, anchor in hits:
            if anchor in closed or not self._is_open(anchor):
                closed.add(anchor)
            elif self._is_new_family(anchor, view.line_at(position)):
                self._keep(view, position, anchor)
        self._anchors.drop({anchor for anchor in closed if not anchor.reach.is_failure})

    def _is_open(self, anchor: "Anchor") -> bool:
        """Each anchor has an allowance of its own, so that one kind of noise cannot use up the rest."""
        spent = self._spent.get(anchor)
        return not spent or (
            spent < anchor.reach.allowance
            and self._spent_by_reach[anchor.reach] < limits.EXCERPT_LINES
            and self._judged[anchor] < anchor.reach.allowance * limits.JUDGED_PER_LINE
        )

    def _is_new_family(self, anchor: "Anchor", line: bytes) -> bool:
        """Every new family spends some of its anchor's allowance, so there is a bounded number of them."""
        self._judged[anchor] += 1
        words = re.findall(_PLAIN_WORD, line)
        family = hash((anchor, *list(filter(None, words))[:_FAMILY_WORDS]))
        self._families[family] += 1
        return self._families[family] <= limits.EXCERPTS_PER_FAMILY

    def _keep(self, view: Excerpt, position: int, anchor: "Anchor") -> None:
        excerpt = view.around(position, anchor.reach.before, anchor.reach.after)
        weight = max(1, excerpts.add(self._kept, excerpt))
        if (banner := _banner_before(view, position) or self._banner) and banner not in self._banners:
            self._banners.add(banner)
            weight += banner.weight
        self._spent[anchor] += weight
        self._spent_by_reach[anchor.reach] += weight

    def _note_banners(self, view: Excerpt, start: int, end: int) -> None:
        while len(self._banners) < limits.BANNERS and (found := view.data.find(_BANNER, start, end)) >= 0:
            self._banners.add(view.around(found, *_ROUND_BANNER))
            start = found + 1
        self._banner = _banner_before(view, end) or self._banner


def _banner_before(view: Excerpt, position: int) -> Excerpt | None:
    found = view.data.rfind(_BANNER, 0, position)
    return view.around(found, *_ROUND_BANNER) if found >= 0 else None


def _shape(text: bytes) -> bytes:
    """Lines without what changes between their repeats."""
    return text.translate(_CR_AS_LF, _CHANGING)


def _distinct_lines(shaped: bytes) -> set[bytes]:
    """Most blocks are one line over and over, which a comparison tells far sooner than a split."""
    body = shaped.strip(b"\n")
    first = body[: body.find(b"\n") + 1]
    period = len(first) + body.startswith(b"\n", len(first))  # CRLF has become two line ends
    if first and body.startswith(memoryview(body)[period:]) and body.endswith(b"\n" + first[:-1]):
        return {first[:-1]}
    return set(body.split(b"\n"))
