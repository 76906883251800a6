import subprocess
import sys

import pytest

from jtriage.engine import compute, infer
from jtriage.model.ops import Flaw, Operand
from tests.engine.ops import op


@pytest.mark.parametrize(
    ("given", "flaw", "numbers", "clash"),
    [
        (op("add", [3, 4], [5, 4]), Flaw.BROADCAST, (3, 5), ((0, 0), (1, 0))),
        (op("multiply", [2, 3, 8, 8], [3]), Flaw.BROADCAST, (8, 3), ((0, 3), (1, 0))),
        (op("matmul", [2, 7, 16], [2, 7, 16]), Flaw.INNER_SIZE, (16, 7), ((0, 2), (1, 1))),
        (op("matmul", [2, 3, 4], [5, 4, 3]), Flaw.BATCH_SIZE, (2, 5), ((0, 0), (1, 0))),
        (op("linear", [4, 256], [10, 128]), Flaw.INNER_SIZE, (256, 128), ((0, 1), (1, 1))),
        (op("bmm", [3, 4], [4, 5]), Flaw.RANK, (2, 3), ()),
        (op("conv2d", [2, 1, 9, 9], [8, 3, 3, 3], module=True), Flaw.CHANNELS, (1, 3), ((0, 1), (1, 1))),
        (op("conv2d", [2, 9, 9, 4], [8, 3, 3, 3], layout="nhwc"), Flaw.CHANNELS, (4, 3), ((0, 3), (1, 1))),
        (op("conv2d", [1, 3, 4, 4], [8, 3, 7, 7]), Flaw.OUTPUT_SIZE, (-2,), ((0, 2),)),
        (op("conv2d", [1, 3, 4, 4], [8, 3, 3, 3], stride=0), Flaw.ARGUMENT, (), ()),
        (op("avg_pool2d", [2, 16, 7, 7], kernel_size=7), Flaw.WINDOW, (7, 7), ((0, 2),)),
        (op("batch_norm", [2, 8, 4, 4], num_features=16), Flaw.CHANNELS, (8, 16), ((0, 1),)),
        (op("reshape", [2, 3, 4], shape=[5, 5]), Flaw.ELEMENT_COUNT, (24, 25), ()),
        (op("reshape", [4, 6], shape=[-1, -1, 2]), Flaw.UNKNOWN_SIZES, (2,), ()),
        (op("concat", [2, 3], [2, 4], dim=0), Flaw.CONCAT_SIZE, (3, 4), ((0, 1), (1, 1))),
        (op("stack", [3, 4], [3, 5]), Flaw.CONCAT_SIZE, (4, 5), ((0, 1), (1, 1))),
        (op("setitem", [4, 5], [6], index="1"), Flaw.ASSIGN_SHAPE, (5, 6), ((1, 0),)),
        (op("getitem", [2, 6, 3], index=":, -9"), Flaw.INDEX_RANGE, (-9, 6), ((0, 1),)),
        (op("getitem", [3, 4], index="5:9"), Flaw.INDEX_RANGE, (5, 3), ((0, 0),)),
        (op("getitem", [3, 4], index="0,1,2"), Flaw.INDEX_COUNT, (3, 2), ()),
        (op("getitem", [100, 64], index="[1,200]"), Flaw.UNCHECKED_INDEX, (200, 100), ((0, 0),)),
        (op("setitem", [4, 5], [1], index=":, [-1]"), Flaw.UNCHECKED_INDEX, (-1, 5), ((0, 1),)),
        (op("sum", [3, 4], dim=2), Flaw.DIM_RANGE, (2, 2), ()),
        (op("argmax", [3, 4], dim=-2), Flaw.DIM_RANGE, (-2, 2), ()),
        (op("transpose", [2, 3, 4], axes=[0, 1, 1]), Flaw.AXES, (3, 3), ()),
        (op("squeeze", [2, 3], dim=1), Flaw.SQUEEZE_SIZE, (3,), ((0, 1),)),
        (op("item", [4]), Flaw.NOT_SCALAR, (4,), ()),
        (op("bitwise_and", [4], [4]), Flaw.DTYPE, (), ()),
        (op("array", ("complex128", [3])), Flaw.DTYPE, (), ()),
        (op("reindex", [4, 4], shape=[4, 4], indexes=["i0+1", "i2"]), Flaw.EXPRESSION, (), ()),
        (op("zeros", shape=[-2, 3]), Flaw.NEGATIVE_SIZE, (-2,), ()),
        (op("abs", [1] * 1000), Flaw.RANK_LIMIT, (1000, 10), ()),
    ],
)
def test_a_refusal_names_its_flaw_and_the_axes_at_fault(given, flaw, numbers, clash):
    outcome = infer(given)
    assert outcome.state == "raised"
    assert (outcome.refusal.flaw, outcome.refusal.numbers, outcome.refusal.clash) == (flaw, numbers, clash)
    assert outcome.refusal.message.en.isascii()
    assert not outcome.refusal.message.zh.isascii()
    assert compute(given) == outcome


