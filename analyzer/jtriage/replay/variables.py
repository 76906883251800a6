"""Vars: their attributes and methods, and Jittor's functions."""

from collections.abc import Callable
from math import prod

from jtriage.engine.calls.functions import call_function
from jtriage.engine.dtypes import ALIASES, BITS
from jtriage.replay.arrays import as_array, dtype_named, scalar
from jtriage.replay.engine_calls import NARROWED, concluded, plain_arguments, remembered
from jtriage.replay.run import Call, Run
from jtriage.replay.sequences import derived
from jtriage.replay.values import SOME_INT, UNKNOWN, Method, Shape, Site, Tensor, Unknown, Value, tensors

#: These give the Var itself, as far as shapes go.
_UNCHANGING = frozenset({
    "clone", "contiguous", "copy", "cpu", "cuda", "detach", "detach_inplace", "requires_grad_", "start_grad",
    "stop_fuse", "stop_grad", "sync", "persistent", "nn.Parameter", "Parameter",
})  # fmt: skip
_CONVERTERS = frozenset({"array", "Var", "array64", *BITS, *ALIASES})


def attribute(run: Run, var: Tensor, name: str, site: Site) -> Value:
    if name in ("shape", "uncertain_shape"):
        return Shape(var.sizes())
    if name == "ndim":
        return len(var.shape)
    if name == "dtype":
        return var.dtype
    if name == "data":
        return method(run, "numpy", Call.of(site).on(var))
    if name == "T":
        return function(run, "jittor.Var.transpose", Call.of(site).on(var))
    return UNKNOWN if name in ("requires_grad", "grad", "device") else Method(var, name)


def method(run: Run, name: str, call: Call) -> Value:
    var = call.args[0]
    if name == "size":
        axis = call.get(1, "dim")
        sizes = Shape(var.sizes())
        return sizes if axis is None else run.operate("getitem", Call.of(call.site, sizes, axis))
    if name == "dim":
        return len(var.shape)
    if name == "numel":
        return derived(prod(var.shape), call.site, *var.sizes())
    if name == "numpy":
        return run.give(run.step("function", "jittor.Var.numpy", call), Tensor(var.dtype, var.shape, False))
    if name in ("assign", "update", "swap") and isinstance(other := call.get(1), Tensor):
        var.dtype, var.shape = other.dtype, other.shape
        return var
    result = function(run, f"jittor.Var.{name}", call)
    if name == "item":
        return scalar(var.dtype)
    return var if result is UNKNOWN and name.endswith("_") and not name.endswith("__") else result


def function(run: Run, name: str, call: Call) -> Value:
    short = name.removeprefix("jittor.").removeprefix("Var.")
    given = call.get(0, "data")
    if short in _UNCHANGING or (".init." in name and name.endswith("_")):
        return given
    if short in _CONVERTERS and not (short in BITS and isinstance(given, Tensor) and given.is_var):
        return _converted(run, name, call)
    if stated := _STATED.get(short):
        return run.give(run.step("function", name, call), stated(call))
    args = call.args
    if short.startswith("__"):
        args = [_stand_in(arg) for arg in args]
    arguments = plain_arguments(args, call.kwargs)
    if arguments is None:
        return run.give(run.step("function", name, call), UNKNOWN)
    release = run.record.snapshot.jittor
    applied = remembered(run, (name, repr(arguments)), lambda: call_function(name, *arguments, release))
    if applied is None and not tensors(call.args):
        return UNKNOWN
    result = concluded(run, run.step("function", name, call), applied)
    if applied and applied.in_place and isinstance(result, Tensor) and result.shape != given.shape:
        given.shape, given.step = result.shape, None
    return result


def _var(dtype: Value, shape: Value) -> Value:
    is_known = isinstance(shape, list | tuple) and all(isinstance(size, int) and size >= 0 for size in shape)
    return Tensor(dtype_named(dtype), tuple(map(int, shape))) if is_known else UNKNOWN


def _code(call: Call) -> Value:
    shape, dtype = (
        call.get(0, "shape", call.kwargs.get("shapes")),
        call.get(1, "dtype", call.kwargs.get("dtypes")),
    )
    if tensors(shape):
        return _copies(dtype)  # the form that is given its inputs and its outputs
    return list(map(_var, dtype, shape)) if isinstance(dtype, list | tuple) else _var(dtype, shape)


def _copies(value: Value) -> Value:
    if isinstance(value, list | tuple):
        return list(map(_copies, value))
    return Tensor(value.dtype, value.shape) if isinstance(value, Tensor) else UNKNOWN


#: Calls that state the shapes of their results, and whose own code the engine does not check.
_STATED: dict[str, Callable[[Call], Value]] = {
    "code": _code,
    "numpy_code": _code,
    "grad": lambda call: _copies(call.get(1, "targets")),
    "reindex": lambda call: _var(call.args[0].dtype, call.get(1, "shape")),
    "reindex_reduce": lambda call: _var(call.args[0].dtype, call.get(2, "shape")),
}


def _stand_in(operand: Value) -> Value:
    """An operand or an index may be any number."""
    if type(operand) is tuple:
        return tuple(0 if item is SOME_INT else item for item in operand)
    return 0 if operand is SOME_INT else operand


def _converted(run: Run, name: str, call: Call) -> Value:
    short = name.rpartition(".")[2]
    array = as_array(run, call.get(0, "data"))
    if array is None:
        return UNKNOWN
    asked = call.get(1, "dtype") if short in ("array", "Var", "array64") else ALIASES.get(short, short)
    if isinstance(asked, Unknown):
        return UNKNOWN
    keeps = short == "array64" or (isinstance(call.get(0), Tensor) and array.is_var)
    own = array.dtype if keeps else NARROWED.get(array.dtype, array.dtype)
    dtype = own if asked is None else dtype_named(asked)
    return run.give(run.step("function", name, call), Tensor(dtype, array.shape or (1,)))
