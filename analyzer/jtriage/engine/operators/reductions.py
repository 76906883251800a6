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


def variance(x: Var, *, dims: Shape) -> Var:
    """Divides by n."""
    deviations, count = _deviations(x, dims)
    return binary("divide", meta.reduce("add", binary("multiply", deviations, deviations), dims), count)


def std(x: Var, *, dims: Shape) -> Var:
    """Divides by n - 1, and never gives less than 0.001."""
    if len(dims) > 1:
        raise RefusedError(Flaw.ARGUMENT, name="dim", value=list(dims[:10]))
    deviations, count = _deviations(x, dims)
    squares = meta.reduce("add", binary("multiply", deviations, deviations), dims)
    return unary("sqrt", binary("maximum", binary("divide", squares, count - 1), 1e-6))


def arg_reduce(op: str, x: Var, *, dim: int, keepdims: bool) -> tuple[Var, Var]:
    """The indices and the values. Of the negative dims Jittor takes only -1."""
    if dim < -1:
        raise RefusedError(Flaw.DIM_RANGE, dim, x.rank)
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


def item(x: Var) -> Var:
    if x.size != 1:
        raise RefusedError(Flaw.NOT_SCALAR, x.size)
    return Var("reshape", x.dtype, (1,), [x])


def _spell_std(call: Call) -> str:
    dims = dict(call.attrs)["dims"]
    return f"jt.std(x0, {dims[0] if len(dims) == 1 else list(dims)})" if dims else "jt.std(x0)"


def _spell_item(call: Call) -> str:
    return f"jt.array([x0.item()], dtype={call.inputs[0].dtype.replace('bfloat16', 'float32')!r})"


_DIMS = Attr("dims", attributes.integers, (), alias="dim")
_KEEPDIMS = Attr("keepdims", attributes.flag, False, alias="keepdim")
_ARG = (Attr("dim", attributes.integer), _KEEPDIMS)
_OVER_DIMS = "jt.{name}(x0, {dims}, keepdims={keepdims})"
_OVER_DIM = "jt.{name}(x0, {dim}, keepdims={keepdims})"

OPERATORS = (
    *(
        Operator(name, partial(reduce, op), "x", _OVER_DIMS, (_DIMS, _KEEPDIMS))
        for name, op in REDUCTIONS.items()
    ),
    Operator("var", variance, "x", "jt.var(x0, dims={dims} or None)", (_DIMS,)),
    Operator("std", std, "x", _spell_std, (_DIMS,)),
    Operator("argmax", partial(arg_reduce, "maximum"), "x", _OVER_DIM, _ARG),
    Operator("argmin", partial(arg_reduce, "minimum"), "x", _OVER_DIM, _ARG),
    Operator("softmax", softmax, "x", "nn.softmax(x0, {dims})", (_DIMS,)),
    Operator("item", item, "x", _spell_item),
)
