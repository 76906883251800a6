"""A Python process that answers pickled messages on its standard streams, and ends when they close.

Not multiprocessing: without `fork`, that runs the main script of whoever called jtriage again.
"""

import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any


class WorkerLostError(Exception):
    """The worker ended before it answered."""


class WorkerProcess:
    def __init__(self, module: str, environment: Mapping[str, str], *, yields: bool = False) -> None:
        """With `yields`, every other process comes first on the processor."""
        # Ctrl-C is the parent's to handle, even while the worker is still starting.
        flags = ["CREATE_NEW_PROCESS_GROUP", *(["BELOW_NORMAL_PRIORITY_CLASS"] if yields else [])]
        inherited = {**os.environ, "PYTHONPATH": os.pathsep.join(map(str, sys.path))}
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", module],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**inherited, "OPENBLAS_NUM_THREADS": "1", **environment},
            creationflags=sum(getattr(subprocess, name, 0) for name in flags),
            process_group=None if sys.platform == "win32" else 0,
        )
        if yields and sys.platform != "win32":
            os.setpriority(os.PRIO_PROCESS, self._process.pid, os.nice(0) + 10)

    def ask(self, message: object) -> Any:
        assert self._process.stdin
        assert self._process.stdout
        try:
            pickle.dump(message, self._process.stdin)
            self._process.stdin.flush()
            return pickle.load(self._process.stdout)
        except (OSError, EOFError, ValueError, pickle.UnpicklingError) as error:
            self.stop()
            raise WorkerLostError from error

    def is_alive(self) -> bool:
        return self._process.poll() is None

    def stop(self) -> None:
        with suppress(OSError), self._process:
            self._process.kill()


def answer_messages(answer: Callable[[Any], object]) -> None:
    """The worker's side. Whatever it prints from here on goes to standard error."""
    # systemd signals every process, and the parent decides whether the work in flight is finished.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    with (
        suppress(EOFError, BrokenPipeError, pickle.UnpicklingError),
        os.fdopen(os.dup(1), "wb") as answers,
    ):
        os.dup2(2, 1)
        while True:
            pickle.dump(answer(pickle.load(sys.stdin.buffer)), answers)
            answers.flush()
