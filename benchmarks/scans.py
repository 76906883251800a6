"""`jtriage scan` beside its peers."""

import json
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from benchmarks import logs
from benchmarks.installation import Bench
from benchmarks.processes import Timing, side_by_side, timed
from benchmarks.table import Row, duration, ratio

GREP = ("grep", "-c", "-E", r"^\[[ef] |[Ee]rror|Traceback|FAIL")
BUILDLOG_CONSULTANT = """
import sys
from buildlog_consultant.common import find_build_failure_description
print(find_build_failure_description(open(sys.argv[1], encoding="utf-8").readlines()))
"""
DRAIN3 = """
import sys
from drain3 import TemplateMiner
from drain3.template_miner_config import TemplateMinerConfig
miner = TemplateMiner(config=TemplateMinerConfig())
for line in open(sys.argv[1], encoding="utf-8"):
    if line.strip():
        miner.add_log_message(line.rstrip())
print(len(miner.drain.clusters))
"""
MOST_MB = 100


def _finds(scan: Timing, *causes: str) -> bool:
    return scan.status == 1 and not scan.errors and all(cause in scan.output for cause in causes)


def cold(bench: Bench) -> Iterator[Row]:
    ours, peer = side_by_side(
        partial(bench.run, "jtriage", "scan", logs.THREADS / "003.txt"),
        partial(bench.run, "python", "-c", BUILDLOG_CONSULTANT, logs.THREADS / "003.txt"),
        rounds=21,
    )
    yield Row(
        "New process, text scan of a 45-line forum post",
        ratio(ours.seconds, peer.seconds, "buildlog-consultant"),
        "1.25 x",
        met=ours.seconds <= 1.25 * peer.seconds,
        right=_finds(ours, logs.CAUSE) and peer.status == 0,
    )


def first(bench: Bench) -> Iterator[Row]:
    yield _first(bench, bench.installed, "bytecode compiled by the installer, as pip does")
    yield _first(bench, bench.uncompiled, "no bytecode, as uv leaves it")


def _first(bench: Bench, environment: Path, how: str) -> Row:
    later_scan = partial(timed, [environment / "bin/jtriage", "scan", logs.THREADS / "003.txt"], bench.env)

    def first_scan() -> Timing:
        bytecode = [] if environment == bench.installed else list(environment.rglob("__pycache__"))
        for made_by_a_scan in (bench.home, *bytecode):
            shutil.rmtree(made_by_a_scan, ignore_errors=True)
        return later_scan()

    early, later = side_by_side(first_scan, later_scan, rounds=7)
    return Row(
        f"The first scan after installing ({how})",
        ratio(early.seconds, later.seconds, "a later one"),
        "3 x",
        met=early.seconds <= 3 * later.seconds,
        right=_finds(early, logs.CAUSE),
    )


def large(bench: Bench) -> Iterator[Row]:
    for work, step, most in (
        ("50 MB training log, one failure in the middle", logs.plain_step, 8),
        ("The same, of carriage-return progress bars", logs.bar_step, 15),
        ("The same, with `top1_error` on every line", logs.metric_step, 15),
    ):
        log = _training_log(bench, step, 50)
        ours, grep = side_by_side(
            partial(bench.run, "jtriage", "scan", log), partial(timed, [*GREP, log], bench.env), rounds=9
        )
        yield Row(
            work,
            f"{ratio(ours.seconds, grep.seconds, 'grep')}, {ours.peak_mb:.0f} MB",
            f"{most} x, {MOST_MB} MB",
            met=ours.seconds <= most * grep.seconds and ours.peak_mb < MOST_MB,
            right=_finds(ours, logs.CAUSE) and grep.status == 0,
        )


def huge(bench: Bench) -> Iterator[Row]:
    for kind, step in (
        ("training log", logs.plain_step),
        ("of progress bars", logs.bar_step),
        ("with `top1_error`", logs.metric_step),
    ):
        paths = [_training_log(bench, step, megabytes) for megabytes in (500, 50)]
        big, small = side_by_side(*(partial(bench.run, "jtriage", "scan", log) for log in paths), rounds=3)
        paths[0].unlink()
        yield Row(
            f"500 MB {kind}",
            f"{ratio(big.seconds, small.seconds, '50 MB')}, {big.peak_mb:.0f} against {small.peak_mb:.0f} MB",
            "11 x, memory within 10%",
            met=big.seconds <= 11 * small.seconds and big.peak_mb <= 1.1 * small.peak_mb,
            right=_finds(big, logs.CAUSE),
        )


def _training_log(bench: Bench, step: logs.Step, megabytes: int) -> Path:
    return bench.log(f"{step.__name__}-{megabytes}", logs.training(step, megabytes))


def failures(bench: Bench) -> Iterator[Row]:
    log = bench.log("failures-50", logs.failures(50))
    ours, peer = side_by_side(
        partial(bench.run, "jtriage", "scan", log), partial(bench.run, "python", "-c", DRAIN3, log), rounds=3
    )
    yield Row(
        "50 MB of nothing but failures",
        f"{ratio(ours.seconds, peer.seconds, 'Drain3')}, {ours.peak_mb:.0f} MB",
        "under 1 x",
        met=ours.seconds < peer.seconds,
        right=_finds(ours, *logs.THREAD_CAUSES) and peer.status == 0,
    )


def folder(bench: Bench) -> Iterator[Row]:
    wanted = {bench.log(f"folder/{name}", [log]): causes for name, log, causes in logs.labelled()}
    with _one_core():
        scan = partial(bench.run, "jtriage", "scan", "--format", "json", next(iter(wanted)).parent)
        (ours,) = side_by_side(scan, rounds=5)
    reports = map(json.loads, ours.output.removesuffix("\n").split("\n"))
    found = {Path(each["source"]): [finding["cause"] for finding in each["findings"][:1]] for each in reports}
    rate = len(wanted) / ours.seconds
    yield Row(
        f"A folder of the {len(wanted)} labelled logs, on one core, start-up included",
        f"{rate:.0f} logs a second ({duration(ours.seconds)})",
        "200",
        met=rate >= 200,
        right=all(set(causes) & set(found.get(log, ())) for log, causes in wanted.items() if causes),
    )


@contextmanager
def _one_core() -> Iterator[None]:
    if sys.platform != "linux":
        yield
        return
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)
