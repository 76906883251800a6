"""The knowledge base at two sizes: its commands here, and its pages in `kb_pages`."""

import json
import shutil
from collections.abc import Iterator
from functools import partial
from itertools import count
from pathlib import Path
from random import Random
from statistics import median
from typing import NamedTuple

from benchmarks import kb_pages, logs, reports
from benchmarks.installation import Bench
from benchmarks.processes import Timing, side_by_side, timed
from benchmarks.table import Row, duration

SMALL = 500
_ROUNDS = 5
_LABEL = "jittor-op-bug"
_MOST_MB = 150
#: SQLite's caches and the batches in flight fill up only after some thousands of reports.
_FLAT = 1.5


class Base(NamedTuple):
    bench: Bench
    size: int
    home: Path

    def run(self, *arguments: str | Path) -> Timing:
        env = self.bench.env | {"JTRIAGE_HOME": str(self.home)}
        return timed([self.bench.installed / "bin/jtriage", *arguments], env)


def kb(bench: Bench) -> Iterator[Row]:
    small, large = (Base(bench, size, bench.folder / f"kb-{size}") for size in (SMALL, bench.reports))
    yield _import(small, large)
    yield from _listings(small, large)
    yield from _labels(small, large)
    yield from kb_pages.rows(bench, {base.size: base.home for base in (small, large)})


def _import(small: Base, large: Base) -> Row:
    done, figures, right = [], [], True
    for base in (small, large):
        shutil.rmtree(base.home, ignore_errors=True)
        file = base.bench.log(f"reports-{base.size}.jsonl", reports.lines(base.size))
        done.append(imported := base.run("kb", "import", file, "--format", "json"))
        figures.append(
            f"{base.size / imported.seconds:.0f} a second, {imported.peak_mb:.0f} MB at {base.size:,}"
        )
        right = right and imported.status == 0 and json.loads(imported.output)["added"] == base.size
    return Row(
        "`kb import`, the index included; the memory of its largest process",
        "; ".join(figures),
        f"150 a second, memory within {_FLAT} x",
        met=large.size / done[1].seconds >= 150 and done[1].peak_mb <= _FLAT * done[0].peak_mb,
        right=right,
    )


def _listings(small: Base, large: Base) -> Iterator[Row]:
    """Both sizes get the same queries, a new one in each round."""

    def search(base: Base, queries: Iterator[str]) -> Timing:
        return base.run("kb", "search", next(queries))

    scan, *others = side_by_side(
        partial(small.run, "scan", logs.THREADS / "003.txt"),
        partial(large.run, "scan", logs.THREADS / "003.txt"),
        *(partial(search, base, reports.queries(small.size)) for base in (small, large)),
        *(partial(base.run, "kb", "queue") for base in (small, large)),
        rounds=_ROUNDS,
    )
    large_scan, search_small, search_large, queue_small, queue_large = others
    yield Row(
        f"A scan, with its similar reports, at {large.size:,}",
        f"{large_scan.seconds / scan.seconds:.2f} x at {small.size} "
        f"({duration(large_scan.seconds)} against {duration(scan.seconds)})",
        "1.25 x",
        met=large_scan.seconds <= 1.25 * scan.seconds,
        right=all(logs.CAUSE in each.output and not each.errors for each in (scan, large_scan)),
    )
    for name, few, many in (
        ("`kb search`", search_small, search_large),
        ("`kb queue` with nothing changed", queue_small, queue_large),
    ):
        yield Row(
            f"{name}, at {large.size:,}",
            f"{duration(many.seconds)}: {many.seconds / few.seconds:.2f} x at {small.size} "
            f"({duration(few.seconds)}), {many.seconds / scan.seconds:.2f} x a scan",
            "2 x, 5 x",
            met=many.seconds <= min(2 * few.seconds, 5 * scan.seconds),
            right=all(_succeeded(each) and "synthetic-" in each.output for each in (few, many)),
        )


def _labels(small: Base, large: Base) -> Iterator[Row]:
    for work, labelled in (("a new log", _new_logs), ("an imported report", _imported_logs)):
        figures, right, seconds, peak = [], True, 0.0, 0.0
        for base in (small, large):
            tried = [_label(base, *each) for each, _ in zip(labelled(base), range(_ROUNDS), strict=False)]
            seconds, peak = median(t.seconds for t, _ in tried), max(t.peak_mb for t, _ in tried)
            slowest = duration(max(t.seconds for t, _ in tried))
            figures.append(f"{duration(seconds)} (slowest {slowest}), {peak:.0f} MB at {base.size:,}")
            right = right and all(is_obeyed for _, is_obeyed in tried)
        yield Row(
            f"`kb label` on {work}, after which the next scan obeys it",
            "; ".join(figures),
            f"1 s, {_MOST_MB} MB",
            met=seconds <= 1 and peak <= _MOST_MB,
            right=right,
        )


def _new_logs(base: Base) -> Iterator[tuple[str | Path, Path]]:
    for number in count():
        log = base.bench.log(f"to-label-{number}.log", [reports.made_up_failure(Random(number)).encode()])
        yield log, log


def _imported_logs(base: Base) -> Iterator[tuple[str | Path, Path]]:
    """Those with a traceback, whether a rule answers it or not."""
    for report in map(reports.report, range(base.size)):
        if "Traceback (most recent call last)" in report["log"]:
            yield report["id"], base.bench.log(f"{report['id']}.log", [report["log"].encode()])


def _label(base: Base, target: str | Path, log: Path) -> tuple[Timing, bool]:
    """Obeyed means that the answer changes to the label's cause, and the index offers the labelled log."""

    def is_answer_and_neighbour() -> tuple[bool, bool]:
        report = json.loads(base.run("scan", log, "--format", "json").output)
        labels = (each["cause"] == _LABEL for each in report["findings"] if each["confidence"] != "possible")
        own = (each for each in report["similar"] if each["id"].startswith(("synthetic-", "log-")))
        return any(labels), any(each["cause"] == _LABEL for each in own)

    was_answer, _ = is_answer_and_neighbour()
    labelling = base.run("kb", "label", target, _LABEL)
    return labelling, _succeeded(labelling) and not was_answer and all(is_answer_and_neighbour())


def _succeeded(command: Timing) -> bool:
    return command.status == 0 and not command.errors
