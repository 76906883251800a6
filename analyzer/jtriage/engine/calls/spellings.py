"""Every tensor function and method of Jittor that the engine knows, by its last name.

The catalogue says under which paths a name exists, and what its parameters are called.
"""

from math import prod

from jtriage.engine import dtypes, subscripts
from jtriage.engine.calls.arguments import (
    EXTRA,
    Argument,
    NumpyArray,
    UnreadableError,
    array_of,
    is_sequence,
    operand,
)
from jtriage.engine.calls.forms import (
    Form,
    Request,
    demanding,
    named,
    of_list,
    plain,
    reflected,
    spread,
    var,
    with_sizes,
)
from jtriage.engine.operators import (
    creation,
    elementwise,
    formulas,
    layout,
    losses,
    products,
    reductions,
    selection,
    tiling,
)
from jtriage.engine.subscripts import Indexer, Listed, Span, Subscript
from jtriage.model.ops import ARITHMETIC, COMPARISONS, Operand

_LONGEST_LIST = 64
_CASTS = {**{name: name for name in dtypes.BITS}, **dtypes.ALIASES, "long": "int32", "float_auto": "float32"}


def _transpose(arguments: list[Argument]) -> Request:
    """Two separate numbers are swapped, even by `permute`."""
    x, *dims = arguments
    return (
        _swapped(x, dims[0].value, dims[1].value)
        if len(dims) == 2
        else with_sizes("transpose", "axes")(arguments)
    )


def _swapped(x: Argument, first: int, second: int) -> Request:
    axes = list(range(len(var(x).shape)))
    if type(first) is not int or type(second) is not int:
        raise UnreadableError
    if not all(-len(axes) <= dim < len(axes) for dim in (first, second)):
        return Request("swap_axes", [x], {"first": first, "second": second})
    axes[first], axes[second] = axes[second], axes[first]
    return Request("transpose", [x], {"axes": axes})


def _broadcast(arguments: list[Argument]) -> Request:
    return plain("expand_as" if isinstance(arguments[1].value, Operand) else "broadcast")(arguments)


def _power(arguments: list[Argument]) -> Request:
    x, y = arguments
    return plain("sqr" if isinstance(x.value, Operand) and y.value == 2 else "pow")(arguments)


def _clamp(arguments: list[Argument]) -> Request:
    x, bounds = arguments[0], [each for each in arguments[1:] if each.value is not None]
    if len(bounds) == 1 and isinstance(bounds[0].value, Operand):
        return Request("maximum" if bounds[0].name == "min_v" else "minimum", [x, *bounds], {})
    return plain("clamp")(arguments)


def _where(arguments: list[Argument]) -> Request:
    return plain("ternary")(arguments) if len(arguments) == 3 else Request("nonzero", arguments[:1], {})


def _argmax(arguments: list[Argument]) -> Request:
    x, dim, *rest = arguments
    if dim.value is None:
        given = var(x)
        flat = x._replace(value=given._replace(shape=(prod(given.shape),)), source=None)
        return plain("argmax", dim=0)([flat, *rest])
    return plain("argmax")(arguments)


def _arg_reduce(arguments: list[Argument]) -> Request:
    op = arguments[1].value
    if op not in ("max", "maximum", "min", "minimum"):
        raise UnreadableError
    return plain(f"arg{op[:3]}")(arguments)


def _softmax(arguments: list[Argument]) -> Request:
    return plain("log_softmax" if named(arguments).get("log") is True else "softmax")(arguments)


def _to(arguments: list[Argument]) -> Request:
    """A dtype, or a device. Jittor ignores a dtype given as a string, which here cannot be told from one."""
    x, *rest = arguments
    if rest and not isinstance(rest[0].value, str):
        raise UnreadableError
    if rest and rest[0].value in _CASTS:
        return Request("cast", [x], {"dtype": rest[0].value})
    return Request("clone", [x], {})


def _array(arguments: list[Argument]) -> Request:
    data, dtype = arguments[0], named(arguments[1:]).get("dtype")
    if isinstance(data.value, Operand):
        return Request("cast" if dtype else "clone", [data], {"dtype": dtype} if dtype else {})
    own, shape = array_of(data.value)
    if isinstance(dtype, str) and dtype in dtypes.BITS:
        return Request("cast", [data._replace(value=Operand(dtype, shape or (1,)))], {"dtype": dtype})
    if dtype is not None:
        return Request("cast", [data], {"dtype": dtype})
    return Request("array", [data._replace(value=Operand(own, shape or (1,)))], {})


