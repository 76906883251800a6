"""The shapes and dtypes of NumPy's arrays, as far as loading and batching data needs them."""

from collections.abc import Callable, Sequence
from itertools import zip_longest
from math import ceil, prod

from jtriage.engine.dtypes import BITS, is_float
from jtriage.replay.run import Call, Run
from jtriage.replay.values import SOME_FLOAT, SOME_INT, UNKNOWN, External, Series, Tensor, Unknown, Value

Sizes = tuple[int, ...]

_NAMES = {
    "float": "float64",
    "double": "float64",
    "int": "int64",
    "long": "int64",
    "l": "int64",
    "bool_": "bool",
}


class MismatchError(Exception):
    """NumPy would raise over these shapes."""


def array(dtype: str, shape: Sequence[Value]) -> Value:
    """An array, or a number where it has no axis."""
    if not all(isinstance(size, int) for size in shape):
        return UNKNOWN
    return Tensor(dtype, tuple(map(int, shape)), False) if shape else scalar(dtype)


def scalar(dtype: str) -> Unknown:
    return SOME_FLOAT if is_float(dtype) else SOME_INT


def dtype_named(dtype: Value) -> str:
    name = dtype.name.rpartition(".")[2] if isinstance(dtype, External) else dtype
    name = _NAMES.get(name, name)
    if name not in BITS:
        raise ValueError(name)
    return str(name)


def as_array(run: Run, value: Value, depth: int = 6) -> Tensor | None:
    """What `np.array` makes of a value. The first and the last of a long list speak for all."""
    if isinstance(value, Tensor):
        return value
    if isinstance(value, Unknown):
        return Tensor(value.dtype, (), False) if value.dtype else None
    if isinstance(value, bool | int | float):
        return Tensor(
            "bool" if isinstance(value, bool) else "int64" if isinstance(value, int) else "float64", (), False
        )
    if isinstance(value, Series) and value.length:
        count, items = value.length, [value.item(0)]
    elif isinstance(value, list | tuple | range) and id(value) not in run.open_ended:
        count, items = len(value), [*value[:2], *value[2:][-1:]]
    else:
        return None
    parts = [as_array(run, item, depth - 1) if depth else None for item in items]
    known = [part for part in parts if part is not None]
    if len(known) < len(parts) or len({part.shape for part in known}) > 1:
        return None
    return Tensor(_widest(known), (int(count), *(known[0].shape if known else ())), False)


def _widest(arrays: Sequence[Tensor]) -> str:
    return max(
        (each.dtype for each in arrays),
        key=lambda d: (is_float(d), d != "bool", BITS.get(d, 0)),
        default="float64",
    )


def broadcast(*shapes: Sizes) -> Sizes:
    sizes = []
    for column in zip_longest(*map(reversed, shapes), fillvalue=1):
        distinct = set(column) - {1}
        if len(distinct) > 1:
            raise MismatchError
        sizes.append(distinct.pop() if distinct else 1)
    return tuple(reversed(sizes))


def operated(run: Run, operator: str, left: Value, right: Value) -> Value:
    if operator == "getitem":
        return indexed(run, left, right)
    a, b = as_array(run, left), as_array(run, right)
    if a is None or b is None:
        return UNKNOWN
    if operator in ("matmul", "dot"):
        return _product(a, b)
    dtype = _widest([each for each in (a, b) if each.shape] or [a, b])
    if operator in ("lt", "le", "gt", "ge", "eq", "ne"):
        dtype = "bool"
    elif not is_float(dtype) and (operator == "truediv" or is_float(_widest([a, b]))):
        dtype = "float64"
    return array(dtype, broadcast(a.shape, b.shape))


def _product(a: Tensor, b: Tensor) -> Value:
    if a.shape[-1] != b.shape[-min(2, len(b.shape))]:
        raise MismatchError
    columns = b.shape[-1:] if len(b.shape) > 1 else ()
    return array(_widest([a, b]), (*broadcast(a.shape[:-2], b.shape[:-2]), *a.shape[-2:-1], *columns))


def indexed(run: Run, source: Tensor, index: Value) -> Value:
    parts = list(index) if type(index) is tuple else [index]
    taken = sum(part is not None and part is not ... for part in parts)
    if taken > len(source.shape):
        raise MismatchError
    at = next((position for position, part in enumerate(parts) if part is ...), len(parts))
    parts[at : at + 1] = [slice(None)] * (len(source.shape) - taken)
    sizes = iter(source.shape)
    shape: list[int] = []
    picks: list[tuple[int, Sizes]] = []  # of the indices that are no slices: where each stood, and its shape
    for part in parts:
        size = 1 if part is None else next(sizes)
        if part is None or isinstance(part, slice):
            shape.append(len(range(size)[part or slice(None)]))
            continue
        pick = as_array(run, part)
        if pick is None or pick.dtype == "bool":
            return UNKNOWN
        picks.append((len(shape), pick.shape))
    places = {place for place, _ in picks}
    at = places.pop() if len(places) == 1 else 0
    shape[at:at] = broadcast(*(picked for _, picked in picks))
    return array(source.dtype, shape)


