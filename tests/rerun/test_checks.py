"""Reruns of ops that Jittor refused."""

import pytest

from tests.rerun.logs import binary, check, conv_layer, judged, linear, matmul, raised, verdict

RESHAPE = " x_items(24) == y_items(25) reshape shape is invalid for input of size"
WRONG_DIMS = ": dim>=0 && dim<xdim  Wrong dims number: [2,]"
SLICE = ": start==stop || (start>=0 && stop>=-1 && start<size && stop<=size)  slice overflow: {}"
CONCAT = "RuntimeError: Sizes of vars must match except in dimension 0. Expected size 3 but got size {} for dimension number 1 in the list."
POOL = "RuntimeError: size of var should be larger than kernel_size"


@pytest.mark.parametrize(
    ("log", "name", "shapes"),
    [
        (binary([3, 4], [5, 4], "__rsub__"), "subtract", [(3, 4), (5, 4)]),
        (binary([10**18, 4], [5, 4]), "add", [(10**18, 4), (5, 4)]),
        (linear([4, 256], [10, 128]), "linear", [(4, 256), (10, 128)]),
        (matmul([2, 3, 4], [5, 4, 3]), "matmul", [(2, 3, 4), (5, 4, 3)]),
        (check("ops.cublas_batched_matmul", " m(16) == m_(7) "), "matmul", [(1, 1, 16), (1, 7, 1)]),
        (check("broadcast", " xshape(3) == yshape(4) Shape not match [3,] [2,4,5,] 5"), "broadcast", [(3,)]),
        (check("broadcast", " xshape(3) == yshape(4) Shape not match [8,3,3,3,] [2,8,4,26,26,3,3,] 25"), "conv2d", [(2, 4, 28, 28), (8, 3, 3, 3)]),
        (conv_layer("nn.Conv2d(3, 8, 3)(jt.ones((2,1,28,28)))"), "conv2d", [(2, 1, 28, 28), (8, 3, 3, 3)]),
        (raised(POOL, code="nn.MaxPool2d(4)(jt.rand(1,8,2,2))"), "max_pool2d", [(1, 8, 2, 2)]),
        (check("ops.reshape", RESHAPE), "reshape", [(24,)]),
        (check("ops.reshape", RESHAPE, code="jt.ones((2,3,4)).view(5, 5)"), "reshape", [(2, 3, 4)]),
        (check("ops.reshape", RESHAPE, code="jt.ones((7,7)).view(5, 5)"), "reshape", [(24,)]),
        (check("ops.reshape", ": y_items != 0 && x_items % y_items == 0  reshape shape is invalid for input of size  24", code="x = x.view(-1, 5)"), "reshape", [(24,)]),
        (check("ops.transpose", " axes.size()(3) == xdim(4) "), "transpose", [(1, 1, 1, 1)]),
        (check("sum", WRONG_DIMS, code="jt.ones((3,4)).sum(dim=2)"), "sum", [(3, 4)]),
        (check("item", ": var->num==1  Item var size should be 1, but got 4"), "item", [(4,)]),
        (check("getitem", ": v>=0 && v<in_shape_i  slice overflow,  -3 not in [0,6)"), "getitem", [(6,)]),
        (check("getitem", SLICE.format("5 3 1"), code="y = x[5:9]"), "getitem", [(3,)]),
        (check("getitem", SLICE.format("-6 3 1"), code="y = x[-9:]"), "getitem", [(3,)]),
        (check("getitem", ": s.is_ellipsis()  Too many slices [0,1,2,] shape: [3,4,]"), "getitem", [(3, 4)]),
        (check("getitem", ": s.is_ellipsis()  Too many slices [::,::,0,] shape: [3,4,]"), "getitem", [(3, 4)]),
        (check("setitem", ": data_shape[i]==out_shape[j]  Data shape not match [2,4,] [2,3,]"), "setitem", [(2, 3), (2, 4)]),
        (raised(CONCAT.format(4)), "concat", [(1, 3), (1, 4)]),
        (raised("IndexError: Dimension out of range (expected to be in range of [-2, 1], but got 4)", inner=[("__init__.py", "flatten", "raise")]), "flatten", [(1, 1)]),
        (raised("ValueError: Target size ([8,]) must be the same as output size ([8,1,])"), "binary_cross_entropy_with_logits", [(8, 1), (8,)]),
        (check("where", ": shape==shape2  Shape not match [4,] [4,] [3,]"), "ternary", [(3,), (4,), (4,)]),
        (check("reindex", ": need_sync->num >= 0  Var(1,float32,,0)[1,8,3,-2,-2,-2,5,5,5,] 's shape is error", inner=[("nn.py", "conv3d", "xx = x.reindex([N,out_channels,C], [")]), "conv3d", [(1, 3, 2, 2, 2), (8, 3, 5, 5, 5)]),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)  # fmt: skip
def test_a_refused_op_is_rebuilt_and_refused_again(log, name, shapes):
    for lang in ("en", "zh"):
        rerun = judged(log, "fails", lang=lang).rerun
        assert rerun.verdict == "reproduced"
        assert (rerun.op.name, [operand.shape for operand in rerun.op.inputs]) == (name, shapes)
        assert rerun.detail.isascii() == (lang == "en")


@pytest.mark.parametrize(
    "log",
    [
        binary([3, 4], [3, 4]),
        binary([10**18, 4], [1, 4]),
        linear([4, 128], [10, 128]),
        matmul([2, 7, 7], [2, 7, 7]),
        check("getitem", ": v>=0 && v<in_shape_i  slice overflow,  2 not in [0,6)"),
        raised(CONCAT.format(3)),
    ],
    ids=range(6),
)
def test_operands_that_fit_contradict_the_diagnosis(log):
    judgement = judged(log, "fails")
    assert (judgement.rerun.verdict, judgement.remedies) == ("contradicted", ())


def test_a_refusal_contradicts_a_diagnosis_that_calls_the_op_sound():
    assert verdict(binary([3, 4], [5, 4]), "runs") == "contradicted"


@pytest.mark.parametrize(
    ("log", "lack"),
    [
        (check("sum", WRONG_DIMS, code="y = x.sum(dim=2)"), "how many axes"),
        (check("sum", WRONG_DIMS, code="jt.ones((3,4,5)).sum(dim=2)"), "does not show what made the op fail"),
        (check("getitem", SLICE.format("5 3 1"), code="y = x[a:b]"), "size of the axis"),
        (conv_layer("y = self.conv(x)"), "prints no numbers"),
        (conv_layer("nn.Conv2d(3, 8, 3, groups=g)(jt.ones((2,1,28,28)))"), "prints no numbers"),
        (raised(POOL), "prints no numbers"),
        (binary([3, 4], [3, 45])[:-4], "cut short"),
        (check("item", ": var->num==1  Item var size should be 1, but got 1"), "does not show what"),
        (matmul([4, 4], [4, 4], release="1.2.3.50"), "in place of the second's"),
    ],
    ids=lambda value: value if len(value) < 40 else "",
)
def test_a_guess_neither_reproduces_nor_contradicts(log, lack):
    rerun = judged(log, "fails").rerun
    assert rerun.verdict == "not-run"
    assert lack in rerun.detail


def test_a_failure_without_an_op_has_no_rerun():
    assert judged(raised("ImportError: no module named six"), "runs").rerun is None


def test_what_the_log_does_not_give_is_listed():
    assert judged(binary([3, 4], [5, 4]), "fails").rerun.assumed == ()
    assert judged(check("ops.reshape", RESHAPE), "fails").rerun.assumed == ("shape", "dtype", "target shape")


def test_the_clashing_axes_are_named():
    assert judged(binary([2, 3, 8, 8], [3]), "fails").rerun.clash == ((0, 3), (1, 0))


@pytest.mark.parametrize(
    ("log", "change", "output"),
    [
        (binary([16, 10], [16]), ".unsqueeze(-1)", "[16,10]"),
        (binary([2, 3, 8, 8], [3]), ".reshape(3, 1, 1)", "[2,3,8,8]"),
        (binary([3, 4], [4, 3]), ".transpose(-1, -2)", "[3,4]"),
        (binary([2, 8, 9, 3], [3, 1, 1]), ".permute(0, 3, 1, 2)", "[2,3,8,9]"),
        (matmul([2, 7, 16], [2, 7, 16]), "second operand", "[2,7,7]"),
        (linear([4, 256], [10, 128]), "in_features=256", "[4,10]"),
        (linear([4, 16, 4, 4], [10, 256]), ".flatten(1)", "[4,10]"),
        (conv_layer("nn.Conv2d(3, 8, 3)(jt.ones((2,28,28,3)))"), ".permute(0, 3, 1, 2)", "[2,8,26,26]"),
        (conv_layer("nn.Conv2d(3, 8, 3, stride=2)(jt.ones((2,1,28,28)))"), "in_channels=1", "[2,8,13,13]"),
        (conv_layer("nn.Conv1d(3, 8, 3)(jt.ones((2,10,3)))"), ".transpose(-1, -2)", "[2,8,8]"),
        (
            check("broadcast", " xshape(3) == yshape(4) Shape not match [8,3,3,3,] [2,8,4,6,6,3,3,] 25"),
            "weight the shape `[8,4,3,3]`",
            "[2,8,6,6]",
        ),
        (check("sum", WRONG_DIMS, code="jt.ones((3,4)).sum(dim=2)"), "dim=-1", "[3]"),
        (raised(CONCAT.format(4), code="jt.concat([jt.ones((2,3)), jt.ones((2,4))])"), "dim=1", "[2,7]"),
    ],
    ids=lambda value: value if len(value) < 40 else "",
)
def test_the_smallest_change_that_runs_is_offered(log, change, output):
    (remedy,) = judged(log, "fails").remedies
    assert remedy.basis == "untested"
    assert change in remedy.text
    assert (
        f"`{judged(log).rerun.op.name}` runs on jtriage's reference engine and gives `{output}`"
        in remedy.text
    )


@pytest.mark.parametrize(
    "log", [binary([3, 4], [5, 4]), binary([64, 1], [32, 1]), raised(CONCAT.format(4))], ids=range(3)
)
def test_no_outer_product_and_no_change_to_a_stand_in_is_offered(log):
    assert judged(log, "fails").remedies == ()


def test_no_change_is_offered_to_a_var_inside_one_of_jittors_layers():
    message = " xshape(4) == yshape(3) Shape not match, x:float32[4,]  y:float32[4,3,]"
    judgement = judged(
        check("__mul__", message, inner=[("nn.py", "execute", "w = self.weight * s")]), "fails"
    )
    assert (judgement.rerun.verdict, judgement.remedies) == ("reproduced", ())


MISMATCH = " xshape(10) == yshape(16) Shape not match, x:float32[16,10,]  y:float32[16,]"


@pytest.mark.parametrize(
    "where",
    [
        {"inner": [("nn.py", "mse_loss", "return (output-target).sqr().mean()")]},
        {"code": "loss = (out - y).abs()"},
    ],
)
def test_a_loss_is_never_repaired_by_an_unsqueeze(where):
    (remedy,) = judged(check("__sub__", MISMATCH, **where), "fails").remedies
    assert "unsqueeze" not in remedy.text
    assert "cross_entropy_loss" in remedy.text


def test_an_index_after_max_is_removed_and_not_patched():
    (remedy,) = judged(check("__sub__", MISMATCH, code="z = x - y.max(dim=1)[0]"), "fails").remedies
    assert remedy.text.startswith("Remove the `[0]`")
