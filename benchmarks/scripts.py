"""The benchmarks that are scripts of their own. Each prints its figures as one line of JSON."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.installation import Bench
from benchmarks.table import Row


def _figures(bench: Bench, script: str) -> Any:
    done = bench.run("python", Path(__file__).with_name(script))
    if done.status:
        raise SystemExit(f"{script} failed:\n{done.errors}")
    return json.loads(done.output.splitlines()[-1])


def similar(bench: Bench) -> Iterator[Row]:
    figures = _figures(bench, "similar.py")
    same, cause = figures["same_first"], figures["same_first_cause"]
    yield Row(
        f"Similar reports among {figures['reports']:,} synthetic ones",
        f"p95 {figures['p95_ms']} ms; the first report of an exhaustive search for {same:.1%}, "
        f"and its cause for {cause:.1%}",
        "50 ms; 95% for the report",
        met=figures["p95_ms"] < 50 and same >= 0.95,
        right=cause >= 0.95,
    )


def web(bench: Bench) -> Iterator[Row]:
    figures = _figures(bench, "web.py")
    for route, name in (("api", "the API"), ("form", "the form")):
        load = figures[route]
        yield Row(
            f"8 clients posting the five threads to {name}",
            f"p95 {load['p95_ms']:.0f} ms, {load['per_second']:.0f} a second, {load['failed']} failed",
            "500 ms, none failed",
            met=load["p95_ms"] < 500,
            right=not load["failed"],
        )
    refused = figures["oversize_status"] == 413 and figures["up_after_oversize"]
    after = "stays up" if figures["up_after_oversize"] else "is down"
    measured = f"{figures['oversize_status']}; the server {after}"
    yield Row("A 30 MB request", measured, "413", met=refused, right=refused)
    lost, acknowledged = figures["lost_shares"], figures["acknowledged_shares"]
    yield Row(
        f"The server killed {figures['kills']} times while it writes",
        f"{lost} of {acknowledged} acknowledged shares lost",
        "0",
        met=not lost,
        right=acknowledged > 0,
    )


def run(bench: Bench) -> Iterator[Row]:
    figures = _figures(bench, "run_overhead.py")
    measured = f"{figures['overhead_percent']:+.1f}% over {figures['plain_seconds']:.0f} s"
    measured += f"; start-up {figures['start_up_ms']:.0f} ms"
    small, large = figures["peak_mb_after_20_mb"], figures["peak_mb_after_1000_mb"]
    if small:
        measured += f"; {small:.0f} MB after 20 MB of output, {large:.0f} MB after 1 GB"
    # The script itself fails if the wrapped command does.
    work = "`jtriage run` on a command that prints 1,000 lines a second"
    yield Row(work, measured, "5%", met=figures["overhead_percent"] < 5, right=True)
