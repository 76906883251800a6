"""Replays of programs that really failed, against what the hook recorded of them."""

import pytest
from msgspec.structs import replace

from jtriage.model.report import Edit
from jtriage.model.snapshot import VarValue
from jtriage.replay.replayer import Replayer
from tools.programs import load

PROGRAMS = {each.case["id"]: each for each in load("small") if each.case["kind"] == "shape"}


def repair(case):
    file, old, new = (case["edit"][key] for key in ("file", "old", "new"))
    text = case["files"][file]
    return [Edit(file, text[: text.index(old)].count("\n") + 1, old, new)]


@pytest.mark.parametrize("program", PROGRAMS.values(), ids=PROGRAMS)
def test_the_whole_program_fails_as_it_did_and_its_repair_passes(program):
    replayer = Replayer(program.snapshots[0], program.read_source)
    trace = replayer.run()
    assert (trace.reach, trace.ending, trace.agrees) == ("program", "failed", True)
    assert (trace.failure.callee if trace.failure.layer else None) == program.case["layer"]
    assert trace.failure in trace.at_point
    assert replayer.run(repair(program.case)).ending == "finished"


def without(source, old, new):
    """The same program, with a part that the replay cannot follow."""
    assert old in source("train.py")
    return lambda file: source(file).replace(old, new) if file == "train.py" else source(file)


@pytest.mark.parametrize(
    ("old", "new", "reach"),
    [
        ("widths = [3, 4, 6]", "widths = load_settings()", "program"),
        ("x = jt.array(", "x = read_pictures(", "program"),
        ("Trunk(widths)(x)", "build(widths)(x)", "model"),
        ("batch, size = 2, 8", "batch, size = 2, 9", "step"),
    ],
)
def test_the_snapshot_makes_up_for_what_the_source_does_not_tell(old, new, reach):
    program = PROGRAMS["shape-06"]
    replayer = Replayer(program.snapshots[0], without(program.read_source, old, new))
    trace = replayer.run()
    assert (trace.reach, trace.failure.callee, trace.failure.inputs[0].shape) == (
        reach,
        "stages.0.bn",
        (2, 4, 8, 8),
    )
    assert replayer.run(repair(program.case)).ending == "finished"


def test_layers_whose_construction_was_not_seen_are_taken_as_they_were():
    program = PROGRAMS["shape-06"]
    snapshot = program.snapshots[0]
    unbuilt = replace(
        snapshot, layers={key: replace(layer, built=()) for key, layer in snapshot.layers.items()}
    )
    trace = Replayer(unbuilt, without(program.read_source, "Trunk(widths)", "build(widths)")).run()
    assert (trace.failure.callee, trace.failure.layer.made) == ("stages.0.bn", None)


def test_without_any_source_the_failing_layer_is_still_found():
    snapshot = PROGRAMS["shape-06"].snapshots[0]
    trace = Replayer(snapshot, lambda file: None).run()
    assert (trace.reach, trace.failure.callee, trace.failure.line) == ("statement", "stages.0.bn", 10)


def test_a_layer_that_cannot_be_followed_gives_its_recorded_output():
    program = PROGRAMS["shape-02"]
    trace = Replayer(
        program.snapshots[0], without(program.read_source, "MaxPool2d(2)", "MaxPool2d(window(), 2)")
    ).run()
    assert (trace.reach, trace.failure.callee) == ("program", "head.1")


def test_a_failure_on_other_shapes_than_the_recorded_ones_is_not_taken_for_it():
    program = PROGRAMS["shape-06"]
    snapshot = program.snapshots[0]
    fitting = replace(snapshot.calls[-1], inputs=(VarValue("float32", (2, 3, 8, 8)),))
    trace = Replayer(replace(snapshot, calls=(*snapshot.calls[:-1], fitting)), program.read_source).run()
    assert (trace.agrees, trace.failure) == (False, None)
