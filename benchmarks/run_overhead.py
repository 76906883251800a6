"""What `jtriage run` adds to a command: time at 1,000 lines a second, and memory as the output grows.

    python benchmarks/run_overhead.py [SECONDS]
    python benchmarks/run_overhead.py --python JITTOR_PYTHON

The peer is the same command without jtriage. Both write to a pipe that is read at once.
With `--python`, it measures the capture hook in real Jittor instead: see capture_cost.py and
watch_cost.py.
"""

import argparse
import json
import os
import shlex
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from typing import NamedTuple

RUN = [sys.executable, "-m", "jtriage", "run", "--"]
ROUNDS = 3
# It sleeps between lines instead of keeping to a clock, so time lost in a write is not made up later.
STEADY = """
import sys, time
for step in range(int(sys.argv[1])):
    print(f"epoch 3 step {step} loss 0.6931 lr 0.001 accuracy 0.512", flush=True)
    time.sleep(0.001)
"""
# Its last act is to report the peak memory of its parent, which is jtriage.
FLOOD = """
import os, re, sys
for block in range(int(sys.argv[1]) * 16):
    sys.stdout.buffer.write((f"step {block} loss 0.6931".ljust(63) + "\\n").encode() * 1024)
print(re.search(r"VmHWM:\\s*(\\d+)", open(f"/proc/{os.getppid()}/status").read())[1], file=sys.stderr)
"""


class Figures(NamedTuple):
    lines: int
    plain_seconds: float
    wrapped_seconds: float
    overhead_percent: float
    start_up_ms: float
    #: None where there is no /proc.
    peak_mb_after_20_mb: float | None
    peak_mb_after_1000_mb: float | None


def measure(seconds: int = 10) -> Figures:
    lines = seconds * 1000
    plain, wrapped = _compare([sys.executable, "-c", STEADY, str(lines)])
    idle, wrapped_idle = _compare([sys.executable, "-c", "pass"])
    return Figures(
        lines,
        round(plain, 3),
        round(wrapped, 3),
        round(100 * (wrapped / plain - 1), 2),
        round(1000 * (wrapped_idle - idle), 1),
        _peak_mb(20),
        _peak_mb(1000),
    )


def _compare(command: list[str]) -> tuple[float, float]:
    """The median seconds without and with jtriage, taken in turns."""
    rounds = [(_seconds(command), _seconds([*RUN, *command])) for _ in range(ROUNDS)]
    return median(plain for plain, _ in rounds), median(wrapped for _, wrapped in rounds)


def _seconds(command: list[str]) -> float:
    start = time.perf_counter()
    subprocess.run(command, stdout=subprocess.PIPE, check=True)
    return time.perf_counter() - start


def _peak_mb(output_mb: int) -> float | None:
    if sys.platform != "linux":
        return None
    command = [*RUN, sys.executable, "-c", FLOOD, str(output_mb)]
    done = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True)
    return round(int(done.stderr) / 1024, 1)


def capture_cost(python: str, script: str) -> str:
    from jtriage.live.running.mailbox import HOOK

    command = [*shlex.split(python), Path(__file__).with_name(script), HOOK]
    # Idle OpenMP threads spin, which would add to the CPU time of both sides.
    variables = os.environ | {"OMP_NUM_THREADS": "1"}
    return subprocess.check_output(command, env=variables, text=True).splitlines()[-1]


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("seconds", nargs="?", type=int, default=10)
    parser.add_argument("--python", help="the command of a Python that has Jittor")
    options = parser.parse_args()
    if options.python:
        print(
            *(capture_cost(options.python, each) for each in ("capture_cost.py", "watch_cost.py")), sep="\n"
        )
    else:
        print(json.dumps(measure(options.seconds)._asdict()))
