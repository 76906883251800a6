"""Running and naming fused groups."""

from pathlib import Path

import pytest

from jtriage.catalogue.tables import row, rows
from jtriage.rerun.naming import recorded_as
from tests.rerun.logs import block, judged

CONV = "broadcast_to reindex binary.multiply reduce.add"
MATMUL = "broadcast_to broadcast_to binary.multiply reduce.add"
SCATTER = "broadcast_to broadcast_to binary.multiply reindex_reduce.add"
AFFINE = "broadcast_to binary.multiply broadcast_to binary.add"
RESIZE = "index binary.add binary.add reindex reindex reindex"


def rerun_of(ops, inputs, output, expects="runs", lang="en", name="x"):
    def operands(text):
        return ", ".join(f"float32[{each},]" if "[" not in each else each for each in text.split())

    log = block(f"fused_op:( {', '.join(ops.split())},)", f"{operands(inputs)},", operands(output), name=name)
    return judged(log, expects, lang=lang).rerun


@pytest.mark.parametrize(
    ("ops", "inputs", "output", "op", "words"),
    [
        (CONV, "8,16,30,30 8,3,32,32", "16,3,3,3", "conv2d_backward_w", "the weight gradient of a convolution"),
        (SCATTER, "8,16,16,16 16,3,4,4", "8,3,32,32", "conv2d_backward_x", "the input gradient of a convolution"),
        ("reindex reindex binary.multiply reduce.add", "2,8,9,9 8,2,3,3", "2,8,7,7", "conv2d", "a grouped conv"),
        (MATMUL, "32,10 32,128", "10,128", "matmul", "the gradient of a matrix product"),
        ("reindex reduce.mean", "2,8,12,12", "2,8,4,4", "avg_pool2d", "an average pooling"),
    ],
)  # fmt: skip
def test_a_layer_is_named_and_run(ops, inputs, output, op, words):
    rerun = rerun_of(ops, inputs, output)
    assert (rerun.verdict, rerun.op.name) == ("cleared", op)
    assert words in rerun.detail


@pytest.mark.parametrize(("mask", "op"), [("19", "conv2d"), ("64", "conv2d_backward_w")])
def test_where_the_shapes_fit_both_the_files_name_tells_a_convolution_from_its_gradient(mask, op):
    name = f"__opkey0_broadcast_to__Tx_float32__DIM_7__BCAST_{mask}__opkey1_reindex___hash_1"
    assert rerun_of(CONV, "4,4,3,3 4,4,5,5", "4,4,3,3", name=name).op.name == op


@pytest.mark.parametrize(
    ("ops", "inputs", "output", "verdict"),
    [
        (AFFINE, "8 2,8,5,5 8", "2,8,5,5", "cleared"),
        (AFFINE, "7 2,8,5,5 8", "2,8,5,5", "not-run"),
        (AFFINE, "8 2,8,5,5 8", "2,8,5,6", "not-run"),
        (AFFINE, "8 2,8,5,5 8", "int32[2,8,5,5,]", "not-run"),
        ("binary.multiply binary.add", "8 2,8 2,8", "2,8", "not-run"),
        ("unary.log reduce.add", "2,3", "2", "cleared"),
        ("unary.log reduce.add", "2,3", "4", "not-run"),
        ("array broadcast_to binary.greater ternary", "4,9", "4,9 bool[4,9,]", "cleared"),
        ("unary.erfinv binary.add", "2,3 2,3", "2,3", "not-run"),
        ("broadcast_to broadcast_to binary.add", "1 1", "64,64", "not-run"),
    ],
)
def test_a_group_is_cleared_only_if_its_inputs_give_the_logged_outputs(ops, inputs, output, verdict):
    rerun = rerun_of(ops, inputs, output)
    assert rerun.verdict == verdict
    assert verdict != "cleared" or "wiring" in rerun.assumed


def test_a_bitwise_op_on_floats_is_reproduced_inside_a_group():
    assert rerun_of("binary.add binary.bitwise_and", "3 3 3", "3", "fails").verdict == "reproduced"


@pytest.mark.parametrize(("lang", "words"), [("en", "a bilinear resize"), ("zh", "双线性插值")])
@pytest.mark.parametrize("expects", ["runs", "memory"])
def test_a_group_that_cannot_be_run_is_still_named(lang, words, expects):
    rerun = rerun_of(RESIZE, "int32[1,1,1,1,] 1,1,4,4", "1,1,1,1", expects, lang)
    assert rerun.verdict == "not-run"
    assert words in rerun.detail


def test_a_group_of_a_whole_model_is_named_only_after_a_layer_in_it():
    named = set()
    for line in Path(__file__).with_name("model-groups.tsv").read_text("utf-8").splitlines():
        layers, ops = line.split("\t")
        if found := recorded_as(ops.split()):
            assert found[0] in layers.split(), ops
            named.add(found[0])
    assert named == {"normalisation", "gelu", "bilinear-resize"}


def test_every_recorded_group_has_a_name():
    assert all(row("op-names", name) for _, name, _ in rows("fused-groups"))
