"""What the hook reported from real Jittor."""

import json
import re

import pytest

from tools import programs


@pytest.mark.parametrize("name", programs.sets())
def test_every_program_has_a_current_record_without_its_machines_paths(name):
    records = programs.records(name)
    assert {case["id"]: programs.digest(case) for case in programs.cases(name)} == {
        key: record["digest"] for key, record in records.items()
    }, "run python -m tools.programs.record"
    assert not re.findall(r"(?<![\w.])/(?:work|root|tmp)/\S{0,60}", json.dumps(records))


def test_a_snapshot_holds_the_stack_that_the_traceback_shows():
    raised = [(each, snapshot) for each in programs.load("small", "projects") for snapshot in each.snapshots]
    raised = [(each, snapshot) for each, snapshot in raised if snapshot.occasion == "raised"]
    assert len(raised) > 10
    for recorded, snapshot in raised:
        printed = re.findall(r'File "(.*)", line (\d+)', recorded.output.rpartition("Traceback (most")[2])
        stack = [(frame.file, str(frame.line)) for frame in snapshot.frames if "importlib" not in frame.file]
        assert stack == printed, recorded.case["id"]


def test_each_way_of_failing_gives_one_snapshot_at_the_users_line():
    found = {}
    for recorded in programs.load("occasions"):
        (snapshot,) = recorded.snapshots
        line = [frame.line for frame in snapshot.frames if frame.file == "train.py"][-1]
        found[recorded.case["id"]] = (snapshot.occasion, line, snapshot.in_worker, len(snapshot.calls))
    assert found == {
        "caught-then-exit": ("caught", 8, False, 2),
        "caught-exit-later": ("caught", 11, False, 4),
        "worker": ("caught", 17, True, 0),
        "lazy": ("raised", 9, False, 4),
        "segfault": ("crash", 11, False, 4),
        "thread": ("caught", 10, False, 2),
        "forward-hook": ("raised", 9, False, 2),
    }
