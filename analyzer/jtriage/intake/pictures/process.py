"""Read one picture at a time, each in a new process, which gives its memory back by ending."""

import json
import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from jtriage.intake import limits
from jtriage.intake.pictures.admission import BROKEN
from jtriage.intake.pictures.boxes import Box
from jtriage.model.errors import InputError, OcrBusyError

#: The worker's exit status for pixels that cannot be decoded.
UNDECODABLE = 65

# -P keeps the current folder, which may hold anyone's numpy.py, off the import path.
_COMMAND = (sys.executable, "-P", "-m", "jtriage.intake.pictures.worker")
# Without this, ONNX Runtime reports its use over the network.
_SETTINGS = {"ORT_DISABLE_TELEMETRY": "1"}

_places = threading.BoundedSemaphore(1 + limits.PICTURES_WAITING)
_reading = threading.Lock()


def find_boxes(picture: bytes) -> list[Box]:
    with _turn():
        done = _run_worker(picture)
    if done.returncode == UNDECODABLE:
        raise InputError(BROKEN)
    if done.returncode != 0:
        raise InputError(f"this picture could not be read ({_why(done)}); copy the log as text")
    # A library may print before the answer does.
    return [Box(*fields) for fields in json.loads(done.stdout.splitlines()[-1])]


@contextmanager
def _turn() -> Iterator[None]:
    if not _places.acquire(blocking=False):
        raise OcrBusyError("busy with other pictures; try again in a minute, or copy the log as text")
    try:
        with _reading:
            yield
    finally:
        _places.release()


def _run_worker(picture: bytes) -> subprocess.CompletedProcess[bytes]:
    seconds = limits.PICTURE_SECONDS
    try:
        return subprocess.run(
            _COMMAND, input=picture, capture_output=True, timeout=seconds, env=os.environ | _SETTINGS
        )
    except subprocess.TimeoutExpired:
        raise InputError(
            f"this picture took over {seconds} seconds to read; crop it to the error, or copy the log as text"
        ) from None
    except OSError as error:
        raise InputError(f"the picture reader could not start ({error.strerror})") from error


def _why(done: subprocess.CompletedProcess[bytes]) -> str:
    if done.returncode < 0:
        return f"the reader was stopped by signal {-done.returncode}, perhaps for lack of memory"
    said = done.stderr.decode(errors="replace").strip().splitlines()
    return said[-1][:200] if said else f"the reader exited with status {done.returncode}"
