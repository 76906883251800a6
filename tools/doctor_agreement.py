"""Runs doctor on real toolchains, in cells of the matrix, and scores it against the matrix's record.

python -m tools.doctor_agreement record --into FOLDER    # resumes; FOLDER is that of tools.matrix
python -m tools.doctor_agreement score

There is no card: a stand-in for the driver's library names the cell's architecture. Empty files stand in for
cuBLAS and the like, which no trial reads.
"""

import argparse
import json
import random
import re
import shlex
import subprocess
import tempfile
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, zip_longest
from pathlib import Path
from typing import NamedTuple

from jtriage.live import interpreter
from jtriage.live.doctor.checkup import report_on
from jtriage.live.doctor.examination import observe
from jtriage.live.doctor.machine import Machine
from jtriage.model.language import verbatim
from jtriage.model.observed import Measurement
from jtriage.processes import Finished
from tools.matrix import record as matrix
from tools.matrix.probes import BASE
from tools.matrix.record import Row
from tools.matrix.toolchains import CUDA_LIBRARIES, Toolchains

RECORD = matrix.ROOT / "tests" / "live" / "doctor-runs.jsonl"
SEED, OF_EACH_KIND = 15, 5
#: Above it Jittor builds for an older card, so the cell's question to nvcc is never asked.
NEWEST_ARCH = 90
PATIENCE, KEPT_LINES = 900, 12
_CUDA_AXES = {"nvcc", "cudnn", "arch"}
_DRIVER = """
#include <stdlib.h>
int cuDriverGetVersion(int* v) { *v = 13050; return 0; }
int cuInit(int flags) { return 0; }
int cuDeviceGetCount(int* n) { *n = 1; return 0; }
int cuDeviceGet(int* d, int i) { *d = i; return 0; }
int cuDeviceGetName(char* s, int n, int d) { return 0; }
int cuDeviceGetPCIBusId(char* s, int n, int d) { return 0; }
int cuDeviceGetAttribute(int* v, int a, int d) {
    int arch = atoi(getenv("STAND_IN_ARCH"));
    *v = a == 75 ? arch / 10 : arch % 10;
    return 0;
}
"""


class Verdict(NamedTuple):
    cell: Row
    #: The causes of the record's failures in the set-up that doctor saw, and those that doctor gave.
    expected: set[str]
    causes: set[str]
    failed: bool

    @property
    def agrees(self) -> bool:
        if not self.expected:
            return not self.failed
        return bool(self.causes & self.expected) and _cause(self.cell) in {None, *self.causes}


@dataclass(frozen=True)
class RememberingMachine(Machine):
    """Cells share most of their set-up, so a trial that another cell has run is not run again."""

    seen: dict[str, Finished] = field(default_factory=dict)

    def run(self, command: Sequence[str | Path], seconds: int = 0) -> Finished:
        key = repr([command, self.variable("NVCC_APPEND_FLAGS") if "-x" in command else None])
        if key not in self.seen:
            self.seen[key] = super().run(command, PATIENCE)
        return self.seen[key]


def sample() -> list[Row]:
    """Every whole build, then as many failing as passing cells of each pair, taken in turns."""
    rows = matrix.read()
    kinds: dict[object, list[Row]] = {}
    for row in rows:
        if row["by"] == "files" and int(row["setup"].get("arch", 0)) <= NEWEST_ARCH:
            kinds.setdefault((*row["setup"], row["works"]), []).append(row)
    drawn = [
        sorted(alike, key=lambda row: random.Random(f"{SEED}{_key(row)}").random())[:OF_EACH_KIND]
        for alike in kinds.values()
    ]
    return [*(row for row in rows if row["by"] == "build"), *filter(None, chain(*zip_longest(*drawn)))]


def setup_of(cell: Row) -> dict[str, str]:
    setup = {"jittor": "1.3.11.0", "numpy": "1", **BASE, "arch": "80", **cell["setup"]}
    on_gpu = _CUDA_AXES.intersection(cell["setup"])
    return {axis: value for axis, value in setup.items() if on_gpu or axis not in _CUDA_AXES}


def record(tools: Toolchains) -> None:
    done = {_key(row) for row in matrix.read(RECORD)}
    seen: dict[str, Finished] = {}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "driver.c").write_text(_DRIVER)
        subprocess.run(["gcc", "-shared", "-fPIC", "driver.c", "-o", "libcuda.so.1"], cwd=folder, check=True)
        for cell in sample():
            if _key(cell) not in done:
                rows = _examine(tools, folder, setup_of(cell), cell.get("with", {}), seen)
                named = {name: cell[name] for name in ("by", "setup", "with") if name in cell}
                matrix.append(named | _kept(rows, [folder, tools.root]), RECORD)
                print(named, flush=True)