def _sizes(value: Value) -> list[Value]:
    return list(value) if isinstance(value, list | tuple) else [] if value is None else [value]


def _spread(call: Call, keyword: str) -> list[Value]:
    """Sizes or axes that follow the array, in one tuple or one by one."""
    return call.args[1:] if len(call.args) > 2 else _sizes(call.get(1, keyword))


def _axis(axis: int, rank: int) -> int:
    if not -rank <= axis < rank:
        raise MismatchError
    return axis % rank


def _reshape(a: Tensor, call: Call) -> Value:
    sizes = [int(size) for size in _spread(call, "newshape")]
    known = prod(size for size in sizes if size != -1)
    shape = [prod(a.shape) // known if size == -1 else size for size in sizes]
    if prod(shape) != prod(a.shape):
        raise MismatchError
    return array(a.dtype, shape)


def _transpose(a: Tensor, call: Call) -> Value:
    rank = len(a.shape)
    axes = [_axis(axis, rank) for axis in _spread(call, "axes")] or list(reversed(range(rank)))
    if sorted(axes) != list(range(rank)):
        raise MismatchError
    return array(a.dtype, [a.shape[axis] for axis in axes])


def _swapaxes(a: Tensor, call: Call) -> Value:
    shape, (_, i, j) = list(a.shape), call.args
    shape[i], shape[j] = shape[j], shape[i]
    return array(a.dtype, shape)


def _moveaxis(a: Tensor, call: Call) -> Value:
    shape = list(a.shape)
    shape.insert(_axis(call.get(2, "destination"), len(shape)), shape.pop(call.get(1, "source")))
    return array(a.dtype, shape)


def _expand_dims(a: Tensor, call: Call) -> Value:
    axis = _axis(call.get(1, "axis"), len(a.shape) + 1)
    return array(a.dtype, (*a.shape[:axis], 1, *a.shape[axis:]))


def _squeeze(a: Tensor, call: Call) -> Value:
    axes = {_axis(axis, len(a.shape)) for axis in _sizes(call.get(1, "axis"))}
    if any(a.shape[axis] != 1 for axis in axes):
        raise MismatchError
    return array(a.dtype, [size for i, size in enumerate(a.shape) if (i not in axes if axes else size != 1)])


def _repeat(a: Tensor, call: Call) -> Value:
    count, axis = int(call.get(1, "repeats")), call.get(2, "axis")
    shape = [prod(a.shape)] if axis is None else list(a.shape)
    shape[axis or 0] *= count
    return array(a.dtype, shape)


def _tile(a: Tensor, call: Call) -> Value:
    pairs = zip_longest(reversed(a.shape), reversed(_sizes(call.get(1, "reps"))), fillvalue=1)
    return array(a.dtype, [size * count for size, count in pairs][::-1])


def _pad(a: Tensor, call: Call) -> Value:
    widths = _sizes(call.get(1, "pad_width"))
    pairs = [_sizes(pair) for pair in widths] if isinstance(widths[0], list | tuple) else [widths]
    pairs *= len(a.shape) if len(pairs) == 1 else 1
    return array(a.dtype, [size + pair[0] + pair[-1] for size, pair in zip(a.shape, pairs, strict=True)])


def _reduction(dtype: Callable[[str], str]) -> Callable[[Tensor, Call], Value]:
    def reduce(a: Tensor, call: Call) -> Value:
        rank = len(a.shape)
        axes = {_axis(axis, rank) for axis in _sizes(call.get(1, "axis"))} or set(range(rank))
        keeps = call.kwargs.get("keepdims") is True
        return array(
            dtype(a.dtype), [1 if i in axes else n for i, n in enumerate(a.shape) if keeps or i not in axes]
        )

    return reduce


def _floating(dtype: str) -> str:
    return dtype if is_float(dtype) else "float64"


def _cast(a: Tensor, call: Call) -> Value:
    dtype = call.get(1, "dtype")
    return array(a.dtype if dtype is None else dtype_named(dtype), a.shape)


def _like(a: Tensor, call: Call) -> Value:
    return array(dtype_named(call.kwargs.get("dtype", a.dtype)), a.shape)


#: Those that take an array first, as a function or as its method.
_OF_ONE: dict[str, Callable[[Tensor, Call], Value]] = {
    "reshape": _reshape, "transpose": _transpose, "swapaxes": _swapaxes, "moveaxis": _moveaxis,
    "expand_dims": _expand_dims, "squeeze": _squeeze, "repeat": _repeat, "tile": _tile, "pad": _pad,
    "item": lambda a, _: scalar(a.dtype),
    "argsort": lambda a, _: array("int64", a.shape),
    "permutation": lambda a, call: array(a.dtype, a.shape or call.args[:1]),
    **dict.fromkeys(("array", "asarray", "ascontiguousarray", "astype"), _cast),
    **dict.fromkeys(("flatten", "ravel"), lambda a, _: array(a.dtype, [prod(a.shape)])),
    **dict.fromkeys(("sum", "max", "min", "amax", "amin", "prod"), _reduction(str)),
    **dict.fromkeys(("mean", "std", "var", "median"), _reduction(_floating)),
    **dict.fromkeys(("argmax", "argmin"), _reduction(lambda _: "int64")),
    **dict.fromkeys(
        ("exp", "log", "sqrt", "sin", "cos", "tanh"),
        lambda a, _: array(_floating(a.dtype), a.shape),
    ),
    **dict.fromkeys(
        ("copy", "clip", "abs", "round", "floor", "ceil", "flip", "fliplr", "flipud", "roll", "square",
         "triu", "tril", "sign", "nan_to_num", "zeros_like", "ones_like", "empty_like", "full_like"),
        _like,
    ),
}  # fmt: skip
_OF_TWO = {"maximum": "add", "minimum": "add", "add": "add", "subtract": "sub", "multiply": "mul",
           "divide": "truediv", "power": "pow", "dot": "dot", "matmul": "matmul"}  # fmt: skip
#: Those that make an array: where its shape stands among the arguments, and its dtype.
_MAKERS = {
    **dict.fromkeys(
        ("zeros", "ones", "empty", "full", "random", "random_sample", "standard_normal"),
        (0, "float64"),
    ),
    **dict.fromkeys(("normal", "uniform"), (2, "float64")),
    **dict.fromkeys(("randint", "integers", "binomial"), (2, "int64")),
}  # fmt: skip
_JOINS = ("stack", "concatenate", "vstack", "hstack")


def applied(run: Run, name: str, call: Call) -> Value:
    """A function or a method of NumPy's, by the last part of its name."""
    if name in _OF_ONE or name in BITS:
        a = as_array(run, call.get(0))
        return UNKNOWN if a is None else array(name, a.shape) if name in BITS else _OF_ONE[name](a, call)
    if name in _OF_TWO:
        return operated(run, _OF_TWO[name], *call.args)
    if name in _JOINS:
        return _joined(run, name, call)
    return _made(run, name, call)


def _made(run: Run, name: str, call: Call) -> Value:
    dtype, written = "float64", call.kwargs.get("dtype")
    if name in _MAKERS:
        position, dtype = _MAKERS[name]
        shape = _sizes(call.get(position, "size", call.kwargs.get("shape")))
        if name == "full":
            dtype = "int64" if isinstance(call.get(1, "fill_value"), int) else dtype
        elif name in ("zeros", "ones", "empty"):
            written = call.get(1, "dtype")
    elif name in ("rand", "randn"):
        shape = call.args
    elif name == "arange":
        start, stop, step = (0, *call.args, 1) if len(call.args) == 1 else (*call.args, 1)[:3]
        whole = all(isinstance(arg, int) for arg in call.args)
        dtype, shape = "int64" if whole else dtype, [max(0, ceil((stop - start) / step))]
    elif name == "linspace":
        shape = [call.get(2, "num", 50)]
    elif name in ("eye", "identity"):
        shape = [call.args[0], call.get(1, "M", call.args[0])]
    elif name == "choice" and (pool := as_array(run, call.get(0))):
        dtype, shape = pool.dtype, [*_sizes(call.get(1, "size")), *pool.shape[1:]]
    else:
        return UNKNOWN
    return array(dtype if written is None else dtype_named(written), shape)


def _joined(run: Run, name: str, call: Call) -> Value:
    given = call.args[0]
    if not isinstance(given, list | tuple) or id(given) in run.open_ended:
        return UNKNOWN
    parts = [as_array(run, item) for item in given]
    known = [part for part in parts if part is not None]
    if len(known) < len(parts):
        return UNKNOWN
    shapes = [part.shape for part in known]
    axis = int(len(shapes[0]) > 1) if name == "hstack" else call.get(1, "axis", 0)
    if name == "stack" or (name == "vstack" and len(shapes[0]) == 1):
        axis = _axis(axis, len(shapes[0]) + 1)
        shapes = [(*shape[:axis], 1, *shape[axis:]) for shape in shapes]
    axis = _axis(axis, len(shapes[0]))
    if len({(len(shape), shape[:axis], shape[axis + 1 :]) for shape in shapes}) > 1:
        raise MismatchError
    return array(_widest(known), (*shapes[0][:axis], sum(s[axis] for s in shapes), *shapes[0][axis + 1 :]))


def stepped(run: Run, callee: str, call: Call, work: Callable[[], Value]) -> Value:
    """Does the work as a step, if it gives an array or fails."""
    try:
        result = work()
    except MismatchError:
        return run.fail(run.step("array", callee, call))
    return run.give(run.step("array", callee, call), result) if isinstance(result, Tensor) else result
