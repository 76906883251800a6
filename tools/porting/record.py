"""Records what is missing or stale for the given table files, and lists the disagreements.

python -m tools.porting.record --torch PYTHON --jittor PYTHON [FILE...]
"""

import argparse
import json
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np

from jtriage.paths import bundled
from jtriage.porting.table import Table
from jtriage.porting.table_files import pack, read_record, read_rows, record_path
from jtriage.porting.trials import disagreements, trials_of
from tools.porting.worker import MARK

FOLDER = bundled("rules") / "porting"
BATCH = 150


def run_all(python, framework, snippets):
    """One process runs them all; after a crash, another takes up the rest."""
    results, waiting = {}, list(dict.fromkeys(snippets))
    while waiting:
        command = [*shlex.split(python), str(Path(__file__).with_name("worker.py")), framework]
        done = subprocess.run(
            command, input=json.dumps(waiting), capture_output=True, text=True, errors="replace"
        )
        lines = [line.removeprefix(MARK) for line in done.stdout.splitlines() if line.startswith(MARK)]
        if not lines or done.returncode in (124, -15):
            sys.exit(f"{framework} did not start, or was stopped:\n{done.stderr[-2000:]}")
        answers = [*map(json.loads, lines[1:]), {"error": f"crashed with status {done.returncode}"}]
        results.update(zip(waiting, answers, strict=False))
        waiting = waiting[len(answers) :]
    return results


def alike(a, b):
    if isinstance(a, dict) and isinstance(b, dict):
        same_form = (a["shape"], a["kind"]) == (b["shape"], b["kind"])
        return same_form and np.allclose(a["values"], b["values"], 1e-3, 1e-5, equal_nan=True)
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(map(alike, a, b))
    return a == b


def outcome(expected, found):
    if "error" in found:
        return "fails"
    return "same" if alike(expected["value"], found["value"]) else "differs"


def record_file(file, rows, lookup, options):
    trials = {row.name: trials_of(row, lookup) for row in rows}
    wanted = {trial.digest: trial for each in trials.values() for trial in each}
    record = {digest: each for digest, each in read_record(FOLDER, file).items() if digest in wanted}
    missing = [trial for digest, trial in wanted.items() if digest not in record]
    details = {}
    for start in range(0, len(missing) or 1, BATCH):
        batch = missing[start : start + BATCH]
        torch = run_all(options.torch, "torch", [each.torch for each in batch])
        jittor = run_all(
            options.jittor, "jittor", [code for each in batch for code in (each.naive, each.ported)]
        )
        for trial in batch:
            expected, naive, ported = torch[trial.torch], jittor[trial.naive], jittor[trial.ported]
            details[trial.digest] = f"    torch  {expected!s:.180}\n    jittor {ported!s:.180}"
            if "error" not in expected:
                record[trial.digest] = (outcome(expected, naive), outcome(expected, ported))
        lines = ",\n".join(f'"{digest}": {json.dumps(record[digest])}' for digest in sorted(record))
        record_path(FOLDER, file).write_text(f"{{\n{lines}\n}}\n")
    wrong = 0
    for row in rows:
        for problem in disagreements(row, trials[row.name], record):
            wrong += 1
            print(f"{row.name}: {problem}")
            for trial in trials[row.name]:
                if problem.startswith(repr(trial.torch)) and trial.digest in details:
                    print(details[trial.digest])
    print(f"{file}: {len(rows)} rows, {len(missing)} snippets run, {wrong} disagreements")
    return wrong


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--torch", required=True, help="the command of a Python with PyTorch")
    parser.add_argument("--jittor", required=True, help="the command of a Python with Jittor")
    parser.add_argument("files", nargs="*", help="names without .toml; all by default")
    options = parser.parse_args()
    rows = read_rows(FOLDER)
    lookup = Table(pack(rows)).rewrites
    files = options.files or sorted({row.file for row in rows})
    wrong = [record_file(file, [row for row in rows if row.file == file], lookup, options) for file in files]
    sys.exit(any(wrong))


if __name__ == "__main__":
    main()
