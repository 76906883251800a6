"""Pseudo-terminals that stand in for ours. POSIX only.

They carry output alone. The command keeps the real terminal for its input and as its controlling
terminal, so typing, Ctrl-C, Ctrl-Z and password prompts never pass through us.
"""

import os
import sys
from contextlib import suppress

assert sys.platform != "win32"

import fcntl  # noqa: E402
import termios  # noqa: E402

_OUTPUT_MODES = 1
_WINDOW_SIZE = bytes(8)


def open_like(terminal: int) -> tuple[int, int] | None:
    """Our end and the command's, or None if the system has none to give."""
    try:
        ours, theirs = os.openpty()
        modes = termios.tcgetattr(theirs)
        # The real terminal turns \n into \r\n; doing so here too would change the bytes.
        modes[_OUTPUT_MODES] &= ~termios.OPOST
        termios.tcsetattr(theirs, termios.TCSANOW, modes)
    except (OSError, termios.error):
        return None
    copy_size(terminal, ours)
    return ours, theirs


def copy_size(terminal: int, pseudo: int) -> None:
    with suppress(OSError):
        fcntl.ioctl(pseudo, termios.TIOCSWINSZ, fcntl.ioctl(terminal, termios.TIOCGWINSZ, _WINDOW_SIZE))


def in_foreground() -> bool:
    """Whether the keyboard's signals come to our process group."""
    try:
        with open("/dev/tty", "rb", buffering=0) as terminal:  # noqa: PTH123
            return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    except OSError:
        return False