def _examine(
    tools: Toolchains, folder: Path, setup: Row, given: Mapping[str, str], seen: dict[str, Finished]
) -> list[Measurement]:
    nvcc = _toolkit(tools, folder, setup["nvcc"], setup.get("cudnn")) if "nvcc" in setup else None
    # Doctor imports no package, so one Python's will do for all.
    variables = tools.environment(
        folder, setup["jittor"], BASE["python"], setup["numpy"], setup["compiler"], nvcc
    )
    if nvcc:
        variables |= {"STAND_IN_ARCH": setup["arch"], "conv_opt": str(int("cudnn" not in setup))}
        variables["LD_LIBRARY_PATH"] += f":{folder}"
    words = [f"{name}={value}" for name, value in {**variables, **given}.items()]
    python = folder / "python"
    start = shlex.join(["env", "-i", *words, str(tools.python(setup["python"]))])
    python.write_text(f'#!/bin/sh\nexec {start} "$@"\n')
    python.chmod(0o755)
    described = interpreter.describe([str(python)], timeout=PATIENCE)
    if not described:
        raise SystemExit(f"Python {setup['python']} does not start")
    scratch = folder / setup["compiler"]
    scratch.mkdir(exist_ok=True)
    return observe(RememberingMachine(str(python), described, scratch, seen=seen))


def _toolkit(tools: Toolchains, folder: Path, version: str, cudnn: str | None) -> Path:
    home, real = folder / f"cuda-{version}-{cudnn}", tools.nvcc(version).parents[1]
    if not home.exists():
        for ours, theirs in (("include", "include"), ("lib64", "lib")):
            (home / ours).mkdir(parents=True)
            extra = (tools.cudnn(cudnn) / theirs).glob("*cudnn*") if cudnn else ()
            for file in (*(real / ours).iterdir(), *extra):
                (home / ours / file.name).symlink_to(file)
        for name in CUDA_LIBRARIES:
            (home / f"include/{name}.h").touch()
            (home / f"lib64/lib{name}.so").touch()
        (home / "bin").symlink_to(real / "bin")
    return home / "bin" / "nvcc"


def _kept(rows: Sequence[Measurement], folders: Sequence[Path]) -> Row:
    """The facts, and the beginning of each failed trial's output."""

    def short(log: str) -> str:
        for folder in folders:
            log = log.replace(str(folder), "/opt")
        *lines, closing = log.splitlines()
        first = next((n for n, line in enumerate(lines) if re.search(r"error|fatal", line)), 0)
        # The lines with a bar quote Jittor's source.
        said = [line[:250] for line in lines[first:] if not re.match(r" +\d* \|| {2,}\S", line)]
        return "\n".join([*said[:KEPT_LINES], " ".join(closing.split()[:6])]) + "\n"

    if unsure := [each for each in rows if each.unsure]:
        raise SystemExit(f"doctor could not tell: {unsure}")
    facts = {fact: value for each in rows for fact, value in each.facts.items() if value is not None}
    return {"facts": facts, "logs": [short(each.log) for each in rows if each.log]}


def verdicts() -> Iterator[Verdict]:
    """Each recorded examination, diagnosed by today's rules."""
    rows = matrix.read()
    cells = {_key(row): row for row in rows}
    for run in matrix.read(RECORD):
        cell, nothing = cells[_key(run)], verbatim("")
        facts = run["facts"] | {"arch": tuple(run["facts"].get("arch", ()))}
        measured = [Measurement(nothing, nothing, facts)]
        measured += [Measurement(nothing, nothing, log=log) for log in run["logs"]]
        report = report_on(measured, "en")
        causes = {each.cause for each in report.findings if each.severity == "error" and each.confident}
        yield Verdict(cell, _expected(cell, rows), causes, report.failed)


def _expected(cell: Row, rows: Sequence[Row]) -> set[str]:
    """A cell's set-up has other pairs too, and fails if any of them does."""
    setup = setup_of(cell).items()
    others = [
        row
        for row in rows
        if row["by"] == cell["by"] == "files"
        and "with" not in row
        and row["setup"] != cell["setup"]
        and row["setup"].items() <= setup
    ]
    return set(filter(None, map(_cause, [cell, *others])))


def _cause(row: Row) -> str | None:
    return None if row["works"] else row.get("cause") or matrix.labels()[row["log"]]


def _key(row: Row) -> int:
    return zlib.crc32(json.dumps([row["by"], row["setup"], row.get("with")], sort_keys=True).encode())


def score() -> None:
    counts: Counter[tuple[str, str, bool]] = Counter()
    for each in verdicts():
        counts[each.cell["by"], "failing" if each.expected else "working", each.agrees] += 1
        if not each.agrees:
            print(f"{each.cell}: expected {each.expected or 'to work'}, doctor gave {each.causes or 'none'}")
    for by, outcome in sorted({kind[:2] for kind in counts}):
        right = counts[by, outcome, True]
        print(f"{by}, {outcome}: {right} of {right + counts[by, outcome, False]}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("command", choices=("record", "score"))
    parser.add_argument("--into", type=Path, default=Path.home() / ".cache" / "jtriage-toolchains")
    options = parser.parse_args()
    if options.command == "record":
        record(Toolchains(options.into))
    score()


if __name__ == "__main__":
    main()
