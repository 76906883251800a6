"""From an op as a log gave it to a checked call, and from that to a graph."""

from collections.abc import Hashable, Mapping
from functools import lru_cache
from typing import NamedTuple

from jtriage.catalogue.releases import Release
from jtriage.engine import attributes, dtypes
from jtriage.engine.attributes import REQUIRED, Attr
from jtriage.engine.graph import Input, Var
from jtriage.engine.operators import OPERATORS
from jtriage.engine.operators.operator import Call, Operator
from jtriage.engine.outcome import Outcome, Refusal, RefusedError, UnsupportedError
from jtriage.model.language import Text
from jtriage.model.ops import Op, Operand

_NO_OP = Text("the reference engine has no op `{name}`", "参考引擎不支持 `{name}` 算子")
_INPUT_COUNT = Text(
    "`{name}` takes `({inputs})`, not {count} inputs", "`{name}` 的输入是 `({inputs})`，这里给了 {count} 个"
)
_BAD_INPUT = Text(
    "an input of `{name}` has a dtype or a size that no Var can have",
    "`{name}` 有一个输入的类型或大小是 Var 不可能有的",
)
_BAD_ATTR = Text(
    "the `{attr}` of `{name}` is missing or cannot be read", "`{name}` 的 `{attr}` 缺失或无法识别"
)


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
        raise UnsupportedError(_NO_OP.filled(name=op.name[:60]))
    if not operator.takes(len(op.inputs)):
        raise UnsupportedError(
            _INPUT_COUNT.filled(name=op.name, inputs=operator.inputs, count=len(op.inputs))
        )
    inputs = tuple(_operand(operator, operand) for operand in op.inputs)
    return Call(
        op.name, inputs, tuple((attr.name, _value(op.name, attr, op.attrs)) for attr in operator.attrs)
    )


def _operand(operator: Operator, operand: Operand) -> Operand:
    try:
        dtype = attributes.dtype(operand.dtype)
        if dtype in dtypes.BITS or operator.from_numpy:
            return Operand(dtype, attributes.integers(operand.shape))
    except ValueError:
        pass
    raise UnsupportedError(_BAD_INPUT.filled(name=operator.name))


def _value(name: str, attr: Attr, given: Mapping[str, object]) -> Hashable:
    value = given.get(attr.name, given.get(attr.alias))
    if value is None and attr.default is not REQUIRED:
        return attr.default
    try:
        return attr.read(value)
    except ValueError:
        raise UnsupportedError(_BAD_ATTR.filled(name=name, attr=attr.name)) from None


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
