"""Ops that reduce axes."""

from functools import partial
from math import prod

from jtriage.engine import attributes, meta
from jtriage.engine.attributes import Attr
from jtriage.engine.graph import Shape, Var
from jtriage.engine.meta import binary, unary
from jtriage.engine.operators.operator import Call, Operator
from jtriage.engine.outcome import RefusedError, UnsupportedError
from jtriage.model.language import Text
from jtriage.model.ops import Flaw

REDUCTIONS = {"sum": "add", "mean": "mean", "max": "maximum", "min": "minimum", "prod": "multiply"}


def reduce(op: str, x: Var, *, dims: Shape, keepdims: bool) -> Var:
    if op == "multiply":
        x.confine(-2, 2)
    return meta.reduce(op, x, dims, keepdims)


def _deviations(x: Var, dims: Shape) -> tuple[Var, int]:
    """The distances from the mean, and how many of them share each mean."""
    deviations = binary("subtract", x, meta.reduce("mean", x, dims, keepdims=bool(dims)))
    return deviations, prod(x.shape[dim] for dim in dims) if dims else x.size


def variance(x: Var, *, dims: Shape, unbiased: bool = False, keepdims: bool = False) -> Var:
    """Divides by n, unless told otherwise."""
    deviations, count = _deviations(x, dims)
    squares = meta.reduce("add", binary("multiply", deviations, deviations), dims, keepdims)
    return binary("divide", squares, count - unbiased)


def std(x: Var, *, dims: Shape, keepdims: bool) -> Var:
    """Divides by n - 1, and never gives less than 0.001."""
    if len(dims) > 1:
        raise RefusedError(Flaw.ARGUMENT, name="dim", value=list(dims[:10]))
    deviations, count = _deviations(x, dims)
    squares = meta.reduce("add", binary("multiply", deviations, deviations), dims, keepdims and bool(dims))
    return unary("sqrt", binary("maximum", binary("divide", squares, count - 1), 1e-6))


def arg_reduce(op: str, x: Var, *, dim: int, keepdims: bool) -> tuple[Var, Var]:
    """The indices and the values. Of the negative dims Jittor takes only -1."""
    meta.only_last_negative(dim, x.rank)
    values = meta.cast(meta.reduce(op, x, [dim], keepdims), x.dtype)
    if not x.shape[dim]:
        raise UnsupportedError(
            Text("Jittor's result for an empty axis is undefined", "维度为空时 Jittor 的结果未定义")
        )
    return Var("arg_reduce", "int32", values.shape, [x], op=op, axis=dim), values


def softmax(x: Var, *, dims: Shape) -> Var:
    wide = x if x.dtype == "float64" else meta.cast(x, "float32")
    powers = unary("exp", binary("subtract", wide, meta.reduce("maximum", wide, dims, keepdims=True)))
    return meta.cast(binary("divide", powers, meta.reduce("add", powers, dims, keepdims=True)), x.dtype)


def log_softmax(x: Var, *, dims: Shape) -> Var:
    wide = x if x.dtype == "float64" else meta.cast(x, "float32")
    shifted = binary("subtract", wide, meta.reduce("maximum", wide, dims, keepdims=True))
    return meta.cast(binary("subtract", shifted, logsumexp(shifted, dims=dims, keepdims=True)), x.dtype)


def logsumexp(x: Var, *, dims: Shape, keepdims: bool) -> Var:
    return unary("log", meta.reduce("add", unary("exp", x), dims, keepdims))


def holds(op: str, x: Var, *, dims: Shape) -> Var:
    x.confine(0, 1, whole=True)
    return meta.cast(meta.reduce(op, meta.cast(x, "bool"), dims), "bool")


