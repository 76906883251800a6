"""Notices a command that has crashed and does not end. It is never killed for that."""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from jtriage.live.running.mailbox import Mailbox
from jtriage.live.running.transcript import Transcript

QUIET_SECONDS = 10
_DUMP_SECONDS = 0.5


class Watchdog:
    def __init__(self, transcript: Transcript, mailbox: Mailbox, hung: Callable[[], None]) -> None:
        self._transcript, self._mailbox, self._hung = transcript, mailbox, hung
        self._ended = threading.Event()
        self._thread = threading.Thread(target=self._wait, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._ended.set()
        self._thread.join()

    def _wait(self) -> None:
        while not self._ended.wait(QUIET_SECONDS / 10):
            if time.monotonic() - self._transcript.last_output >= QUIET_SECONDS:
                with suppress(OSError):
                    if self._has_crashed():
                        self._hung()
                        return

    def _has_crashed(self) -> bool:
        """A process that failed and is gone may have been dealt with, as by a script that goes on."""
        if any(map(_exists, self._mailbox.failed_processes())):
            return True
        if not self._transcript.ends_in_crash:
            return False
        hooked = self._mailbox.processes()
        stuck = next(filter(_exists, hooked), None)
        if stuck and sys.platform != "win32":
            os.kill(stuck, signal.SIGURG)  # has the hook write down its stack
            time.sleep(_DUMP_SECONDS)
        return bool(stuck) or not hooked


def _exists(process: int) -> bool:
    if sys.platform == "win32":
        return True  # there, signal 0 is Ctrl-C
    try:
        os.kill(process, 0)
    except OSError:
        return False
    return True
