"""Verdicts from precision emulation, and the arithmetic under them."""

import numpy as np
import pytest

from jtriage.catalogue.releases import LATEST
from jtriage.engine.precision import Convolution, rounded
from jtriage.engine.tracing import checked, trace
from jtriage.engine.values import evaluate
from jtriage.model.ops import Op, Operand
from tests.rerun.logs import judged, self_test, verdict


@pytest.mark.parametrize(
    ("figures", "precision"),
    [
        ((516, 0.13, 3.66e-4), "11 significant binary digits"),
        ((77, 0.010, 2.5e-5), "TF32 inputs"),
        ((537, 1.17, 2.9e-3), "bf16"),
    ],
)
def test_the_precision_that_gives_the_figures_is_named(figures, precision):
    rerun = judged(self_test(*figures), "rounding").rerun
    assert (rerun.verdict, rerun.op.name, rerun.assumed) == ("reproduced", "conv3d_backward_w", ())
    assert precision in rerun.detail
    assert f"The log has {figures[0]} mismatches" in rerun.detail


def test_errors_that_no_precision_gives_look_like_a_bug():
    rerun = judged(self_test(516, 13.0, 3.66e-2), "rounding").rerun
    assert rerun.verdict == "contradicted"
    assert "real bug" in rerun.detail


def test_figures_just_outside_the_range_settle_nothing():
    assert verdict(self_test(300, 0.13, 3.66e-4), "rounding") == "not-run"


def test_a_test_guessed_from_the_count_can_reproduce_but_not_contradict():
    rerun = judged(self_test(516, 0.13, 3.66e-4, quoted=False), "rounding").rerun
    assert (rerun.verdict, rerun.assumed) == ("reproduced", ("test",))
    assert verdict(self_test(516, 13.0, 3.66e-2, quoted=False), "rounding") == "not-run"


def test_somebody_elses_test_is_not_taken_for_jittors():
    log = self_test(516, 0.13, 3.66e-4).replace("test_cudnn_op", "test_mine")
    assert verdict(log, "rounding") == "not-run"


def test_rounding_to_11_bits_is_float16():
    values = np.random.default_rng(0).uniform(0.01, 1000, 10_000).astype(np.float32)
    np.testing.assert_array_equal(rounded(values, 11), values.astype(np.float16))


@pytest.mark.parametrize("result", ["y", "dx", "dw"])
@pytest.mark.parametrize(("name", "channels"), [("conv3d", 3), ("conv_transpose3d", 4)])
def test_the_fast_convolution_equals_the_engines(name, channels, result):
    inputs = (Operand("float32", (2, channels, 6, 7, 9)), Operand("float32", (4, 3, 3, 2, 3)))
    attrs = {"stride": [1, 2, 3], "padding": [1, 0, 1], "dilation": [2, 1, 1]}
    convolution = Convolution(Op(name, inputs, attrs), result)
    traced = trace(checked(convolution.op), LATEST)
    *operands, expected = evaluate([*traced.inputs, *traced.outputs])
    np.testing.assert_allclose(convolution(*operands), expected, rtol=1e-5, atol=1e-4)
