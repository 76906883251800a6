"""Stands in for the command where signals are concerned: passes them on, and ends as it ended.

The command shares our process group, so the keyboard's signals reach it without us.
"""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

_STOPPING = ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGBREAK")
_OTHERS = ("SIGUSR1", "SIGUSR2", "SIGALRM")
#: A command that fails this soon after it was told to stop has stopped, not failed.
_STOPPING_SECONDS = 10
_SI_KERNEL = 0x80


def _catchable(names: tuple[str, ...]) -> set[int]:
    """One that we were started to ignore, as by nohup, stays ignored, so that the command inherits that."""
    numbers = [getattr(signal, name) for name in names if hasattr(signal, name)]
    return {number for number in numbers if signal.getsignal(number) != signal.SIG_IGN}


class Relay:
    """Make it before the command starts, so that no signal can end us and orphan the command."""

    def __init__(self) -> None:
        self._stopping = _catchable(_STOPPING)
        self._relayed = self._stopping | _catchable(_OTHERS)
        self._received: dict[int, float] = {}
        for number in self._relayed:
            signal.signal(number, lambda number, _: self._note(number))

    def wait(
        self, child: "subprocess.Popen[bytes]", start: Callable[[], None], resize: Callable[[], None]
    ) -> int:
        """The command's status. `start` is called once the threads that it makes cannot take our signals."""
        if sys.platform == "win32":
            start()
            while child.poll() is None:
                # Handlers do not run during an endless wait.
                with suppress(subprocess.TimeoutExpired):
                    child.wait(0.5)
            return child.returncode
        awaited = {*self._relayed, signal.SIGCHLD, signal.SIGWINCH}
        for number in awaited - self._relayed:
            # A signal that is ignored by default may be dropped although it is blocked.
            signal.signal(number, lambda *_: None)
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, awaited)
        start()
        for number in self._received:
            child.send_signal(number)
        while child.poll() is None:
            number, reached_child = _next_signal(awaited, child.pid)
            self._note(number)
            if number == signal.SIGWINCH:
                resize()
            if number != signal.SIGCHLD and not reached_child:
                with suppress(OSError):
                    child.send_signal(number)
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        return child.returncode

    def release(self) -> None:
        """From here on, a request to stop cuts our own work short, as a KeyboardInterrupt."""
        for number in self._stopping:
            signal.signal(number, signal.default_int_handler)

    def explains(self, status: int) -> bool:
        """Whether the command ended because somebody asked it to."""
        return -status in self._received or any(
            number in self._stopping and time.monotonic() - moment < _STOPPING_SECONDS
            for number, moment in self._received.items()
        )

    def _note(self, number: int) -> None:
        self._received[number] = time.monotonic()


def _next_signal(awaited: set[int], child: int) -> tuple[int, bool]:
    """The signal, and whether the command has had it too. A second Ctrl-C would abort its clean-up."""
    if sys.platform == "win32":
        raise OSError("Windows cannot wait for a signal")
    keyboard = (signal.SIGINT, signal.SIGQUIT)
    if sys.platform == "linux":
        sent = signal.sigwaitinfo(awaited)
        typed = sent.si_signo in keyboard and sent.si_code == _SI_KERNEL
        return sent.si_signo, typed or sent.si_pid == child
    from jtriage.live.running import terminals

    number = signal.sigwait(awaited)
    return number, number in keyboard and terminals.in_foreground()


def end_like(status: int) -> NoReturn:
    """Exits with `status`, or dies of the signal that a negative one stands for."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        with suppress(OSError, ValueError):
            stream.flush()
    if sys.platform == "win32":
        # A status such as 0xC0000005 has to be given as a signed number.
        status -= (status >> 31) << 32
    elif status < 0:
        import resource

        # A core dump of ours would overwrite the command's.
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(OSError, ValueError):
            signal.signal(-status, signal.SIG_DFL)
        signal.raise_signal(-status)
        status = 128 - status
    # A normal exit would turn the status into 120 if a stream is broken.
    os._exit(status)