@pytest.mark.parametrize(
    ("given", "dtype", "shape"),
    [
        (op("add", ("uint8", [2]), ("uint8", [2])), "int8", (2,)),
        (op("add", ("int64", [2]), [2]), "float64", (2,)),
        (op("add", ("int8", [2]), [1]), "float16", (2,)),
        (op("add", [3], ("float64", [1])), "float32", (3,)),
        (op("divide", ("int16", [2]), ("int16", [2])), "float16", (2,)),
        (op("floor_divide", [2], [2]), "int32", (2,)),
        (op("mean", ("bool", [2, 3])), "int32", (1,)),
        (op("array", ("float64", [3])), "float32", (3,)),
        (op("getitem", [5], index="0"), "float32", (1,)),
        (op("getitem", [2, 3, 4, 5], index=":, [0,1,0], :, [1]"), "float32", (2, 3, 4)),
        (op("linear", [2, 0, 4], [3, 4]), "float32", (2, 0, 0)),
        (op("mse_loss", [8, 1], [8]), "float32", (1,)),
        (op("conv2d", [2, 1, 9, 9], [8, 3, 3, 3]), "float32", (2, 8, 7, 7)),
        (op("conv2d", [10, 100, 100, 3], [5, 3, 3, 3], layout="nhwc", stride=2), "float32", (10, 49, 49, 5)),
        (op("add", [10**18, 1], [4]), "float32", (10**18, 4)),
    ],
)
def test_outputs_follow_jittor_rather_than_numpy(given, dtype, shape):
    assert infer(given).outputs == (Operand(dtype, shape),)


@pytest.mark.parametrize(
    "given",
    [
        op("avg_pool2d", [2, 16, 7, 7], kernel_size=7),
        op("concat", [2, 1], [2, 4], dim=0),
        op("binary_cross_entropy_with_logits", [8, 1], [8]),
    ],
)
def test_checks_that_came_with_a_release(given):
    states = [
        infer(given, release).state for release in ("1.3.5.37", "<1.3.9", "1.3.9", "1.3.11.0", "?", None)
    ]
    assert states == ["ran", "ran", "raised", "raised", "raised", "raised"]


def test_a_negative_listed_index_did_not_wrap_in_older_releases():
    given = op("getitem", [4], index="[-1]")
    assert [infer(given, release).state for release in ("1.3.5.37", "1.3.11.0")] == ["raised", "ran"]


def test_a_scalar_widened_the_result_in_older_releases():
    given = op("add", ("uint8", [2]), ("int32", [1]))
    assert [infer(given, release).outputs[0].dtype for release in ("1.3.5.37", "1.3.11.0")] == [
        "int32",
        "int8",
    ]


@pytest.mark.parametrize(
    ("given", "named"),
    [
        (op("cub_arg_reduce", [3]), "cub_arg_reduce"),
        (op("add", [3]), "x y"),
        (op("reshape", [3]), "shape"),
        (op("reshape", [3], shape="3"), "shape"),
        (op("abs", [10**30]), "size"),
        (op("abs", ("quaternion", [3])), "dtype"),
        (op("conv2d", [1, 1, 4, 4], [1, 1, 1, 1], stride=[1, 2, 3]), "stride"),
        (op("getitem", [3], index="n + 1"), "index"),
        (op("getitem", [3], index="@1"), "@1"),
        (op("getitem", [3], ("bool", [3]), index="@1"), "mask"),
    ],
)
def test_what_the_engine_cannot_judge_is_unsupported_by_name(given, named):
    outcome = compute(given)
    assert outcome.state == "unsupported"
    assert named in outcome.note.en


def test_infer_does_not_import_numpy():
    code = (
        "import sys; from jtriage.engine import infer; from jtriage.model.ops import Op, Operand;"
        "x = Operand('float32', (2, 2, 2, 2)); print(infer(Op('conv2d', (x, x))).state, 'numpy' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["ran", "False"]
