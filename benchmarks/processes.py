"""Times whole processes.

A child's peak memory is never reported below its parent's, so the runner must not hold a large log.
"""

import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple

_MAXRSS_PER_MB = 1e6 if sys.platform == "darwin" else 1e6 / 1024


class Timing(NamedTuple):
    seconds: float
    peak_mb: float
    status: int
    output: str
    errors: str


def timed(command: Sequence[str | Path], env: Mapping[str, str], *, kill_after: float = 900) -> Timing:
    """Output goes to a pipe, because grep stops at its first match when it goes to the null device."""
    with tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, stderr=errors) as process:
            assert process.stdout
            alarm = threading.Timer(kill_after, process.kill)
            alarm.start()
            output = process.stdout.read()
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - start
            alarm.cancel()
            process.returncode = os.waitstatus_to_exitcode(status)
        errors.seek(0)
        texts = (data.decode(errors="replace") for data in (output, errors.read()))
        return Timing(seconds, usage.ru_maxrss / _MAXRSS_PER_MB, process.returncode, *texts)


def side_by_side(*contenders: Callable[[], Timing], rounds: int) -> list[Timing]:
    """Each one's median time and highest peak. They take turns, after a round that warms the caches."""
    _, *results = ([contender() for contender in contenders] for _ in range(1 + rounds))
    return [
        timings[-1]._replace(
            seconds=median(each.seconds for each in timings), peak_mb=max(each.peak_mb for each in timings)
        )
        for timings in zip(*results, strict=True)
    ]
