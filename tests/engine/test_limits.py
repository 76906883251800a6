"""Whatever a log claims, the engine answers, in bounded memory."""

import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jtriage.engine import compute, infer
from jtriage.engine.operators import OPERATORS
from jtriage.engine.script import reproducer
from jtriage.model.errors import JtriageError
from tests.engine.ops import op
from tools.oracle.makers import samples

HUGE = 10**18


@pytest.mark.parametrize(
    "large",
    [
        op("add", [HUGE, 1], [1, HUGE]),
        op("tanh", ("float64", [HUGE] * 10)),
        op("sum", [0, HUGE], dim=0),
        op("ones", shape=[HUGE]),
        op("matmul", [HUGE, HUGE], [HUGE, 3]),
        op("reshape", [HUGE, 4], shape=[2, HUGE, 2]),
        op("getitem", [HUGE, HUGE], index=f"{HUGE - 1}, {HUGE // 2}::7"),
        op("setitem", [HUGE, HUGE], [HUGE - 5], index="3, 5:"),
        op("reindex", [3], shape=[HUGE, HUGE], indexes=["+".join(["i0*i1"] * 40)]),
        op("conv2d", [1, 3, 8, 8], [4, 3, 3, 3], padding=HUGE),
        op("conv2d", [HUGE, 4096, HUGE, HUGE], [4096, 128, 3, 3], groups=32, stride=HUGE, module=True),
        op("conv2d_backward_w", [64, 64, 512, 512], [64, 64, 255, 255], kernel_size=3, stride=2),
        op("conv_transpose2d", [1, 3, 8, 8], [3, 3, 3, 3], stride=HUGE, output_padding=HUGE - 1),
        op("max_pool2d", [1, 1, HUGE, HUGE], kernel_size=HUGE - 1),
        op("batch_norm", [HUGE, HUGE, 7], num_features=HUGE),
        op("cross_entropy_loss", [HUGE, HUGE], ("int32", [HUGE])),
        op("concat", *[[HUGE]] * 50),
        op("repeat", [3, 4], counts=[HUGE, HUGE]),
        op("arange", start=HUGE),
        op("topk", [HUGE, HUGE], k=HUGE // 2),
        op("einsum", [HUGE, HUGE], [HUGE, 3], equation="ij,jk->ik"),
    ],
    ids=lambda large: large.name,
)
def test_a_large_op_keeps_its_shapes_and_takes_its_values_from_a_smaller_case(large):
    tracemalloc.start()
    try:
        outcome = compute(large)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 256 * 2**20
    assert outcome.outputs == infer(large).outputs
    assert outcome.figures[0].elements > 0
    assert str(list(infer(outcome.shrunk).outputs[0].shape)) in outcome.note.en
    assert "smaller inputs" in outcome.note.en


@pytest.mark.parametrize(
    "many", [op("unbind", [HUGE]), op("split", [HUGE], split_size=2)], ids=["unbind", "split"]
)
def test_too_many_parts_are_counted_and_not_made(many):
    assert "000 parts" in infer(many).note.en


def test_an_op_with_no_smaller_case_says_that_it_has_no_values():
    outcome = compute(op("reindex", [HUGE], ("int32", [HUGE]), shape=[HUGE], indexes=["@e0(i0+5000)"]))
    assert (outcome.state, outcome.computed, outcome.shrunk) == ("ran", False, None)
    assert "no values" in outcome.note.en


SIZES = st.sampled_from([0, 1, 1, 2, 3, -1, HUGE, -HUGE, 2**63 - 1, 2**63])
JUNK = st.recursive(
    SIZES
    | st.none()
    | st.booleans()
    | st.floats()
    | st.sampled_from(["", "i0", "::0", "@9", "int8", "none"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.just("key"), inner),
    max_leaves=4,
)
SOUND = samples(4)


@st.composite
def damaged_ops(draw):
    sound = draw(st.sampled_from(SOUND))
    swaps = draw(st.dictionaries(st.integers(1, 6), SIZES, max_size=2))
    inputs = [(dtype, [swaps.get(size, size) for size in shape]) for dtype, shape in sound.inputs]
    names = [attr.name for attr in OPERATORS[sound.name].attrs] or ["unknown"]
    return op(
        sound.name, *inputs, **sound.attrs | draw(st.dictionaries(st.sampled_from(names), JUNK, max_size=1))
    )


@given(damaged_ops())
@settings(max_examples=300, deadline=None, derandomize=True)
def test_any_op_ends_in_an_outcome_and_in_a_script_or_a_clear_error(damaged):
    outcome = compute(damaged)
    assert outcome.computed or outcome.refusal or outcome.note
    try:
        compile(reproducer(damaged), "reproducer.py", "exec")
    except JtriageError:
        assert outcome.state == "unsupported" or damaged.name == "array"
