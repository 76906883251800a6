"""What a reproducer printed, and how that compares with the engine."""

import json
import math
from typing import Literal, NamedTuple

from jtriage.engine import attributes
from jtriage.model.language import Text
from jtriage.model.ops import Operand
from jtriage.model.outcome import Figures, Outcome

MARK = "jtriage-result:"

_TOLERANCES = {"float16": 1e-2, "bfloat16": 5e-2}
_RAISED = Text("Jittor raised an error where the engine runs the op", "引擎能跑通这个算子，Jittor 却报错了")
_RAN = Text("Jittor ran the op, which the engine refuses", "引擎拒绝了这个算子，Jittor 却跑通了")
_OUTPUTS = Text("Jittor gives {jittor} and the engine {engine}", "Jittor 的输出是 {jittor}，引擎是 {engine}")
_VALUES = Text(
    "the values differ: Jittor's are {jittor} and the engine's {engine}",
    "数值不一致：Jittor 是 {jittor}，引擎是 {engine}",
)


class ScriptResult(NamedTuple):
    state: Literal["ran", "raised"]
    outputs: tuple[Operand, ...] = ()
    #: Empty where the op was too large to be given values.
    figures: tuple[Figures, ...] = ()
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


def _figures(elements: int, non_finite: int, minimum: float, maximum: float, mean: float) -> Figures:
    return Figures(int(elements), int(non_finite), float(minimum), float(maximum), float(mean))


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
        _VALUES.filled(jittor=_summary(theirs), engine=_summary(ours))
        for output, ours, theirs in zip(outcome.outputs, outcome.figures, result.figures, strict=False)
        if not _close(ours, theirs, tolerance(output.dtype))
    )


def _close(ours: Figures, theirs: Figures, relative: float) -> bool:
    margin = relative * max(abs(ours.minimum), abs(ours.maximum), 1)
    return ours[:2] == theirs[:2] and all(
        math.isclose(one, other, abs_tol=margin) for one, other in zip(ours[2:], theirs[2:], strict=True)
    )


def _spelled(outputs: tuple[Operand, ...]) -> str:
    return ", ".join(f"{dtype} {list(shape)}" for dtype, shape in outputs)


def _summary(figures: Figures) -> str:
    _, non_finite, minimum, maximum, mean = figures
    return f"min {minimum:.6g}, max {maximum:.6g}, mean {mean:.6g}, NaN/inf {non_finite}"
