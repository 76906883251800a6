"""Puts a call to the engine, and turns its answer back into values."""

from collections.abc import Callable, Hashable, Mapping, Sequence

from jtriage.engine.calls.applied import Applied
from jtriage.engine.calls.arguments import NumpyArray
from jtriage.model.ops import Operand
from jtriage.replay.run import Run
from jtriage.replay.sequences import LISTED
from jtriage.replay.trace import Step
from jtriage.replay.values import UNKNOWN, External, Number, Tensor, Unknown, Value

#: `jt.array` narrows these.
NARROWED = {"float64": "float32", "int64": "int32"}


_ATOMS = frozenset({bool, int, float, str, type(None), type(...)})


class NotPlainError(ValueError):
    """The value holds something that the engine cannot take."""


def plain(value: Value, depth: int = 4) -> Value:
    """The value as the engine takes it."""
    kind = type(value)
    if kind in _ATOMS:
        return value
    if kind is Tensor:
        return value.operand if value.is_var else NumpyArray(value.dtype, value.shape)
    if kind is Number:
        return int(value)
    if isinstance(value, list | tuple | range) and depth and len(value) <= LISTED:
        items = [plain(item, depth - 1) for item in value]
        return tuple(items) if isinstance(value, tuple) else items
    if kind is slice:
        return slice(plain(value.start), plain(value.stop), plain(value.step))
    if kind is External:
        return value.name.rpartition(".")[2]  # a dtype, or an activation
    if kind is Unknown and value.dtype.startswith("float"):
        return 1.0  # no shape depends on it, save through a scale factor
    raise NotPlainError


def plain_arguments(
    args: Sequence[Value], kwargs: Mapping[str, Value]
) -> tuple[tuple[Value, ...], dict[str, Value]] | None:
    try:
        return tuple(map(plain, args)), {name: plain(value) for name, value in kwargs.items()}
    except NotPlainError:
        return None


def lifted(value: Value) -> Value:
    """The engine's value, as the replay holds it."""
    if type(value) in _ATOMS:
        return value
    if isinstance(value, Operand):
        return Tensor(value.dtype, value.shape)
    if type(value) in (list, tuple):
        return type(value)(map(lifted, value))
    if isinstance(value, dict):
        return {key: lifted(item) for key, item in value.items()}
    return value


def remembered(run: Run, key: Hashable, ask: Callable[[], Value]) -> Value:
    if key not in run.memo:
        run.spend(10)
        run.memo[key] = ask()
    return run.memo[key]


def concluded(run: Run, step: Step, applied: Applied | None) -> Value:
    """Ends the step as the engine says."""
    step.applied = applied
    if applied is None or applied.outcome.state == "unsupported":
        return run.give(step, UNKNOWN)
    if applied.outcome.state == "raised":
        return run.fail(step)
    return run.give(step, lifted(applied.value))
