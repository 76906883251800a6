"""Makes the first edit that is offered for each recorded program, and runs the result in real Jittor.

It records whether the program then prints its result, and lists in rules/facts/repairs.tsv the watch's
kinds of repair with which one did.
"""

import argparse
import json
import shlex
import subprocess
import tempfile
from pathlib import Path

from jtriage.captured.sayings import silent
from tools.programs import Row, digest, load
from tools.programs.score import TRIALS, capture_of, edited, first_repair, trials, works

TABLE = Path(__file__).parents[2] / "rules" / "facts" / "repairs.tsv"
SECONDS = 300
#: Jittor is imported once, and each program gets a fork of that.
_RUNNER = f"""
import os, runpy, signal, sys, traceback
import jittor
jittor.flags.use_parallel_op_compiler = 0
for folder in sys.argv[1:]:
    if os.fork() == 0:
        signal.alarm({SECONDS})
        os.chdir(folder)
        sys.path[0], sys.argv, sys.stdout = folder, ["train.py"], open("output.txt", "w", buffering=1)
        try:
            runpy.run_path("train.py", run_name="__main__")
        except BaseException:
            traceback.print_exc(file=sys.stdout)
        os._exit(0)
    os.wait()
"""


def outputs(cases: list[Row], python: list[str]) -> list[str]:
    with tempfile.TemporaryDirectory() as scratch:
        folders = [Path(scratch, str(number)) for number in range(len(cases))]
        for folder, case in zip(folders, cases, strict=True):
            for name, text in case["files"].items():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_text(text, "utf-8")
        subprocess.run([*python, "-B", "-c", _RUNNER, *map(str, folders)], check=True, capture_output=True)
        return [(folder / "output.txt").read_text("utf-8") for folder in folders]


def table(found: dict[str, Row]) -> str:
    shown = {trial["kind"]: id for id, trial in sorted(found.items(), reverse=True) if trial["works"]}
    shown = {kind: id for kind, id in shown.items() if kind in silent.SAYINGS}
    heading = TABLE.read_text("utf-8").partition("\n")[0]
    return "\n".join([heading, *(f"{kind}\t{id}" for kind, id in sorted(shown.items())), ""])


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.programs.trial", description=__doc__)
    parser.add_argument("--python", required=True, help="the command of a Python that has Jittor")
    parser.add_argument("sets", nargs="*", help="by default, all; an edit that was tried is not tried again")
    options = parser.parse_args()
    found, untried = dict(trials()) if options.sets else {}, []
    for recorded in load(*options.sets):
        case = recorded.case
        found.pop(case["id"], None)
        # A wrong result that looks like the right one would let any edit pass.
        can_fail = case.get("result") and case["result"] not in recorded.output.splitlines()
        if can_fail and recorded.snapshots and (repair := first_repair(capture_of(recorded))):
            trial = {"kind": repair.saying.id, "digest": digest(edited(case, repair))}
            found[case["id"]] = {**trial, "works": works(case, repair)}
            untried += [edited(case, repair)] if works(case, repair) is None else []
    for case, output in zip(untried, outputs(untried, shlex.split(options.python)), strict=True):
        found[case["id"]]["works"] = case["result"] in output.splitlines()
        print(f"{case['id']}: {'works' if found[case['id']]['works'] else output.strip()[-200:]}")
    rows = (f"{json.dumps(id)}: {json.dumps(trial)}" for id, trial in sorted(found.items()))
    TRIALS.write_text("{\n" + ",\n".join(rows) + "\n}\n", "utf-8")
    TABLE.write_text(table(found), "utf-8")


if __name__ == "__main__":
    main()
