"""A standalone Jittor script for an op. It holds numbers and names of ours, and no text from a log."""

from math import prod

from jtriage.catalogue.releases import LATEST
from jtriage.engine import dtypes
from jtriage.engine.graph import Draw, default_draw
from jtriage.engine.refusals import UnsupportedError
from jtriage.engine.script.results import MARK
from jtriage.engine.script.spelling import statements
from jtriage.engine.tracing import checked, trace
from jtriage.model.errors import JtriageError
from jtriage.model.ops import Op, Operand

#: Beyond this many elements in all, the script allocates nothing and checks shapes only.
MAX_ELEMENTS = 2**26

_HEAD = """\
import json

import jittor as jt
import numpy as np
from jittor import nn
"""
_SEEDED = """

def seeded(seed, dtype, shape, low, high, scale):
    values = np.random.RandomState(seed).randint(low, high + 1, shape, dtype=np.int32) / scale
    return jt.array(values.astype(dtype), dtype=dtype)
"""
_VALUES = """\
    values = (var.float32() if "bfloat" in str(var.dtype) else var).numpy().astype(np.float64)
    finite = values[np.isfinite(values)]
    spread = [finite.min(), finite.max(), finite.mean()] if finite.size else [0, 0, 0]
    found["figures"] = [values.size, values.size - finite.size] + [float(each) for each in spread]
"""
_REPORT = """

def describe(var):
    found = {{"dtype": str(var.dtype), "shape": list(var.shape)}}
{values}    return found


{flags}try:
    result = run()
    outputs = [describe(var) for var in (result if isinstance(result, (tuple, list)) else [result])]
except Exception as error:
    print("{mark}", json.dumps({{"error": "%s: %s" % (type(error).__name__, error)}}), flush=True)
    raise
print("{mark}", json.dumps({{"outputs": outputs}}), flush=True)
"""


def reproducer(op: Op, *, cuda: bool = False) -> str:
    """A script for Python 3.7 and later that runs the op and prints one line for `read_result`."""
    source, lazy = definition(op)
    flags = "jt.flags.use_cuda = 1\n" if cuda else ""
    return source + _REPORT.format(mark=MARK, values="" if lazy else _VALUES, flags=flags)


def definition(op: Op) -> tuple[str, bool]:
    """Source that defines `run()`, and whether its Vars are too large to be given values."""
    try:
        call = checked(op)
        traced = trace(call, LATEST)
    except UnsupportedError as error:
        raise JtriageError(f"cannot write a reproducer: {error}") from None
    shapes = [operand.shape for operand in call.inputs] + [output.shape for output in traced.outputs]
    lazy = sum(prod(max(size, 1) for size in shape) for shape in shapes) > MAX_ELEMENTS
    draws = [each.draw for each in traced.inputs] or [default_draw(dtype) for dtype, _ in call.inputs]
    lines = [
        f"x{at} = {_input(call.name, at, operand, draw, lazy)}"
        for at, (operand, draw) in enumerate(zip(call.inputs, draws, strict=True))
    ]
    *steps, result = statements(call)
    body = "".join(f"    {line}\n" for line in (*lines, *steps, f"return {result}"))
    helper = _SEEDED if "seeded(" in body else ""
    return f"{_HEAD}{helper}\n\ndef run():\n{body}", lazy


def _input(op: str, seed: int, operand: Operand, draw: Draw, lazy: bool) -> str:
    dtype, shape = operand.dtype, list(operand.shape) or [1]
    if op == "array":
        return _numpy_input(dtype, shape, draw, lazy)
    if lazy:
        return f"jt.zeros({shape}, dtype={dtype!r})"
    stored, suffix = ("float32", ".cast('bfloat16')") if dtype == "bfloat16" else (dtype, "")
    return f"seeded({seed}, {stored!r}, {shape}, {draw.low}, {draw.high}, {draw.scale}){suffix}"


def _numpy_input(dtype: str, shape: list[int], draw: Draw, lazy: bool) -> str:
    """`jt.array` copies at once, so it cannot be tried lazily."""
    if lazy or dtype == "bfloat16":
        raise JtriageError("cannot write a reproducer: NumPy cannot hold this input of array")
    if dtype in dtypes.FOREIGN:
        return f"np.zeros({shape}, {dtype!r})"
    drawn = f"np.random.RandomState(0).randint({draw.low}, {draw.high + 1}, {shape}, dtype=np.int32)"
    return f"({drawn} / {draw.scale}).astype({dtype!r})"
