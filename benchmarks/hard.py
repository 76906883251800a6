"""Each hard log through a whole `jtriage scan` process."""

import json
from collections.abc import Iterator

from benchmarks.hard_logs import HARD_LOGS
from benchmarks.installation import Bench
from benchmarks.table import Row, duration

MOST_SECONDS = 10
MOST_MB = 1000


def outcome(status: int, output: str, errors: str) -> str:
    """How a scan ended: "refused" in one line, "failure" if it found one, or else the report's status."""
    if status == 2 and errors.count("\n") == 1 and "fault in jtriage" not in errors:
        return "refused"
    if errors or status not in (0, 1):
        return f"exit status {status}"
    report = json.loads(output)
    return "failure" if status == 1 and report["failures"] else str(report["status"])


def hard(bench: Bench) -> Iterator[Row]:
    for name, case in HARD_LOGS.items():
        log = bench.log(f"hard/{name}", case.make(1))
        scan = bench.run("jtriage", "scan", "--format", "json", log, kill_after=3 * MOST_SECONDS)
        found = outcome(scan.status, scan.output, scan.errors)
        yield Row(
            case.work,
            f"{duration(scan.seconds)}, {scan.peak_mb:.0f} MB: {found}",
            f"{MOST_SECONDS} s, 1 GB",
            met=scan.seconds <= MOST_SECONDS and scan.peak_mb <= MOST_MB,
            right=found == case.outcome,
        )
