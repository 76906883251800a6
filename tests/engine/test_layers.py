"""Layers and their functional forms, against what real Jittor stored and returned."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jtriage.catalogue import api
from jtriage.engine import compute, infer
from jtriage.engine.calls import layers
from jtriage.engine.calls.applied import Source
from jtriage.engine.calls.functions import call_function
from jtriage.engine.calls.layers import Misfit, build_layer, call_layer, misfit, refusal_to_build
from jtriage.model.ops import Flaw, Operand
from tests.engine.ops import op
from tools.oracle import layer_calls
from tools.oracle.layer_programs import programs

HUGE = 10**18


def var(*shape, dtype="float32"):
    return Operand(dtype, shape)


def called(name, built, *inputs, release=None, **options):
    attrs = build_layer(name, built, options)
    return attrs, call_layer(name, attrs, inputs, {}, release)


@pytest.mark.parametrize(("release", "seed"), layer_calls.RECORDED)
def test_only_the_known_calls_differ_from_real_jittor(release, seed):
    recorded = layer_calls.load(release, seed)
    assert [program for program, _ in recorded] == [
        each for each in programs(seed) if api.has(each.name, release)
    ]
    assert layer_calls.differences(recorded, release) == layer_calls.known_differences(release, seed)


def test_the_comparison_can_fail():
    release = api.latest()
    program, answer = next(
        each
        for each in layer_calls.load(release, 0)
        if each[0].name.endswith("Linear") and "value" in each[1]
    )
    wrong = [
        answer | {"value": {"dtype": "float32", "shape": (99,)}},
        answer | {"attrs": answer["attrs"] | {"out_features": 99}},
        {"type": "Linear", "attrs": answer["attrs"], "error": "AssertionError"},
        {"error": "ValueError"},
    ]
    found = [layer_calls.difference(program, each, release) for each in wrong]
    assert found == ["result", "attributes", "Jittor raised", "constructor"]


def test_every_layer_class_is_recorded():
    def classes(paths):
        return {lineage[0] for path in paths if "jittor.Module" in (lineage := api.lineage(path))}

    homes = ("jittor.nn", "jittor.pool", "jittor.attention")
    every = classes(f"{home}.{name}" for home in homes for name in api.members(home))
    left = every - classes(each.name for each in programs(0))
    assert {path.rpartition(".")[2] for path in left} == {"Module", "Sequential", "ParameterList", "RNNBase"}


@pytest.mark.parametrize(
    ("name", "built", "inputs", "expected"),
    [
        ("Linear", (128, 10), [var(4, 7, 256)], Misfit("in_features", 128, 256, 0, 2)),
        ("Conv2d", (3, 8, 3), [var(2, 1, 28, 28)], Misfit("in_channels", 3, 1, 0, 1)),
        ("Conv1d", (3, 8, 3), [var(2, 5, 28)], Misfit("in_channels", 3, 5, 0, 1)),
        ("ConvTranspose", (16, 8, 2), [var(2, 32, 4, 4)], Misfit("in_channels", 16, 32, 0, 1)),
        ("BatchNorm2d", (16,), [var(2, 32, 4, 4)], Misfit("num_features", 16, 32, 0, 1)),
        ("InstanceNorm2d", (16,), [var(2, 32, 4, 4)], Misfit("num_features", 16, 32, 0, 1)),
        ("GroupNorm", (4, 24), [var(2, 32, 5, 5)], Misfit("num_channels", 24, 32, 0, 1)),
        ("LayerNorm", (64,), [var(2, 9, 32)], Misfit("normalized_shape", 64, 32, 0, 2)),
        ("LayerNorm", ([8, 32],), [var(2, 9, 32)], Misfit("normalized_shape", (8, 32), (9, 32), 0, 1)),
        ("PReLU", (8,), [var(2, 4, 5, 5)], Misfit("num_parameters", 8, 4, 0, 1)),
        ("LSTM", (10, 20), [var(5, 2, 12)], Misfit("input_size", 10, 12, 0, 2)),
        ("GRUCell", (10, 20), [var(2, 12)], Misfit("input_size", 10, 12, 0, 1)),
        ("GRU", (10, 20), [var(5, 2, 10), var(1, 2, 30)], Misfit("hidden_size", 20, 30, 1, 2)),
        ("Bilinear", (3, 4, 5), [var(2, 3), var(2, 6)], Misfit("in2_features", 4, 6, 1, 1)),
        ("MultiheadAttention", (16, 4), [var(5, 2, 32)] * 3, Misfit("embed_dim", 16, 32, 0, 2)),
        ("MultiheadAttention", (16, 4), [var(5, 2, 16), *[var(5, 2, 8)] * 2], Misfit("kdim", 16, 8, 1, 2)),
        ("Conv2d", (3, 8, 5), [var(2, 3, 4, 4)], None),
        ("Conv2d", (3, 8, 3), [var(3, 28, 28)], None),
    ],
)
def test_a_refusal_names_the_argument_at_odds_and_the_value_that_fits(name, built, inputs, expected):
    attrs, applied = called(name, built, *inputs)
    assert applied.outcome.state == "raised"
    assert misfit(name, attrs, applied) == expected


@pytest.mark.parametrize(
    ("name", "built", "options", "expected"),
    [
        (
            "Conv2d",
            (3, 8, 3, 1, 1),
            {},
            {"in_channels": 3, "out_channels": 8, "kernel_size": 3, "padding": 1},
        ),
        ("Conv1d", (3, 8, 5, 2), {}, {"in_channels": 3, "out_channels": 8, "kernel_size": 5, "stride": 2}),
        ("MaxPool2d", (2, 2), {}, {"kernel_size": 2}),
        ("LSTMCell", (3, 4), {"bias": False}, {"input_size": 3, "hidden_size": 4}),
        ("LayerNorm", ((8, 8),), {"eps": 0.1}, {"normalized_shape": (8, 8)}),
        ("MultiheadAttention", (8, 2), {}, {"embed_dim": 8, "num_heads": 2}),
        ("Softmax", (1,), {}, {"dim": 1}),
        ("Upsample", (2,), {}, {"scale_factor": 2}),
    ],
)
def test_settings_are_what_the_user_wrote_less_the_defaults(name, built, options, expected):
    assert layers.settings(name, build_layer(name, built, options)) == expected


def test_a_constructor_that_would_raise_says_why():
    refusal = refusal_to_build("Conv2d", (6, 8, 3), {"groups": 4})
    assert (refusal.flaw, refusal.numbers) == (Flaw.INDIVISIBLE, (6, 4))
    assert refusal_to_build("Conv2d", (8, 8, 3), {"groups": 4}) is None


def test_affine_none_means_no_parameters():
    attrs, applied = called("InstanceNorm2d", (2,), var(1, 5, 4, 4), affine=None)
    assert (attrs["weight"], applied.value.shape) == (1.0, (1, 5, 4, 4))


def test_each_input_says_which_argument_it_was():
    attrs, state = build_layer("LSTM", (3, 4), {}), var(1, 2, 4)
    applied = call_layer("LSTM", attrs, [var(5, 2, 3)], {"hx": (state, state)})
    assert applied.sources == (Source(0), Source("hx", 0), Source("hx", 1))
    assert called("Linear", (3, 4), var(2, 3))[1].sources == (Source(0), None, None)


def test_group_norm_flattened_a_sequence_in_older_releases():
    shapes = [
        called("GroupNorm", (2, 4), var(3, 4, 5), release=each)[1].value.shape for each in ("1.3.8.5", None)
    ]
    assert shapes == [(3, 20), (3, 4, 5)]


@pytest.mark.parametrize(
    "large",
    [
        op("lstm", [HUGE, 2, 3], input_size=3, hidden_size=4, num_layers=HUGE, bidirectional=True),
        op("gru", [64, 100, 300], input_size=300, hidden_size=512, batch_first=True),
        op("multi_head_attention", *[[4096, 8, 512]] * 3, embed_dim=512, num_heads=8),
        op("interpolate", [1, 3, 8, 8], size=[HUGE, HUGE], mode="bicubic"),
        op("pad", [3, 3], padding=[HUGE, HUGE]),
        op("adaptive_avg_pool2d", [1, 1, HUGE, HUGE], output_size=7),
    ],
    ids=lambda large: large.name,
)
def test_a_large_layer_takes_its_values_from_a_smaller_case(large):
    outcome = compute(large)
    assert outcome.computed
    assert outcome.shrunk
    assert outcome.outputs == infer(large).outputs


JUNK = st.sampled_from(
    [
        0,
        -1,
        HUGE,
        2**70,
        1e308,
        float("nan"),
        None,
        "same",
        (),
        [[]],
        (1, "a"),
        {},
        object(),
        var(),
        var(-3, HUGE),
    ]
)


@given(st.sampled_from(list(programs(0))), st.data())
@settings(max_examples=400, deadline=None, derandomize=True)
def test_any_value_anywhere_ends_in_none_or_in_an_op_that_json_holds(program, data):
    name, built, (args, kwargs) = layer_calls.operands(tuple(program))

    def damaged(values):
        keys = list(values) if isinstance(values, dict) else range(len(values))
        copy = dict(values) if isinstance(values, dict) else list(values)
        if keys and data.draw(st.booleans()):
            copy[data.draw(st.sampled_from(keys))] = data.draw(JUNK)
        return copy

    if built:
        attrs = damaged(build_layer(name, damaged(built[0]), built[1]) or {})
        applied = call_layer(name, attrs, damaged(args), kwargs)
        json.dumps(layers.settings(name, attrs))
        assert not (applied and misfit(name, attrs, applied)) or applied.outcome.refusal
    else:
        applied = call_function(name, damaged(args), damaged(kwargs))
    if applied:
        assert (
            infer(op(applied.op.name, *applied.op.inputs, **json.loads(json.dumps(applied.op.attrs))))
            == applied.outcome
        )
