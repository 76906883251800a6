"""Corners that the recorded programs seldom or never reach."""

import numpy as np
import pytest

from jtriage.catalogue.releases import LATEST
from jtriage.engine import compute
from jtriage.engine.graph import Input
from jtriage.engine.operators import OPERATORS
from jtriage.engine.tracing import checked
from jtriage.engine.values import arithmetic, evaluate, summarise
from tests.engine.ops import arrays, op


@pytest.mark.parametrize(
    ("name", "x", "y", "dtype", "expected"),
    [
        ("floor_divide", np.int32(-7), np.int32(2), "int32", -3),
        ("floor_divide", np.float32(7.5), np.float32(2.5), "int32", 3),
        ("mod", np.int32(-7), np.int32(2), "int32", -1),
        ("mod", np.float32(-7), np.float32(2), "float32", 1),
        ("pow", np.int32(2), np.int32(-1), "int32", 0),
        ("add", np.uint8(200), np.uint8(100), "int8", 44),
        ("divide", np.int32(7), np.int32(0), "float32", np.inf),
        ("less", np.int32(-1), np.uint32(1), "bool", False),
    ],
)
def test_binary_ops_follow_c(name, x, y, dtype, expected):
    with np.errstate(all="ignore"):
        assert arithmetic.binary(name, np.array([x]), np.array([y]), dtype).tolist() == [expected]


def test_round_goes_half_away_from_zero():
    assert arithmetic.unary("round", np.array([2.5, -0.5, 0.49]), "float64").tolist() == [3, -1, 0]


def test_a_maximum_skips_nan():
    assert arithmetic.reduce("maximum", np.float32([1, np.nan, 3]), (0,), "float32").tolist() == [3]


def test_bfloat16_keeps_eight_bits_and_ties_go_to_even():
    assert arithmetic.cast(np.array([257.0, 259.0]), "bfloat16").tolist() == [256, 260]


def test_reindex_overflows_and_never_wraps():
    x, y = arrays(op("reindex", [3], shape=[5], indexes=["i0-1"], overflow_value=-9))
    assert y.tolist() == [-9, *x, -9]


def test_cells_that_reindex_reduce_never_writes_keep_the_identity():
    x, y = arrays(op("reindex_reduce", [3], op="maximum", shape=[2], indexes=["i0/2*2"]))
    assert y.tolist() == [max(x[:2]), np.finfo(np.float32).min]


@pytest.mark.parametrize(
    ("name", "x", "weight", "attrs"),
    [
        ("conv3d", [2, 4, 4, 5, 6], [6, 2, 2, 3, 2], {"groups": 2, "stride": [1, 2, 1], "padding": 1}),
        ("conv_transpose2d", [2, 3, 4, 5], [3, 2, 3, 2], {"stride": 2, "dilation": 2, "output_padding": 1}),
    ],
)
def test_gradients_are_adjoint_to_the_convolution(name, x, weight, attrs):
    """sum(conv(x, w) * dy) is linear in x, so it equals sum(x * dx); and likewise for w."""

    def build(suffix, *inputs, **more):
        call = checked(op(name + suffix, *(list(each.shape) for each in inputs), **attrs, **more))
        return OPERATORS[call.name].build(*inputs, **dict(call.attrs))

    x, weight = Input(0, "float64", x, LATEST), Input(1, "float64", weight, LATEST)
    y = build("", x, weight)
    dy = Input(2, "float64", y.shape, LATEST)
    dx = build("_backward_x", weight, dy, input_size=x.shape[2:])
    dw = build("_backward_w", x, dy, kernel_size=weight.shape[2:])
    totals = [np.vdot(*evaluate(pair)) for pair in ((y, dy), (x, dx), (weight, dw))]
    assert totals[0] == totals[1] == totals[2] != 0


def test_figures_describe_the_output():
    given = op("matmul", [3, 4], [4, 5])
    a, b, _ = arrays(given)
    outcome = compute(given)
    assert (outcome.computed, outcome.shrunk, outcome.note) == (True, None, None)
    assert outcome.figures[0] == pytest.approx((15, 0, (a @ b).min(), (a @ b).max(), (a @ b).mean()))


def test_figures_count_what_is_not_finite_and_leave_it_out():
    assert summarise(np.array([1, np.nan, 3, np.inf])) == (4, 2, 1, 3, 2)
    assert summarise(np.array([])) == (0, 0, 0, 0, 0)


@pytest.mark.parametrize(("index", "why"), [("4/i0", "divides by zero"), ("@e0(i0+1)", "reads outside")])
def test_an_undefined_index_gives_shapes_but_no_values(index, why):
    outcome = compute(op("reindex", [4], ("int32", [4]), shape=[4], indexes=[index]))
    assert (outcome.state, outcome.computed) == ("ran", False)
    assert why in outcome.note.en
