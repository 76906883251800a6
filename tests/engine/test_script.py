"""The scripts' calls are what the oracle recorded in real Jittor. Here they meet only a fake."""

import ast
import subprocess
import sys

import pytest

from jtriage.engine import compute
from jtriage.engine.operators import OPERATORS
from jtriage.engine.script import differences, read_result, reproducer
from jtriage.model.errors import JtriageError
from tests.engine.ops import op
from tools.oracle.makers import samples

FAKE_JITTOR = """
import numpy as np

class Var(np.ndarray):
    def numpy(self):
        return np.asarray(self)

def array(values, dtype):
    return values.view(Var)

def zeros(shape, dtype):
    return np.broadcast_to(np.zeros(1, dtype), shape)

nn = np
add = np.add
subtract = np.add  # wrong on purpose

def negative(x):
    return x
"""


@pytest.fixture
def run(tmp_path):
    (tmp_path / "jittor.py").write_text(FAKE_JITTOR, "utf-8")

    def run_script(given):
        script = tmp_path / "reproducer.py"
        script.write_text(reproducer(given), "utf-8")
        return subprocess.run([sys.executable, script], capture_output=True, text=True, check=False)

    return run_script


def test_the_script_draws_the_same_inputs_as_the_engine(run):
    given = op("matmul", [3, 4], [4, 5])
    result = read_result(run(given).stdout)
    assert result.figures[0] == pytest.approx(compute(given).figures[0])
    assert differences(compute(given), result) == ()


def test_wrong_values_are_a_difference(run):
    given = op("subtract", [3, 4], [4])
    (difference,) = differences(compute(given), read_result(run(given).stdout))
    assert "values differ" in difference.en


def test_a_wrong_dtype_is_a_difference(run):
    given = op("add", ("uint8", [3]), ("uint8", [3]))
    (difference,) = differences(compute(given), read_result(run(given).stdout))
    assert difference.en == "Jittor gives `uint8 [3]`, and the reference engine gives `int8 [3]`"


def test_an_error_is_printed_and_then_raised_for_the_bug_report(run):
    given = op("add", [3, 4], [5, 4])
    finished = run(given)
    result = read_result(finished.stdout)
    assert "Traceback" in finished.stderr
    assert result.error.startswith("ValueError")
    assert differences(compute(given), result) == ()
    assert differences(compute(op("add", [3, 4], [3, 4])), result)


def test_a_huge_op_is_given_no_values(run):
    given = op("negative", [10**18])
    result = read_result(run(given).stdout)
    assert (result.outputs, result.figures) == (given.inputs, ())
    assert differences(compute(given), result) == ()


def test_every_op_has_a_script_in_python_3_7_syntax():
    programs = samples(4)
    assert {program.name for program in programs} == set(OPERATORS)
    for program in programs:
        ast.parse(reproducer(program), feature_version=(3, 7))


def test_cuda_is_switched_on_only_when_asked():
    assert "use_cuda = 1" in reproducer(op("abs", [2]), cuda=True)
    assert "use_cuda" not in reproducer(op("abs", [2]))


@pytest.mark.parametrize(
    "given",
    [
        op("print(1)", [2]),
        op("abs", ("float32'); print(1) #", [2])),
        op("abs", ["print(1)"]),
        op("cast", [2], dtype="print(1)"),
        op("getitem", [2], index="0]; print(1) #"),
        op("reindex", [2], shape=[2], indexes=['i0); puts("1"']),
        op("mse_loss", [2], [2], reduction="print(1)"),
    ],
)
def test_text_from_a_log_never_reaches_the_script(given):
    with pytest.raises(JtriageError, match="cannot write a reproducer"):
        reproducer(given)


def test_unknown_attrs_are_left_out():
    assert reproducer(op("abs", [2], note="print(1)")) == reproducer(op("abs", [2]))


@pytest.mark.parametrize("ending", ["", "{", "[]", "7", '{"outputs": [{"dtype": "x", "shape": [1]}]}'])
def test_a_damaged_result_is_none(ending):
    assert read_result(f"Segfault, exit\njtriage-result: {ending}") is None
    assert read_result(ending) is None