def _filled(op: str, **fixed: object) -> Form:
    """Sizes one by one or in a list, and perhaps a dtype after them. Older releases take one `shape`."""

    def form(arguments: list[Argument]) -> Request:
        if "shape" in named(arguments):
            return plain(op, {}, **fixed)(arguments)
        sizes = [each for each in arguments if each.name == EXTRA]
        attrs = {"dtype": dtype} if (dtype := named(arguments).get("dtype")) else {}
        if op != "random" and sizes and isinstance(sizes[-1].value, str):
            attrs = {"dtype": sizes.pop().value}
        if not sizes:
            raise UnreadableError
        shape = sizes[0].value if is_sequence(sizes[0].value) else [each.value for each in sizes]
        return Request(op, [], {"shape": shape, **attrs, **fixed})

    return form


def _new(op: str) -> Form:
    """With the receiver's dtype."""
    return lambda arguments: plain(op, {"size": "shape"}, dtype=var(arguments[0]).dtype)(arguments[1:])


def _normal(arguments: list[Argument]) -> Request:
    if "size" in named(arguments):
        return plain("random", {"size": "shape"}, type="normal")(arguments)
    return Request("rand_like", [each for each in arguments if isinstance(each.value, Operand)][-1:], {})


def _concat(arguments: list[Argument]) -> Request:
    """Jittor reads each part's shape and dtype before it makes a Var of it."""
    request = of_list("concat")(arguments)
    if not all(isinstance(part.value, Operand | NumpyArray) for part in request.inputs):
        raise UnreadableError
    return request._replace(inputs=[part._replace(value=array_of(part.value)) for part in request.inputs])


def _picking(op: str) -> Form:
    """`dim` stands between the inputs."""
    return lambda arguments: plain(op)([arguments[0], *arguments[2:], arguments[1]])


def _reindexing(op: str) -> Form:
    def form(arguments: list[Argument]) -> Request:
        extras = [item for each in arguments if each.name == "extras" for item in each.items()]
        request = plain(op)(arguments)
        return request._replace(inputs=[*request.inputs, *extras])

    return form


def _is_var(value: object) -> bool:
    return isinstance(value, Operand)


def _is_single(value: object) -> bool:
    return not is_sequence(value)


def _einsum(arguments: list[Argument]) -> Request:
    return Request("einsum", arguments[1:], {"equation": arguments[0].value})


def _split(arguments: list[Argument]) -> Request:
    listed = is_sequence(named(arguments).get("split_size"))
    return plain("split", {"split_size": "sizes"} if listed else {})(arguments)


def _subscript(item: Argument, indexers: list[Argument]) -> Subscript:
    """Adds to `indexers` whatever must be an input of the op."""
    value = item.value
    if value is None or type(value) is int:
        return value
    if value is Ellipsis:
        return "..."
    if isinstance(value, slice):
        bounds = (value.start, value.stop, value.step)
        if any(bound is not None and type(bound) is not int for bound in bounds):
            raise UnreadableError
        return Span(*bounds)
    if is_sequence(value) and 0 < len(value) <= _LONGEST_LIST and all(type(each) is int for each in value):
        return Listed(tuple(value))
    if not isinstance(value, Operand | NumpyArray | list):
        raise UnreadableError
    if not isinstance(value, Operand) and operand(value).dtype == "bool":
        raise UnreadableError  # Jittor takes only a Var for a mask
    indexers.append(item)
    return Indexer(len(indexers))


def _getitem(arguments: list[Argument]) -> Request:
    x, index = arguments[:2]
    indexers: list[Argument] = []
    items = index.items() if type(index.value) is tuple else [index]
    written = subscripts.unparse(tuple(_subscript(item, indexers) for item in items))
    return Request("getitem", [x, *indexers], {"index": written or "..."})


def _setitem(arguments: list[Argument]) -> Request:
    x, index, value = arguments[:3]
    if index.value == Operand("bool", var(x).shape) and operand(value.value).shape == (1,):
        return Request("masked_fill", [x, index, value], {})
    read = _getitem(arguments)
    return Request("setitem", [*read.inputs, value], read.attrs)


def _averaged(op: str) -> Form:
    """These losses take `size_average` where the others take `reduction`."""

    def form(arguments: list[Argument]) -> Request:
        given = named(arguments)
        if type(averaged := given.get("size_average", True)) not in (bool, int):
            raise UnreadableError
        attrs: dict[str, object] = {} if averaged else {"reduction": "sum"}
        if "pos_weight" in given:
            attrs["has_pos_weight"] = True
        return plain(op)(arguments)._replace(attrs=attrs)

    return form


