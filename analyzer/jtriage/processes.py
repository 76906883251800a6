"""Runs a helper program to its end, or to a time limit, and leaves nothing of it behind."""

import locale
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

_TAIL_BYTES = 1 << 20


class Finished(NamedTuple):
    status: int | None  # None after the time limit
    output: str  # the end of both streams


def capture(
    command: Sequence[str],
    timeout: float,
    *,
    variables: Mapping[str, str] | None = None,
    folder: Path | None = None,
) -> Finished:
    """Raises OSError if the program cannot be started."""
    # A file, not a pipe: Jittor's compilers would inherit a pipe and hold it open.
    with tempfile.TemporaryFile() as output:
        child = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            env=variables,
            cwd=folder,
            start_new_session=True,
        )
        try:
            status: int | None = child.wait(timeout)
        except subprocess.TimeoutExpired:
            status = None
        finally:
            if child.poll() is None:
                _kill_with_children(child)
        output.seek(max(0, output.seek(0, os.SEEK_END) - _TAIL_BYTES))
        return Finished(status, output.read().decode(locale.getencoding(), "replace").replace("\r", "\n"))


def _kill_with_children(child: subprocess.Popen[bytes]) -> None:
    with suppress(OSError):
        if sys.platform == "win32":
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(child.pid)], capture_output=True, check=False)
        else:
            os.killpg(child.pid, signal.SIGKILL)
    child.kill()
    # A process that is stuck in a hung GPU driver outlasts even this.
    with suppress(subprocess.TimeoutExpired):
        child.wait(2)
