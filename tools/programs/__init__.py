"""Small programs with one fault each, and what they did in real Jittor under the capture hook.

    for recorded in load("shapes"):
        case, output, status, snapshots, read_source = recorded

A set is tests/programs/SET.jsonl, with a row for each program: `id`, `kind`, `files` (name to text; the
program is train.py), `edit` (`file`, `old` and `new`, or null), `lines` that may be named as the one to
change, the failing `layer`, `why`, and the `result` line that the repaired program prints. `watch` says
whether it is run under `--watch`; by default the kinds `silent` and `healthy` are. Its records are in
SET.records.xz. In them the program's own files have relative paths.
"""

import hashlib
import json
import lzma
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from jtriage.live.running.snapshots import read_snapshot
from jtriage.model.snapshot import Snapshot

FOLDER = Path(__file__).parents[2] / "tests" / "programs"
Row = dict[str, Any]


class Recorded(NamedTuple):
    case: Row
    output: str
    status: int
    snapshots: list[Snapshot]
    read_source: Callable[[str], str | None]


def sets() -> list[str]:
    return sorted(path.stem for path in FOLDER.glob("*.jsonl"))


def cases(name: str) -> list[Row]:
    return [json.loads(line) for line in (FOLDER / f"{name}.jsonl").read_bytes().splitlines()]


def is_watched(case: Row) -> bool:
    return bool(case.get("watch", case["kind"] in ("silent", "healthy")))


def digest(case: Row) -> str:
    """Of all that decides what a run of it does."""
    return hashlib.sha256(json.dumps([case["files"], is_watched(case)], sort_keys=True).encode()).hexdigest()[
        :12
    ]


def records_file(name: str) -> Path:
    return FOLDER / f"{name}.records.xz"


def records(name: str) -> dict[str, Row]:
    path = records_file(name)
    lines = lzma.decompress(path.read_bytes()).splitlines() if path.exists() else []
    return {record["id"]: record for record in map(json.loads, lines)}


def load(*names: str) -> list[Recorded]:
    """The recorded programs of these sets, or of all."""
    found = []
    for name in names or sets():
        known = records(name)
        for case in cases(name):
            if record := known.get(case["id"]):
                snapshots = [read_snapshot(each) for each in record["snapshots"]]
                found.append(Recorded(case, record["output"], record["status"], snapshots, case["files"].get))
    return found
