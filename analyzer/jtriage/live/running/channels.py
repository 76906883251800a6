"""Carries a command's output to ours, unchanged, and shows it to the transcript on the way."""

import errno
import os
import select
import subprocess
import sys
import threading
import time
from contextlib import suppress

from jtriage.live.running.transcript import Transcript

STDOUT, STDERR = 1, 2
_BLOCK_BYTES = 64 * 1024
#: How long output may trail the command's end, as it does through a `tee` that the command started.
_GRACE_SECONDS = 0.25
#: More than a pipe holds, so whatever comes after this much is not the command's own.
_TRAILING_BYTES = 256 * 1024
#: Windows says EINVAL for a closed pipe, and a terminal that hung up says EIO.
_READER_GONE = (errno.EPIPE, errno.ECONNRESET, errno.EINVAL, errno.EIO)


class Channel:
    """A pipe with a thread of its own, so that a stalled stream does not hold up the other."""

    def __init__(self, target: int, transcript: Transcript) -> None:
        self.target = target
        self.reader_gone = False
        self.write_error: OSError | None = None
        self._transcript = transcript
        self._source, self.inlet = self._open()
        self._thread = threading.Thread(target=self._pump, daemon=True)
        self._at_end = self._busy = False
        self._carried = 0

    def start(self) -> None:
        """Call it when the command holds its own copy of `inlet`."""
        os.close(self.inlet)
        self._thread.start()

    def finish(self) -> None:
        """Delivers what the command wrote, without waiting for processes that it left behind."""
        enough = self._carried + _TRAILING_BYTES
        self._thread.join(_GRACE_SECONDS)
        # Two looks in a row, since the thread is also idle for a moment between two blocks.
        idle = 0
        while self._thread.is_alive() and self._carried < enough and idle < 2:
            idle = 0 if self._busy else idle + 1
            self._thread.join(_GRACE_SECONDS / 10)

    def resize(self) -> None:
        """A pipe has no size."""

    def _open(self) -> tuple[int, int]:
        return os.pipe()

    def _wait_for_output(self) -> bool:
        return True

    def _pump(self) -> None:
        while self._wait_for_output():
            data = self._read()
            if data:
                self._busy = True
                self._deliver(data)
                self._transcript.add(self.target, data)
                self._carried += len(data)
                self._busy = False
            if not data or self.reader_gone:
                # The command's next write now fails as it would have without us.
                self._at_end = True
                os.close(self._source)
                return

    def _read(self) -> bytes:
        try:
            return os.read(self._source, _BLOCK_BYTES)
        except OSError:  # how a pseudo-terminal ends
            return b""

    def _deliver(self, data: bytes) -> None:
        rest = memoryview(data)
        while rest:
            try:
                rest = rest[os.write(self.target, rest) :]
            except BlockingIOError:
                time.sleep(0.005)
            except OSError as error:
                self.reader_gone = error.errno in _READER_GONE
                self.write_error = None if self.reader_gone else error
                return


class PosixChannel(Channel):
    """A pseudo-terminal where the target is a terminal. What outlives the command keeps its output."""

    def __init__(self, target: int, transcript: Transcript) -> None:
        super().__init__(target, transcript)
        self._alarm, self._bell = os.pipe()
        self._deadline: float | None = None
        self._enough = 0

    def finish(self) -> None:
        self._enough = self._carried + _TRAILING_BYTES
        self._deadline = time.monotonic() + _GRACE_SECONDS
        os.close(self._bell)
        self._thread.join()
        if not self._at_end:
            # Closing the pipe would kill a background process at its next write.
            with suppress(OSError):
                subprocess.Popen(
                    ["cat"],
                    stdin=self._source,
                    stdout=self.target,
                    stderr=subprocess.DEVNULL,
                    start_new_session=True,
                )

    def resize(self) -> None:
        if sys.platform != "win32" and not self._at_end and os.isatty(self.target):
            from jtriage.live.running import terminals

            terminals.copy_size(self.target, self._source)

    def _open(self) -> tuple[int, int]:
        if sys.platform != "win32" and os.isatty(self.target):
            from jtriage.live.running import terminals

            return terminals.open_like(self.target) or os.pipe()
        return os.pipe()

    def _wait_for_output(self) -> bool:
        if self._deadline is None:
            select.select([self._source, self._alarm], [], [])
        if self._deadline is None:
            return True
        patience = max(0.0, self._deadline - time.monotonic())
        return self._carried < self._enough and bool(select.select([self._source], [], [], patience)[0])


def open_channels(transcript: Transcript) -> dict[int, Channel]:
    """By stream. Two streams that go to one place share a channel, which keeps them in order."""
    kind = Channel if sys.platform == "win32" else PosixChannel
    places = {stream: place for stream in (STDOUT, STDERR) if (place := _place(stream))}
    targets = {place: stream for stream, place in places.items()}
    channels = {place: kind(target, transcript) for place, target in targets.items()}
    return {stream: channels[place] for stream, place in places.items()}


def _place(stream: int) -> tuple[int, int] | None:
    """What tells the stream's destination from any other; None if the stream is closed."""
    try:
        status = os.fstat(stream)
    except OSError:
        return None
    if status.st_ino:
        return status.st_dev, status.st_ino
    # Windows numbers neither consoles nor pipes, and calls NUL a terminal. Only a console has a size.
    with suppress(OSError):
        os.get_terminal_size(stream)
        return -1, 0
    return -1, stream
