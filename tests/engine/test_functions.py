"""`call_function`, held to what the same calls gave in real Jittor 1.3.11.0."""

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from jtriage.catalogue import api
from jtriage.engine.calls.applied import Source
from jtriage.engine.calls.arguments import NumpyArray
from jtriage.engine.calls.functions import call_function, is_loss
from jtriage.engine.calls.losses import call_loss
from jtriage.engine.calls.spellings import FORMS, OPERATOR_FORMS
from jtriage.model.ops import Flaw, Operand
from tests.engine.stand_ins import result_of
from tools.oracle import spellings

#: Jittor raises a TypeError or the like over an argument, before it makes any op.
BAD_ARGUMENTS = {
    *("x.clamp(min=0)", "x.argmax()", "x.argmax(1, keepdim=True)", "x.norm(dim=None)", "x.var((1, 2))"),
    *("x.sum(dim=(1, 2))", "x.sum(dim=[1])", "x.sum(dims=1)", "x.sum(axis=1)", "x.sum(None)"),
    *("x.mean(dim=(1, 2), keepdim=True)", "x.view(2, 12.0)", "m.scatter_(1, k, 1.0)"),
    *("jt.concat([x, x], axis=1)", "jt.concat(x, x)", "jt.concat([v, 1.0])", "x.new_zeros(2, 3)"),
    *('jt.zeros(2, device="cpu")', "jt.random(3)", "jt.randint(5, (2, 3))", "jt.randint(0, 5, 4)"),
}


def var(*shape, dtype="float32"):
    return Operand(dtype, shape)


def test_every_spelling_gives_what_it_gave_in_jittor():
    recorded = spellings.recorded()
    assert list(recorded) == spellings.calls(), "run `python -m tools.oracle.spellings`"
    assert {recorded[call] for call in BAD_ARGUMENTS} == {"raised"}
    assert {call: result_of(call) for call in recorded} == recorded | dict.fromkeys(BAD_ARGUMENTS, "unknown")


@pytest.mark.parametrize(
    ("name", "args", "kwargs", "sources"),
    [
        ("Var.__rsub__", [var(3), 1], {}, [Source(1), Source(0)]),
        ("concat", [[var(3), var(4)]], {}, [Source(0, 0), Source(0, 1)]),
        ("Var.__getitem__", [var(3, 4), (0, var(2, dtype="int32"))], {}, [Source(0), Source(1, 1)]),
        ("Var.gather", [var(3), 0, var(2, dtype="int32")], {}, [Source(0), Source(2)]),
        ("einsum", ["i,j", var(3), var(4)], {}, [Source(1), Source(2)]),
        ("nn.mse_loss", [], {"target": var(3), "output": var(3)}, [Source("output"), Source("target")]),
    ],
)
def test_each_input_says_which_argument_it_was(name, args, kwargs, sources):
    assert list(call_function(f"jittor.{name}", args, kwargs).sources) == sources


@pytest.mark.parametrize(
    ("name", "args", "flaw", "numbers", "clash"),
    [
        ("einsum", ["bij,bkj", var(2, 3, 4), var(2, 4, 5)], Flaw.INNER_SIZE, (4, 5), ((0, 2), (1, 2))),
        ("bmm_transpose", [var(2, 3, 4), var(2, 4, 5)], Flaw.INNER_SIZE, (4, 5), ((0, 2), (1, 2))),
        ("split", [var(2, 9), [4, 4], 1], Flaw.PART_SIZES, (8, 9), ((0, 1),)),
        ("Var.expand", [var(2, 3), 4, 3], Flaw.BROADCAST, (2, 4), ((0, 0),)),
        ("Var.expand_as", [var(2, 3), var(5, 2, 4)], Flaw.BROADCAST, (3, 4), ((0, 1), (1, 2))),
        ("masked_fill", [var(2, 5), var(4, dtype="bool"), 0], Flaw.BROADCAST, (4, 5), ((1, 0), (0, 1))),
        ("scatter", [var(4, 9), 1, var(4, 3), var(2, 3)], Flaw.ASSIGN_SHAPE, (4, 2), ((1, 0), (2, 0))),
        ("nn.nll_loss", [var(4, 9), var(4), var(8)], Flaw.CLASS_WEIGHTS, (8, 9), ((0, 1), (2, 0))),
        (
            "nn.cross_entropy_loss",
            [var(2, 5, 4, 4), var(2, 8, 8)],
            Flaw.BROADCAST,
            (32, 128),
            ((0, 2), (1, 1)),
        ),
        ("nn.cross_entropy_loss", [var(4, 9), var(4, 9)], Flaw.BROADCAST, (4, 36), ((1, 1),)),
    ],
)
def test_a_refusal_names_the_axes_at_fault(name, args, flaw, numbers, clash):
    refusal = call_function(f"jittor.{name}", args, {}).outcome.refusal
    assert (refusal.flaw, refusal.numbers, refusal.clash) == (flaw, numbers, clash)


