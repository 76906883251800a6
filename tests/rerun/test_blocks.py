"""Reruns of the op in an execution block."""

import subprocess
import sys
import tracemalloc
from pathlib import Path

import pytest

from tests.rerun.logs import banner, block, judged, verdict

FUSED_CONV = "fused_op:( broadcast_to, reindex, binary.multiply, reduce.add,)"
FUSED_MATMUL = "fused_op:( broadcast_to, broadcast_to, binary.multiply, reduce.add,)"
CONV_NAME = (
    "__opkey0_broadcast_to__Tx_float32__DIM_7__BCAST_{}__opkey1_reindex__Tx_float32__XDIM_4__YD___hash_{}"
)
GETITEM = block("getitem.bool", "float32[60000,784,],", "float32[784,]")
NO_MEMORY = (
    "[f 1225 06:00:01.000000 92 cuda_device_allocator.cc:31] Unable to alloc cuda device memory for size {}"
)


@pytest.mark.parametrize(
    ("ops", "inputs", "output", "name"),
    [
        (FUSED_MATMUL, "float32[2304,128,], float32[256,2304,],", "float32[256,128,]", "matmul"),
        (FUSED_MATMUL, "float32[10,128,], float32[4,128,],", "float32[4,10,]", "linear"),
        (FUSED_CONV, "float32[64,64,3,3,], float32[100,64,56,56,],", "float32[100,64,56,56,]", "conv2d"),
        ("cudnn_conv3d", "float32[2,4,10,10,10,], float32[5,4,3,3,3,],", "float32[2,5,5,5,5,]", "conv3d"),
        ("cutt_transpose", "float32[2,29,256,512,],", "float32[2,256,512,29,]", "transpose"),
        ("getitem", "int32[289783,4,], int32[12800,],", "int32[12800,4,]", "getitem"),
        ("fused_op:( reduce.add,)", "float32[3,4,5,],", "float32[3,5,]", "sum"),
        ("fused_op:( unary.exp,)", "float32[3,4,],", "float32[3,4,]", "exp"),
        ("fused_op:( array, broadcast_to, binary.mod,)", "int32[7,],", "int32[7,]", "mod"),
    ],
)
def test_a_sound_op_is_cleared(ops, inputs, output, name):
    rerun = judged(block(ops, inputs, output), "runs").rerun
    assert (rerun.verdict, rerun.op.name) == ("cleared", name)


def test_a_channels_last_convolution_has_its_stride_assumed():
    inputs, name = "float32[5,3,3,3,], float32[10,100,100,3,],", CONV_NAME.format(7, "abc")
    rerun = judged(block(FUSED_CONV, inputs, "float32[10,49,49,5,]", name=name), "runs").rerun
    assert rerun.verdict == "cleared"
    assert (rerun.op.attrs["layout"], rerun.op.attrs["stride"]) == ("nhwc", 2)
    assert "stride" in rerun.assumed


def test_the_hash_confirms_the_stride_and_the_padding():
    """Jittor 1.3.11.0 gave this name to conv2d(stride=2, padding=1)."""
    shapes = ("float32[4,3,3,3,], float32[2,3,9,9,],", "float32[2,4,5,5,]")
    rerun = judged(block(FUSED_CONV, *shapes, name=CONV_NAME.format(19, "1f53d2a9aa75c198")), "runs").rerun
    assert (rerun.op.attrs, rerun.assumed) == ({"stride": 2, "padding": 1, "dilation": 1}, ())
    other = judged(block(FUSED_CONV, *shapes, name=CONV_NAME.format(19, "1f53d2a9aa75c199")), "runs").rerun
    assert other.assumed == ("stride", "padding")


def test_an_unsupported_op_is_named():
    rerun = judged(block("curand_random", "", "float32[10,3,]"), "runs").rerun
    assert rerun.verdict == "not-run"
    assert "curand_random" in rerun.detail


def test_an_output_that_the_rebuilt_op_does_not_give_clears_nothing():
    log = block("fused_op:( binary.add,)", "float32[3,], float32[3,],", "float32[9,3,]")
    assert verdict(log, "runs") == "not-run"


def test_a_block_cannot_contradict_a_diagnosis_about_values():
    assert verdict(GETITEM, "fails") == "not-run"


@pytest.mark.parametrize(("dtype", "expected"), [("float32", "reproduced"), ("int32", "contradicted")])
def test_a_bitwise_op_is_judged_by_its_dtypes(dtype, expected):
    log = block(
        "fused_op:( broadcast_to, binary.bitwise_or,)", f"{dtype}[3,], {dtype}[2,3,],", f"{dtype}[2,3,]"
    )
    assert verdict(log, "fails") == expected


def test_the_method_says_whether_values_were_computed():
    log = block("fused_op:( unary.exp,)", "float32[3,4,],", "float32[3,4,]")
    assert "no values computed" in judged(log, "runs").rerun.method
    assert "values computed from" in judged(log, "runs", values=True).rerun.method


def test_an_absurd_shape_is_computed_on_a_shrunken_case():
    log = block(FUSED_MATMUL, f"float32[{10**18},8,], float32[8,5,],", f"float32[{10**18},5,]")
    tracemalloc.start()
    try:
        rerun = judged(log, "runs", values=True).rerun
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert rerun.verdict == "cleared"
    assert "smaller inputs" in rerun.method
    assert peak < 512 * 2**20


def test_clearing_an_op_does_not_import_numpy():
    program = (
        "import sys; from tests.rerun.logs import verdict;"
        "print(verdict(sys.stdin.read(), 'runs'), 'numpy' in sys.modules)"
    )
    root = Path(__file__).parents[2]
    child = subprocess.run(
        [sys.executable, "-c", program], input=GETITEM, capture_output=True, text=True, cwd=root
    )
    assert child.stdout.split() == ["cleared", "False"]


@pytest.mark.parametrize(("asked", "expected"), [(160000114688, "reproduced"), (20971520, "cleared")])
def test_running_out_of_memory_is_reproduced_only_by_the_logged_size(asked, expected):
    inputs, output = "float32[200000,8,], float32[8,200000,],", "float32[200000,200000,]"
    rerun = judged(block(FUSED_MATMUL, inputs, output, reason=NO_MEMORY.format(asked)), "memory").rerun
    assert rerun.verdict == expected
    assert "149 GiB" in rerun.detail


def test_the_size_of_a_var_that_could_not_be_allocated_is_worked_out():
    var = "Var(63:1:2:2:i0:o1:s1:n1,float16,embed.weight,0)[131072,4096,]"
    log = f"{banner()}RuntimeError: [f 0427 07:20:53.935562 76 swap.cc:129] unable to alloc var {var}"
    rerun = judged(log, "memory").rerun
    assert rerun.verdict == "not-run"
    assert "take 1 GiB" in rerun.detail
