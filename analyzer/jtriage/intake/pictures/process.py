"""Read one picture at a time, each in a new process, which gives its memory back by ending."""

import json
import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from jtriage.intake import limits
from jtriage.intake.pictures.admission import BROKEN, CROP_IT
from jtriage.model.errors import InputError, OcrBusyError, system_reason
from jtriage.model.language import Text

#: The worker's exit status for pixels that cannot be decoded.
UNDECODABLE = 65

# -P keeps the current folder, which may hold anyone's numpy.py, off the import path.
_COMMAND = (sys.executable, "-P", "-m", "jtriage.intake.pictures.worker")
# Without this, ONNX Runtime reports its use over the network.
_SETTINGS = {"ORT_DISABLE_TELEMETRY": "1"}

_UNREAD = Text(
    "this picture could not be read ({why}); copy the log as text",
    "这张图片识别不了（{why}）；请复制日志的文字",
)
_BUSY = Text(
    "busy with other pictures; try again in a minute, or copy the log as text",
    "正在识别别的图片；请过一分钟再试，或者复制日志的文字",
)
_TOO_SLOW = Text(
    "this picture took over {seconds} seconds to read; {advice}", "识别这张图片超过了 {seconds} 秒；{advice}"
)
_NO_START = Text("the picture reader could not start ({why})", "图片识别程序没能启动（{why}）")

_places = threading.BoundedSemaphore(1 + limits.PICTURES_WAITING)
_reading = threading.Lock()


class Box(NamedTuple):
    """A stretch of text on one row. Pixels count from the top left of the upright, levelled picture."""

    text: str
    #: Where its ink starts and ends.
    left: float
    right: float
    middle: float
    height: float


def find_boxes(picture: bytes) -> list[Box]:
    with _turn():
        done = _run_worker(picture)
    if done.returncode == UNDECODABLE:
        raise InputError(BROKEN)
    if done.returncode != 0:
        raise InputError(_UNREAD.filled(why=_why(done)))
    # A library may print before the answer does.
    return [Box(*fields) for fields in json.loads(done.stdout.splitlines()[-1])]


@contextmanager
def _turn() -> Iterator[None]:
    if not _places.acquire(blocking=False):
        raise OcrBusyError(_BUSY)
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
        raise InputError(_TOO_SLOW.filled(seconds=seconds, advice=CROP_IT)) from None
    except OSError as error:
        raise InputError(_NO_START.filled(why=system_reason(error))) from error


def _why(done: subprocess.CompletedProcess[bytes]) -> str:
    if done.returncode < 0:
        return f"the reader was stopped by signal {-done.returncode}, perhaps for lack of memory"
    said = done.stderr.decode(errors="replace").strip().splitlines()
    return said[-1][:200] if said else f"the reader exited with status {done.returncode}"