@pytest.mark.parametrize(
    ("name", "args"),
    [
        ("Var.__getitem__", [var(3), var(3, dtype="bool")]),
        ("where", [var(3, dtype="bool")]),
        ("Var.nonzero", [var(3)]),
        ("unique", [var(3)]),
        ("nn.one_hot", [var(3, dtype="int32")]),
    ],
)
def test_a_size_that_depends_on_values_is_not_invented(name, args):
    applied = call_function(f"jittor.{name}", args, {})
    assert (applied.outcome.state, applied.value) == ("unsupported", None)
    assert "depends on values" in applied.outcome.note.en


def test_only_the_forms_that_assign_are_in_place():
    names = ("add_", "add", "__iadd__", "assign")
    in_place = [call_function(f"jittor.Var.{name}", [var(3), var(3)], {}).in_place for name in names]
    assert in_place == [True, False, False, True]


def test_losses_are_marked():
    ops = [call_function(f"jittor.{name}", [var(3), var(3)], {}).op for name in ("nn.l1_loss", "subtract")]
    assert list(map(is_loss, ops)) == [True, False]


def test_an_older_release_is_called_by_its_own_signatures():
    assert call_function("jittor.zeros", [(2, 3), "bool"], {}, "1.3.5.37").value == var(2, 3, dtype="bool")
    assert call_function("jittor.Var.sum", [var(2, 3), 1], {"keepdim": True}, "1.3.4.0") is None


def test_a_name_is_known_only_where_and_when_jittor_has_it():
    assert call_function("jittor.triu", [var(3, 3)], {}, "1.3.11.0")
    assert call_function("jittor.triu", [var(3, 3)], {}, "1.2.3.0") is None
    assert call_function("jittor.nn.concat", [[var(3)]], {}) is None
    assert call_function("jittor.transform.normalize", [var(3, 3)], {}) is None


NAMES = [
    *(f"jittor.Var.{name}" for name in OPERATOR_FORMS),
    *(
        path
        for name in FORMS
        for owner in ("", ".Var", ".nn", ".init")
        if api.has(path := f"jittor{owner}.{name}")
    ),
]
VALUES = st.recursive(
    st.sampled_from(
        [
            *(var(2, 3), var(3, dtype="int32"), var(0), var(10**18, 2), NumpyArray("complex64", (2,))),
            *(0, 1, -1, 10**18, 10**400, 0.5, float("nan"), float("inf"), True, None, ..., "", "int32", "ij"),
            *(slice(1, None), slice(0.5), range(10**30), object(), {}),
        ]
    ),
    lambda inner: st.lists(inner, max_size=3) | st.tuples(inner, inner),
    max_leaves=3,
)


@given(st.sampled_from(NAMES), st.lists(VALUES, max_size=3), st.booleans())
@example("jittor.array", [-1, [0]], False)
@example("jittor.Var.clamp", [None], False)
@settings(max_examples=500, deadline=None, derandomize=True)
def test_any_arguments_end_in_an_outcome_or_in_none(name, args, on_a_var):
    applied = call_function(name, [var(2, 3)] * on_a_var + args, {})
    assert applied is None or len(applied.sources) == len(applied.op.inputs)


def test_a_loss_layer_hands_its_attributes_on():
    scores, weight = var(4, 9), var(9)
    divergence = call_loss("KLDivLoss", {"reduction": "none", "log_target": False}, [scores, scores], {})
    assert divergence.value == scores
    attrs = {"weight": None, "pos_weight": weight, "size_average": True, "is_train": True}
    logits = call_loss("BCEWithLogitsLoss", attrs, [scores], {"target": scores})
    assert (logits.op.attrs, logits.sources) == (
        {"has_pos_weight": True},
        (Source(0), Source("target"), None),
    )
