"""Keep what matters of a log of any size, in constant memory and without a step for each line."""

from collections import Counter
from typing import TYPE_CHECKING

from jtriage.intake import excerpts, limits
from jtriage.intake.anchors import ANCHORS, BANNER, STARTUP, Memory
from jtriage.intake.encoding import Narrower
from jtriage.intake.excerpts import Excerpt

if TYPE_CHECKING:
    from ahocorasick_rs import BytesAhoCorasick

# With more anchors than this in a block, comparing all its lines at once is the cheaper way.
_CROWDED = 300


def _newlines(data: bytearray) -> int:
    # Twice as fast as `count`, which was the largest cost of reading a large log: `replace` uses memchr.
    return len(data) - len(data.replace(b"\n", b""))


class Sieve:
    """Fed a log in blocks of any size. Keeps a small log whole.

    Of a large one it keeps the head, the tail, and an excerpt round each line that holds an anchor and
    repeats no earlier line, with the banner of the run that printed it.
    """

    def __init__(self) -> None:
        self._narrower = Narrower()
        self._buffer = bytearray()
        self._offset = 0  # of the buffer, in the log
        self._number = 1  # of the line that the buffer starts in
        self._sifted = 0  # bytes of the buffer that have been searched
        self._kept: list[Excerpt] = []
        self._memory = Memory()
        self._anchors = list(ANCHORS)
        self._search: BytesAhoCorasick | None = None
        self._spent: Counter[bytes] = Counter()
        self._crowded = False
        self._banners = 0
        self._last_banner: Excerpt | None = None

    @property
    def size(self) -> int:
        """The bytes fed so far, counted as UTF-8 if the log is UTF-16 or UTF-32."""
        return self._offset + len(self._buffer)

    def feed(self, block: bytes) -> None:
        for start in range(0, len(block), limits.BLOCK_BYTES):
            self._buffer += self._narrower.feed(block[start : start + limits.BLOCK_BYTES])
            if self.size > limits.WHOLE_BYTES:
                while len(self._buffer) - self._sifted >= limits.BLOCK_BYTES + limits.REACH_BYTES:
                    self._sift(self._line_end(self._sifted + limits.BLOCK_BYTES))
                    self._forget()

    def finish(self) -> list[Excerpt]:
        """What was kept, in order. Call it when the log has ended."""
        self._buffer += self._narrower.feed(b"", final=True)
        if self._is_small():
            return [Excerpt(0, 1, bytes(self._buffer))]
        self._sift(len(self._buffer))
        self._keep(self._excerpt(len(self._buffer), limits.TAIL_LINES, 0))
        return list(self._kept)

    def _is_small(self) -> bool:
        count = self._buffer.count
        return (
            self.size <= limits.WHOLE_BYTES
            and max(count(b"\n"), count(b"\r")) <= limits.WHOLE_LINES
            and count(BANNER) <= limits.WHOLE_BANNERS
        )

    def _line_end(self, position: int) -> int:
        low = position - limits.REACH_BYTES
        end = self._buffer.rfind(b"\n", low, position)
        if end < 0:
            end = self._buffer.rfind(b"\r", low, position)
        return position if end < 0 else end + 1

    def _forget(self) -> None:
        done = self._sifted - limits.REACH_BYTES
        self._number += _newlines(self._buffer[:done])
        self._offset += done
        self._sifted -= done
        del self._buffer[:done]

    def _sift(self, end: int) -> None:
        if not self._kept:
            self._keep(self._excerpt(0, 0, limits.HEAD_LINES))
        start, self._sifted = self._sifted, end
        # Where a line is longer than a block, an anchor may lie across the edge.
        if start and self._buffer[start - 1] not in b"\r\n":
            start -= max(map(len, ANCHORS))
        block = bytes(memoryview(self._buffer)[start:end])
        if self._crowded and not self._memory.has_new_lines(block):
            if (found := block.rfind(BANNER)) >= 0:
                self._note_banner(start + found)
            return
        hits = self._find(block)
        self._crowded = len(hits) > _CROWDED
        self._weigh([(anchor, start + found) for anchor, found in hits])

    def _find(self, block: bytes) -> list[tuple[bytes, int]]:
        if self._search is None:
            from ahocorasick_rs import BytesAhoCorasick, MatchKind

            self._search = BytesAhoCorasick(self._anchors, MatchKind.LeftmostFirst)
        return [(self._anchors[n], found) for n, found, _ in self._search.find_matches_as_indexes(block)]

    def _weigh(self, hits: list[tuple[bytes, int]]) -> None:
        banner = None  # only the last one before an excerpt is worth cutting out
        for anchor, position in hits:
            if anchor == BANNER:
                banner = position
                if self._banners < limits.BANNERS:
                    self._note_banner(position)
                    banner = None
            elif self._is_wanted(anchor, position):
                if banner is not None:
                    self._note_banner(banner)
                    banner = None
                before, after, _ = ANCHORS[anchor]
                self._spent[anchor] += max(1, self._keep(self._excerpt(position, before, after)))
        if banner is not None:
            self._note_banner(banner)

    def _is_wanted(self, anchor: bytes, position: int) -> bool:
        """Each anchor has an allowance of its own, so that one kind of noise cannot use up the rest."""
        if anchor not in self._anchors:
            return False
        if not self._memory.is_new(anchor, excerpts.line_at(self._buffer, position)):
            return False
        spent = self._spent[anchor]
        if spent >= ANCHORS[anchor].allowance or (spent and self._spent.total() >= limits.EXCERPT_LINES):
            self._anchors.remove(anchor)
            self._search = None
            return False
        return True

    def _note_banner(self, position: int) -> None:
        self._banners += 1
        self._last_banner = self._excerpt(position, STARTUP.before, STARTUP.after)
        if self._banners <= limits.BANNERS:
            self._keep(self._last_banner)

    def _keep(self, excerpt: Excerpt) -> int:
        banner, self._last_banner = self._last_banner, None
        return sum(excerpts.add(self._kept, new) for new in (banner, excerpt) if new)

    def _excerpt(self, position: int, before: int, after: int) -> Excerpt:
        start, end = excerpts.edges(self._buffer, position, before, after)
        number = self._number + self._buffer.count(b"\n", 0, start)
        return Excerpt(self._offset + start, number, bytes(self._buffer[start:end]))
