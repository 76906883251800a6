"""Scores the investigation on the recorded shape errors of tests/programs. It needs no Jittor."""

import argparse
import json
from collections import Counter
from functools import cache

from jtriage import engine
from jtriage.model.capture import Capture, Repair
from jtriage.upstream.investigation import investigate
from tools.programs import FOLDER, Recorded, Row, digest, load

TRIALS = FOLDER / "trials.json"


def capture_of(recorded: Recorded) -> Capture:
    return investigate(recorded.snapshots[0], recorded.read_source)


def first_repair(capture: Capture) -> Repair | None:
    return capture.repairs[0] if capture.repairs and capture.repairs[0].edits else None


def edited(case: Row, repair: Repair) -> Row:
    files = dict(case["files"])
    for edit in repair.edits:
        lines = files[edit.file].split("\n")
        lines[edit.line - 1] = lines[edit.line - 1].replace(edit.old, edit.new, 1)
        files[edit.file] = "\n".join(lines)
    return {**case, "files": files}


@cache
def trials() -> dict[str, Row]:
    """By program: the `kind` of its first repair, the `digest` of it once edited, and whether it `works`."""
    return json.loads(TRIALS.read_text("utf-8")) if TRIALS.exists() else {}


def works(case: Row, repair: Repair) -> bool | None:
    """None if that edit has not been tried."""
    trial = trials().get(case["id"])
    return trial["works"] if trial and trial["digest"] == digest(edited(case, repair)) else None


def marks(recorded: Recorded, capture: Capture) -> dict[str, bool]:
    case, repair, place = recorded.case, first_repair(capture), capture.edit_at
    refusal = capture.op and engine.infer(capture.op, recorded.snapshots[0].jittor).refusal
    layer = {"layer": bool(capture.call and capture.call.layer == case["layer"])} if case["layer"] else {}
    return {
        "reproduced": bool(refusal) or capture.replayed,
        **layer,
        "line": bool(place and place.file == case["edit"]["file"] and place.line in case["lines"]),
        "offered": bool(repair),
        "repaired": bool(repair and works(case, repair)),
    }


def shape_errors(*names: str) -> list[Recorded]:
    return [each for each in load(*names) if each.case["kind"] == "shape"]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.programs.score", description=__doc__)
    parser.add_argument("sets", nargs="*", help="by default, all")
    held, counted = Counter[str](), Counter[str]()
    for recorded in shape_errors(*parser.parse_args().sets):
        found = marks(recorded, capture_of(recorded))
        held.update(name for name, holds in found.items() if holds)
        counted.update(list(found))
        if missed := [name for name, holds in found.items() if not holds]:
            print(f"{recorded.case['id']}: not {', '.join(missed)}. {recorded.case['why']}")
    for name, count in counted.items():
        print(f"{name}: {held[name]}/{count}")


if __name__ == "__main__":
    main()
