"""A standalone Jittor script for an op, and how what it prints compares with the engine.

The script holds numbers and names of ours, and no text from a log.
"""

import json
import math
from math import prod
from typing import Literal, NamedTuple

from jtriage.catalogue.releases import LATEST
from jtriage.engine import attributes, dtypes
from jtriage.engine.graph import Draw, default_draw
from jtriage.engine.operators import OPERATORS
from jtriage.engine.outcome import Outcome, Summary, UnsupportedError
from jtriage.engine.tracing import checked, trace
from jtriage.model.errors import JtriageError
from jtriage.model.language import Text
from jtriage.model.ops import Op, Operand

#: Beyond this many elements in all, the script allocates nothing and checks shapes only.
MAX_ELEMENTS = 2**26
MARK = "jtriage-result:"

_CANNOT = Text("cannot write a reproducer: {why}", "无法生成复现脚本：{why}")
_NOT_NUMPY = Text("NumPy cannot hold this input of `array`", "NumPy 无法表示 `array` 的这个输入")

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
_SUMMARISE = """\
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
    return source + _REPORT.format(mark=MARK, values="" if lazy else _SUMMARISE, flags=flags)


def definition(op: Op) -> tuple[str, bool]:
    """Source that defines `run()`, and whether its Vars are too large to be given values."""
    try:
        call = checked(op)
        traced = trace(call, LATEST)
    except UnsupportedError as error:
        raise JtriageError(_CANNOT.filled(why=error.note)) from None
    operator = OPERATORS[call.name]
    shapes = [operand.shape for operand in call.inputs] + [output.shape for output in traced.outputs]
    lazy = sum(prod(max(size, 1) for size in shape) for shape in shapes) > MAX_ELEMENTS
    draws = [each.draw for each in traced.inputs] or [default_draw(dtype) for dtype, _ in call.inputs]
    made = _numpy_input if operator.from_numpy else _var_input
    lines = [
        f"x{at} = {made(at, operand, draw, lazy)}"
        for at, (operand, draw) in enumerate(zip(call.inputs, draws, strict=True))
    ]
    *steps, result = operator.statements(call)
    body = "".join(f"    {line}\n" for line in (*lines, *steps, f"return {result}"))
    helper = _SEEDED if "seeded(" in body else ""
    return f"{_HEAD}{helper}\n\ndef run():\n{body}", lazy


def _var_input(seed: int, operand: Operand, draw: Draw, lazy: bool) -> str:
    dtype, shape = operand.dtype, list(operand.shape) or [1]
    if lazy:
        return f"jt.zeros({shape}, dtype={dtype!r})"
    stored, suffix = ("float32", ".cast('bfloat16')") if dtype == "bfloat16" else (dtype, "")
    return f"seeded({seed}, {stored!r}, {shape}, {draw.low}, {draw.high}, {draw.scale}){suffix}"


def _numpy_input(seed: int, operand: Operand, draw: Draw, lazy: bool) -> str:
    """`jt.array` copies at once, so it cannot be tried lazily."""
    dtype, shape = operand.dtype, list(operand.shape) or [1]
    if lazy or dtype == "bfloat16":
        raise JtriageError(_CANNOT.filled(why=_NOT_NUMPY))
    if dtype in dtypes.FOREIGN:
        return f"np.zeros({shape}, {dtype!r})"
    drawn = f"np.random.RandomState({seed}).randint({draw.low}, {draw.high + 1}, {shape}, dtype=np.int32)"
    return f"({drawn} / {draw.scale}).astype({dtype!r})"


_TOLERANCES = {"float16": 1e-2, "bfloat16": 5e-2}
_RAISED = Text(
    "Jittor raised an error, but the reference engine runs the op", "参考引擎能跑通这个算子，Jittor 却报错了"
)
_RAN = Text(
    "Jittor ran the op, which the reference engine refuses", "这个算子在参考引擎上会报错，Jittor 却跑通了"
)
_OUTPUTS = Text(
    "Jittor gives `{jittor}`, and the reference engine gives `{engine}`",
    "Jittor 的输出是 `{jittor}`，参考引擎的是 `{engine}`",
)
_VALUES = Text(
    "the values differ: Jittor gives values {jittor}, and the reference engine {engine}",
    "数值不一致：Jittor 的结果{jittor}，参考引擎的结果{engine}",
)
_FIGURES = Text(
    "from {minimum:.6g} to {maximum:.6g} (the mean is {mean:.6g}, and {non_finite} are NaN or infinite)",
    "在 {minimum:.6g} 到 {maximum:.6g} 之间（均值 {mean:.6g}，有 {non_finite} 个 NaN 或 inf）",
)


class ScriptResult(NamedTuple):
    state: Literal["ran", "raised"]
    outputs: tuple[Operand, ...] = ()
    #: Empty where the op was too large to be given values.
    figures: tuple[Summary, ...] = ()
    error: str = ""


def read_result(stdout: str) -> ScriptResult | None:
    """None if the script died before it printed its result, or the line is damaged."""
    line = next((line for line in stdout.split("\n")[::-1] if line.startswith(MARK)), "")
    try:
        found = json.loads(line.removeprefix(MARK))
        if "error" in found:
            return ScriptResult("raised", error=str(found["error"]))
        outputs = found["outputs"]
        return ScriptResult(
            "ran",
            tuple(
                Operand(attributes.dtype(each["dtype"]), attributes.integers(each["shape"]))
                for each in outputs
            ),
            tuple(_figures(*each["figures"]) for each in outputs if "figures" in each),
        )
    except (ValueError, TypeError, KeyError, OverflowError, RecursionError):
        return None


def _figures(elements: int, non_finite: int, minimum: float, maximum: float, mean: float) -> Summary:
    return Summary(int(elements), int(non_finite), float(minimum), float(maximum), float(mean))


def tolerance(*dtypes: str) -> float:
    """The error allowed, relative to the largest value, in an op that involves these dtypes."""
    return max(_TOLERANCES.get(dtype, 1e-4) for dtype in dtypes)


def differences(outcome: Outcome, result: ScriptResult) -> tuple[Text, ...]:
    """Empty when they agree. Values are compared only where both computed them at the op's own size."""
    if outcome.state != result.state:
        return (_RAISED if result.state == "raised" else _RAN,)
    if outcome.outputs != result.outputs:
        return (_OUTPUTS.filled(jittor=_spelled(result.outputs), engine=_spelled(outcome.outputs)),)
    if outcome.shrunk:
        return ()
    return tuple(
        _VALUES.filled(jittor=_in_words(theirs), engine=_in_words(ours))
        for output, ours, theirs in zip(outcome.outputs, outcome.figures, result.figures, strict=False)
        if not _close(ours, theirs, tolerance(output.dtype))
    )


def _close(ours: Summary, theirs: Summary, relative: float) -> bool:
    margin = relative * max(abs(ours.minimum), abs(ours.maximum), 1)
    return ours[:2] == theirs[:2] and all(
        math.isclose(one, other, abs_tol=margin) for one, other in zip(ours[2:], theirs[2:], strict=True)
    )


def _spelled(outputs: tuple[Operand, ...]) -> str:
    return ", ".join(f"{dtype} {list(shape)}" for dtype, shape in outputs)


def _in_words(figures: Summary) -> Text:
    _, non_finite, minimum, maximum, mean = figures
    return _FIGURES.filled(minimum=minimum, maximum=maximum, mean=mean, non_finite=non_finite)
