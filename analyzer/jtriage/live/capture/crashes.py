"""Has the Python stack written down when Jittor's signal handler calls C's `exit`.

Python code would wait for ever there if the crash was in another thread, and `faulthandler.enable` would
change the address that Jittor prints. So `exit` is made to raise a signal that is otherwise ignored,
which `faulthandler` answers in C. `run` sends the same signal to a process that hangs.
"""

from __future__ import annotations

import faulthandler
import os
import signal
import sys
from contextlib import suppress
from typing import Callable


def keep_stack(path: Callable[[], str]) -> None:
    if sys.platform == "win32" or signal.getsignal(signal.SIGURG) != signal.SIG_DFL:
        return
    import ctypes

    def open_file() -> None:
        # A forked process must not write into its parent's file.
        faulthandler.unregister(signal.SIGURG)
        with suppress(OSError):
            file = os.open(path(), os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
            faulthandler.register(signal.SIGURG, file, all_threads=True, chain=True)

    open_file()
    os.register_at_fork(after_in_child=open_file)
    libc = ctypes.CDLL(None)
    libc["__cxa_atexit"](libc["raise"], ctypes.c_void_p(signal.SIGURG), None)
