"""What is remembered of a command's output, in constant memory."""

import threading
import time
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from jtriage.intake.excerpts import Excerpt
    from jtriage.intake.sieve import Sieve

#: Most commands print less than this, and so never pay for importing the sieve.
_UNSIFTED_BYTES = 512 * 1024
_LONGEST_UNFINISHED_LINE = 64 * 1024
_CRASH, _BANNER = b"Caught segfault at address", b"] Jittor("


class Transcript:
    """Fed by one thread for each stream. `add` never raises: a fault is kept until `excerpts` is called."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._unfinished: dict[int, bytes] = {}
        self._unsifted = bytearray()
        self._sieve: Sieve | None = None
        self._fault: Exception | None = None
        self._closed = False
        self.ends_in_newline = True
        #: Jittor has reported a crash, and has not been started again since.
        self.ends_in_crash = False
        self.last_output = time.monotonic()

    def add(self, stream: int, data: bytes) -> None:
        """A line waits for its end, so that the other stream cannot land in the middle of it."""
        with self._lock:
            self.ends_in_newline = data.endswith(b"\n")
            self.last_output = time.monotonic()
            if self._fault or self._closed:
                return
            try:
                self._take(stream, self._unfinished.get(stream, b"") + data)
            except Exception as fault:
                self._fault = fault

    def excerpts(self) -> list["Excerpt"]:
        """What was kept. Call it once, when the command has ended."""
        with self._lock:
            self._closed = True
            if self._fault:
                raise self._fault
            self._unsifted += b"\n".join(filter(None, self._unfinished.values()))
            return self._sift().finish()

    def so_far(self) -> list["Excerpt"]:
        """What was kept of the whole lines, while the command goes on."""
        with self._lock:
            return self._sift().finish()

    def _take(self, stream: int, data: bytes) -> None:
        if _CRASH in data or (self.ends_in_crash and _BANNER in data):
            self.ends_in_crash = data.rfind(_CRASH) > data.rfind(_BANNER)
        end = data.rfind(b"\n") + 1
        if len(data) - end > _LONGEST_UNFINISHED_LINE:
            end = len(data)
        self._unsifted += data[:end]
        self._unfinished[stream] = data[end:]
        if len(self._unsifted) > _UNSIFTED_BYTES:
            self._sift()

    def _sift(self) -> "Sieve":
        if self._sieve is None:
            from jtriage.intake.sieve import Sieve

            self._sieve = Sieve()
        self._sieve.feed(bytes(self._unsifted))
        self._unsifted.clear()
        return self._sieve
