"""From an op as a log gave it to a checked call, and from that to a graph."""

from collections.abc import Hashable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from jtriage.catalogue.releases import Release
from jtriage.engine import attributes, dtypes
from jtriage.engine.attributes import REQUIRED, Attr
from jtriage.engine.graph import Input, Var
from jtriage.engine.operators import OPERATORS
from jtriage.engine.refusals import RefusedError, UnsupportedError
from jtriage.model.ops import Op, Operand
from jtriage.model.outcome import Outcome, Refusal


class Call(NamedTuple):
    """An op that holds only numbers, parsed expressions and names of ours, with its defaults filled in."""

    name: str
    inputs: tuple[Operand, ...]
    attrs: tuple[tuple[str, Any], ...]


class Trace(NamedTuple):
    inputs: tuple[Input, ...]
    outputs: tuple[Var, ...] = ()
    refusal: Refusal | None = None

    def outcome(self) -> Outcome:
        if self.refusal:
            return Outcome("raised", refusal=self.refusal)
        return Outcome("ran", tuple(Operand(output.dtype, output.shape) for output in self.outputs))


def checked(op: Op) -> Call:
    """Raises UnsupportedError. Attrs that the operator does not have are ignored."""
    operator = OPERATORS.get(op.name)
    if operator is None:
        name = op.name[:60]
        raise UnsupportedError(f"the engine has no op {name}", f"引擎不支持 {name} 算子")
    if not operator.takes(len(op.inputs)):
        raise UnsupportedError(
            f"{op.name} takes ({operator.inputs}), not {len(op.inputs)} inputs",
            f"{op.name} 的输入是 ({operator.inputs})，这里给了 {len(op.inputs)} 个",
        )
    inputs = tuple(_operand(op.name, operand) for operand in op.inputs)
    return Call(
        op.name, inputs, tuple((attr.name, _value(op.name, attr, op.attrs)) for attr in operator.attrs)
    )


def _operand(name: str, operand: Operand) -> Operand:
    try:
        dtype = attributes.dtype(operand.dtype)
        # Only `array` takes data from outside Jittor.
        if dtype in dtypes.BITS or name == "array":
            return Operand(dtype, attributes.integers(operand.shape))
    except ValueError:
        pass
    raise UnsupportedError(
        f"an input of {name} has a dtype or a size that no Var can have",
        f"{name} 的输入带有 Var 不可能有的类型或大小",
    )


def _value(name: str, attr: Attr, given: Mapping[str, object]) -> Hashable:
    value = given.get(attr.name, given.get(attr.alias))
    if value is None and attr.default is not REQUIRED:
        return attr.default
    try:
        return attr.read(value)
    except ValueError:
        raise UnsupportedError(
            f"the {attr.name} of {name} is missing or not readable", f"{name} 的 {attr.name} 缺失或无法识别"
        ) from None


@lru_cache(maxsize=256)
def trace(call: Call, release: Release) -> Trace:
    """Raises UnsupportedError."""
    inputs: tuple[Input, ...] = ()
    try:
        inputs = tuple(Input(at, *operand, release) for at, operand in enumerate(call.inputs))
        built = OPERATORS[call.name].build(*inputs, **dict(call.attrs))
    except RefusedError as error:
        return Trace(inputs, refusal=error.refusal)
    return Trace(inputs, built if isinstance(built, tuple) else (built,))