_FAMILIES = (elementwise, formulas, creation, reductions, layout, tiling, selection, products, losses)
_ALIASES = {
    "sub": "subtract",
    "mul": "multiply",
    "div": "divide",
    "ne": "not_equal",
    "product": "prod",
    **{f"arc{name}": f"a{name}" for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh", "tan2")},
    "reduce_add": "sum",
    "reduce_maximum": "max",
    "reduce_minimum": "min",
    "reduce_multiply": "prod",
    "broadcast_var": "expand_as",
    "randn_like": "rand_like",
    "bernoulli": "clone",
    "matmul_transpose": "linear",
    **dict.fromkeys(("detach", "copy", "contiguous", "cpu", "cuda", "identity", "Parameter"), "clone"),
    **dict.fromkeys(("stop_grad", "start_grad", "stop_fuse", "detach_inplace", "safe_clip"), "clone"),
    # These give the Var other values and nothing else.
    **dict.fromkeys(("fill_", "zero_", "one_", "constant_", "random_", "uniform_", "normal_"), "clone"),
    **dict.fromkeys(("gauss_", "trunc_normal_", "xavier_uniform_", "xavier_gauss_"), "clone"),
    **dict.fromkeys(
        ("eye_", "invariant_uniform_", "kaiming_uniform_", "kaiming_normal_", "relu_invariant_gauss_"),
        "clone",
    ),
}

FORMS: dict[str, Form] = {
    **{each.name: plain(each.name) for family in _FAMILIES for each in family.OPERATORS},
    **{name: plain(op) for name, op in _ALIASES.items()},
    **{name: plain("cast", dtype=dtype) for name, dtype in _CASTS.items()},
    **dict.fromkeys(("cast", "astype"), plain("cast", {"op": "dtype"})),
    "type_as": lambda arguments: Request("cast", arguments[:1], {"dtype": var(arguments[1]).dtype}),
    "to": _to,
    **dict.fromkeys(("assign", "update"), lambda arguments: Request("clone", arguments[1:], {})),
    "array": _array,
    **{name: _filled(name) for name in ("ones", "zeros", "empty")},
    "rand": _filled("random"),
    "randn": _filled("random", type="normal"),
    "normal": _normal,
    "random": demanding(plain("random"), shape=is_sequence),
    "randint": demanding(plain("randint"), high=_is_single, shape=is_sequence),
    **dict.fromkeys(("uniform", "invariant_uniform", "xavier_uniform"), plain("random")),
    **dict.fromkeys(("gauss", "relu_invariant_gauss", "xavier_gauss"), plain("random", type="normal")),
    "constant": plain("full", {"value": "val"}),
    "zero": plain("zeros"),
    "one": plain("ones"),
    "randint_like": lambda arguments: Request("randint", [], var(arguments[0])._asdict()),
    **{f"new_{name}": _new(name) for name in ("ones", "zeros", "empty", "full")},
    "pow": _power,
    "clamp": _clamp,
    "where": _where,
    **dict.fromkeys(("nonzero", "unique"), lambda arguments: Request("nonzero", arguments[:1], {})),
    "argmax": _argmax,
    "arg_reduce": _arg_reduce,
    "softmax": _softmax,
    "norm": demanding(plain("norm"), dim=lambda dim: dim is not None),
    "var": demanding(plain("var"), dim=_is_single),
    **dict.fromkeys(("view", "reshape"), with_sizes("reshape")),
    **dict.fromkeys(("transpose", "permute"), _transpose),
    "t": lambda arguments: _swapped(arguments[0], -2, -1),
    "broadcast": _broadcast,
    "expand": with_sizes("expand"),
    "repeat": with_sizes("repeat", "counts"),
    **dict.fromkeys(("concat", "cat"), _concat),
    "stack": of_list("stack"),
    "meshgrid": lambda arguments: Request("meshgrid", spread(arguments), {}),
    "split": _split,
    "einsum": _einsum,
    **{name: _reindexing(name) for name in ("reindex", "reindex_reduce")},
    "getitem": _getitem,
    "setitem": _setitem,
    **{name: _picking(name) for name in ("gather", "index_select")},
    "scatter": demanding(_picking("scatter"), src=_is_var),
    **{name: _averaged(name) for name in ("bce_loss", "binary_cross_entropy_with_logits")},
}

_ARITHMETIC = ARITHMETIC | {"matmul": "matmul"}
_OTHERS = COMPARISONS | {"getitem": "getitem"}
#: Python's operators on a Var, each with its number of operands.
OPERATOR_FORMS: dict[str, tuple[int, Form]] = {
    **{f"__{name}__": (2, FORMS[op]) for name, op in (_ARITHMETIC | _OTHERS).items()},
    **{f"__i{name}__": (2, FORMS[op]) for name, op in _ARITHMETIC.items()},
    **{f"__r{name}__": (2, reflected(FORMS[op])) for name, op in _ARITHMETIC.items()},
    **{f"__{name}__": (1, FORMS["item"]) for name in ("int", "float", "bool", "index")},
    "__neg__": (1, FORMS["negative"]),
    "__abs__": (1, FORMS["abs"]),
    "__iter__": (1, plain("unbind")),
    "__setitem__": (3, _setitem),
}
