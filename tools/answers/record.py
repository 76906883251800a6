"""Runs each trial of rules/answers/ that is not in the record, and records those that pass.

python -m tools.answers.record --jittor PYTHON --torch PYTHON
"""

import argparse
import hashlib
import json
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from jtriage.lookup.answers import load_answers
from jtriage.paths import bundled

RECORD = bundled("rules") / "answers" / "record.json"
STAGE = Path(__file__).with_name("stage.py")
_VERSION = "import importlib.metadata as m; print(m.version({!r}))"


def trials():
    """Each step with a trial, by a digest of its code and its programs."""
    return {
        hashlib.sha256(json.dumps([step.code, step.trial]).encode()).hexdigest()[:16]: (answer.id, step)
        for answer in load_answers().values()
        for step in answer.steps
        if step.trial
    }


def failure_of(step, pythons):
    with tempfile.TemporaryDirectory() as folder:
        for place, program in step.trial.items():
            command = [*pythons[place], str(STAGE), place, step.code or "", program]
            done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=600)
            if done.returncode:
                return done.stderr[-1500:] or f"status {done.returncode}"
    return None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jittor", required=True, type=shlex.split)
    parser.add_argument("--torch", required=True, type=shlex.split)
    given = vars(parser.parse_args())
    versions = {
        name: subprocess.check_output([*python, "-c", _VERSION.format(name)], text=True).strip()
        for name, python in given.items()
    }
    pythons = given | {"bare": given["jittor"], "online": [sys.executable]}
    wanted = trials()
    record = json.loads(RECORD.read_text()) if RECORD.exists() else {}
    record = {digest: each for digest, each in record.items() if digest in wanted}
    for digest, (answer, step) in wanted.items():
        if digest in record:
            continue
        if failure := failure_of(step, pythons):
            print(f"{answer}: {step.text.en}\n{failure}\n", flush=True)
        else:
            used = {name: version for name, version in versions.items() if name in step.trial}
            record[digest] = {"answer": answer, "jittor": versions["jittor"], **used}
    lines = (f"{json.dumps(digest)}: {json.dumps(record[digest])}" for digest in wanted if digest in record)
    RECORD.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    sys.exit(record.keys() != wanted.keys())


if __name__ == "__main__":
    main()
