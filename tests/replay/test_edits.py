"""What a trace says of a model, of where its sizes came from, and of an edit."""

import ast

import pytest

from jtriage.model.report import Edit
from jtriage.replay.provenance import axis_history, axis_sources, chain
from tests.replay.programs import replayer

MODEL = """
    cfg = {"width": 4}
    class Net(nn.Module):
        def __init__(self, width):
            self.stages = []
            self.stages.append(nn.Sequential(nn.Conv2d(3, width, 3, 2, 1), nn.ReLU()))
            features = width * 8 * 8
            self.head = nn.Sequential(nn.Flatten(), nn.Linear(features, 5))
        def execute(self, x):
            return self.head(self.stages[0](x))  # fails
    net, criterion = Net(cfg["width"]), nn.MSELoss()
    criterion(net(jt.zeros((2, 3, 8, 8))), jt.zeros((2, 5)))
"""


def written(numbers):
    return [(ast.unparse(number.site.node), number.site.line) for number in numbers if number.site]


def test_steps_name_layers_by_path_and_lead_to_their_inputs():
    trace = replayer(MODEL).run([Edit("train.py", 7, "8 * 8", "4 * 4")])
    assert [step.callee for step in trace.steps if step.layer] == [
        "stages.0.0",
        "stages.0.1",
        "head.0",
        "head.1",
        "criterion",
    ]
    assert [step.callee for step in trace.modules] == ["net", "stages.0", "head"]
    assert trace.steps[-1].inputs[0].step.callee == "head.1"


def test_a_constructors_argument_leads_back_to_the_config():
    layer = replayer(MODEL).run().failure.layer
    assert (layer.made.line, layer.variables["width"]) == (8, 4)
    links = written(chain(layer.arguments[0].value))
    assert links[:2] == [("features", 8), ("width * 8 * 8", 7)]
    assert links[-2:] == [("cfg['width']", 11), ("4", 2)]


def test_an_axis_leads_back_to_what_set_it():
    flat = replayer(MODEL).run().failure.inputs[0]
    channels, *sides = axis_sources(flat, 1)
    assert [channels, *sides] == [4, 4, 4]
    assert written(axis_history(*channels.axis))[0] == ("width", 6)
    assert written(axis_history(flat, 0)) == [("2", 12)]


def test_an_axis_is_followed_through_a_permutation_and_a_concatenation():
    joined = (
        replayer("a = jt.zeros((2, 3, 4)).permute(2, 0, 1)\njt.concat([a, a], dim=1)").run().steps[-1].result
    )
    assert written(axis_history(joined, 2)) == [("3", 2)]
    assert axis_sources(joined, 1) == (2, 2)


@pytest.mark.parametrize(
    ("edits", "ending", "passed"),
    [
        ([(7, "8 * 8", "4 * 4")], "finished", True),
        ([(6, "3, 2, 1", "3, 1, 1")], "finished", True),
        (
            [(7, "features = width * 8 * 8", "side = 4\n        features = width * side * side")],
            "finished",
            True,
        ),
        ([(7, "8 * 8", "2 * 2")], "failed", False),
        ([(7, "8 * 8", "4 * 4"), (8, "5", "6")], "moved", True),
        ([(6, "(3,", "(1,")], "moved", False),
        ([(7, "8 * 8", "undefined")], "lost", False),
        ([(10, "(x))", "(x).unheard_of())")], "lost", False),
        ([(7, "8 * 8", "(")], "lost", False),
        ([(7, "absent", "")], "lost", False),
    ],
)
def test_what_becomes_of_an_edit(edits, ending, passed):
    trace = replayer(MODEL).run([Edit("train.py", *edit) for edit in edits])
    assert (trace.ending, trace.passed) == (ending, passed)


@pytest.mark.parametrize(
    ("line", "callee", "old", "new"),
    [
        ("b, c, h, w = x.shape", "unpack", "b, ", ""),
        ("values, indices = x.max(1)", "unpack", "x.max(1)", "x.argmax(1)"),
        ("x.shape[3]", "index", "3", "2"),
        ("assert x.ndim == 4", "assert", "4", "3"),
        ("nn.Conv2d(6, 8, 3, groups=4)", "Conv2d", "=4", "=2"),
    ],
)
def test_a_failure_outside_any_op(line, callee, old, new):
    program = replayer(f"x = jt.zeros((3, 8, 8))\n{line}  # fails")
    assert program.run().failure.callee == callee
    assert program.run([Edit("train.py", 3, old, new)]).ending == "finished"


def test_a_failure_that_the_program_did_not_have_is_passed_over():
    program = replayer("jt.zeros(3) + jt.zeros(4)\njt.zeros(5) + jt.zeros(6)  # fails")
    assert program.run().failure.line == 3
    assert program.run([Edit("train.py", 3, "6", "5")]).ending == "finished"