def norm(x: Var, *, p: float, dims: Shape, keepdims: bool) -> Var:
    """Over the last axis unless told otherwise, where PyTorch takes them all."""
    if p not in (1, 2):
        raise RefusedError(Flaw.ARGUMENT, name="p", value=f"{p:g}")
    total = meta.reduce("add", unary("abs", x) if p == 1 else binary("multiply", x, x), dims, keepdims)
    return total if p == 1 else unary("sqrt", binary("maximum", total, 1e-30))


def normalize(x: Var, *, p: float, dims: Shape) -> Var:
    x.confine(0.125, 4)
    return binary("divide", x, norm(x, p=p, dims=dims, keepdims=True))


def cumsum(x: Var, *, dim: int) -> Var:
    return Var("cumsum", x.dtype, x.shape, [x], axis=meta.only_last_negative(dim, x.rank))


def cumprod(x: Var, *, dim: int) -> Var:
    """Through logarithms, so it fails on negative values."""
    x.confine(0.125, 2)
    return unary("exp", cumsum(unary("log", x), dim=dim))


def item(x: Var) -> Var:
    if x.size != 1:
        raise RefusedError(Flaw.NOT_SCALAR, x.size)
    return Var("reshape", x.dtype, (1,), [x])


def _spell_std(call: Call) -> str:
    dims = dict(call.attrs)["dims"]
    return f"jt.std(x0, {dims[0] if len(dims) == 1 else list(dims)}, {{keepdims}})" if dims else "jt.std(x0)"


def _spell_item(call: Call) -> str:
    return f"jt.array([x0.item()], dtype={call.inputs[0].dtype.replace('bfloat16', 'float32')!r})"


_DIMS = Attr("dims", attributes.integers, (), alias="dim")
_KEEPDIMS = Attr("keepdims", attributes.flag, False, alias="keepdim")
_ARG = (Attr("dim", attributes.integer), _KEEPDIMS)
_SPREAD = (_DIMS, Attr("unbiased", attributes.flag, False), _KEEPDIMS)
_P = Attr("p", attributes.number, 2.0)
_RUNNING = (Attr("dim", attributes.integer, -1),)
_OVER_DIMS = "jt.{name}(x0, {dims}, keepdims={keepdims})"
_OVER_DIM = "jt.{name}(x0, {dim}, keepdims={keepdims})"

OPERATORS = (
    *(
        Operator(name, partial(reduce, op), "x", _OVER_DIMS, (_DIMS, _KEEPDIMS))
        for name, op in REDUCTIONS.items()
    ),
    Operator("var", variance, "x", "jt.var(x0, None, {dims} or None, {unbiased}, {keepdims})", _SPREAD),
    Operator("std", std, "x", _spell_std, (_DIMS, _KEEPDIMS)),
    Operator("argmax", partial(arg_reduce, "maximum"), "x", _OVER_DIM, _ARG),
    Operator("argmin", partial(arg_reduce, "minimum"), "x", _OVER_DIM, _ARG),
    Operator("softmax", softmax, "x", "nn.softmax(x0, {dims})", (_DIMS,)),
    Operator("log_softmax", log_softmax, "x", "nn.log_softmax(x0, {dims})", (_DIMS,)),
    Operator("all", partial(holds, "minimum"), "x", "x0.all({dims})", (_DIMS,)),
    Operator("any", partial(holds, "maximum"), "x", "x0.any({dims})", (_DIMS,)),
    Operator("logsumexp", logsumexp, "x", "x0.logsumexp({dims}, {keepdims})", (_DIMS, _KEEPDIMS)),
    Operator(
        "norm", norm, "x", "x0.norm({p}, {dims}, {keepdims})", (_P, _DIMS._replace(default=(-1,)), _KEEPDIMS)
    ),
    Operator("normalize", normalize, "x", "x0.normalize({p}, {dims})", (_P, _DIMS._replace(default=(1,)))),
    Operator("cumsum", cumsum, "x", "x0.cumsum({dim})", _RUNNING),
    Operator("cumprod", cumprod, "x", "x0.cumprod({dim})", _RUNNING),
    Operator("item", item, "x", _spell_item),
)
