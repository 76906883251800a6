"""Scans with the jtriage installed beside this interpreter, away from the checkout."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

from jtriage import paths

CHECKOUT = Path(__file__).resolve().parent.parent
JTRIAGE = str(Path(sys.executable).with_name("jtriage"))
THREAD_CAUSES = [
    "half-atomics-below-sm70",
    "windows-nvcc-link-flags",
    "hex-float-old-nvcc",
    "cuda-in-forked-worker",
    "tensor-core-rounding",
]


def headlines(*logs: Path) -> list[dict[str, Any]]:
    done = subprocess.run([JTRIAGE, "scan", "--format", "json", *logs], capture_output=True, check=False)
    assert (done.returncode, done.stderr) == (1, b""), done
    reports = [json.loads(line) for line in done.stdout.splitlines()]
    assert all(report["similar"] and not report["notices"] for report in reports)
    return [report["findings"][0] for report in reports]


assert CHECKOUT not in paths.bundled("rules").parents
assert [file.name for file in paths.bundled("index").iterdir()] == ["similar-reports.sqlite"]
subprocess.run([JTRIAGE, "--help"], check=True, stdout=subprocess.DEVNULL)
(example,) = headlines(paths.bundled("examples") / "linear-shape.log")
assert (example["cause"], example["rerun"]["verdict"]) == ("matmul-shape-mismatch", "reproduced")
threads = headlines(*sorted((CHECKOUT / "tests/logs/threads").glob("0*")))
assert [finding["cause"] for finding in threads] == THREAD_CAUSES
assert threads[0]["rerun"]["verdict"] == "cleared", "the probe extra is not installed here"
print("The installed package diagnoses the example and the five threads.")
