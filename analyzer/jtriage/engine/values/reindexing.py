"""reindex and reindex_reduce. Index arrays span only the loops that their expression names."""

from collections.abc import Callable, Sequence

import numpy as np

from jtriage.engine.expressions import Expression
from jtriage.engine.graph import Shape
from jtriage.engine.outcome import UnsupportedError
from jtriage.engine.values import arithmetic
from jtriage.engine.values.arithmetic import Array
from jtriage.model.language import Text

_PREFIX: dict[str, np.ufunc] = {"-": np.negative, "+": np.positive, "!": np.logical_not, "~": np.invert}
_INFIX: dict[str, Callable[..., Array]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": arithmetic.truncating_divide,
    "%": np.fmod,
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
    "==": np.equal,
    "!=": np.not_equal,
    "&&": np.logical_and,
    "||": np.logical_or,
    "&": np.bitwise_and,
    "|": np.bitwise_or,
    "^": np.bitwise_xor,
    "<<": np.left_shift,
    ">>": np.right_shift,
    "?": np.where,
}


class Mapping:
    """Where each point of `loops` lands in a Var of shape `indexed`."""

    def __init__(self, loops: Shape, indexed: Shape, extras: Sequence[Array]) -> None:
        self.loops = loops
        self.indexed = indexed
        self._extras = extras

    def locate(self, indexes: Sequence[Expression], conditions: Sequence[Expression]) -> tuple[Array, Array]:
        """Flat offsets, and which of them are valid. Both have the loops' rank and broadcast to them."""
        offsets, valid = self._filled(0), self._filled(1).astype(bool)
        for expression, size in zip(indexes, self.indexed, strict=True):
            position = self.value(expression)
            offsets = offsets * size + position
            valid = valid & (position >= 0) & (position < size)
        for condition in conditions:
            valid = valid & (self.value(condition) == 0)
        return np.where(valid, offsets, 0), valid

    def value(self, node: Expression) -> Array:
        operands = [self.value(operand) for operand in node.operands]
        if node.kind == "i":
            shape = [-1 if axis == node.number else 1 for axis in range(len(self.loops))]
            return np.arange(self.loops[node.number], dtype=np.int64).reshape(shape)
        if node.kind in ("xshape", "yshape"):
            return self._filled((self.indexed if node.kind == "xshape" else self.loops)[node.number])
        if node.kind == "number":
            return self._filled(node.number)
        if node.kind == "@e":
            return self._read(self._extras[node.number], operands)
        if node.kind in ("/", "%") and not operands[1].all():
            raise UnsupportedError(
                Text(
                    "no values were computed, because an index expression divides by zero",
                    "下标表达式里出现了除以零，所以没有计算数值",
                )
            )
        function = _PREFIX[node.kind] if len(operands) == 1 else _INFIX[node.kind]
        return function(*operands).astype(np.int64, copy=False)

    def _filled(self, number: int) -> Array:
        return np.full([1] * len(self.loops), number, dtype=np.int64)

    @staticmethod
    def _read(extra: Array, positions: Sequence[Array]) -> Array:
        if any(((at < 0) | (at >= size)).any() for at, size in zip(positions, extra.shape, strict=True)):
            raise UnsupportedError(
                Text(
                    "no values were computed, because an index expression reads outside an extra input",
                    "下标表达式读取额外输入时越界，所以没有计算数值",
                )
            )
        return extra[tuple(positions)].astype(np.int64)


def gather(x: Array, loops: Shape, offsets: Array, valid: Array, fill: Array) -> Array:
    return np.broadcast_to(np.where(valid, x.take(offsets), fill) if x.size else fill, loops)


def scatter(op: str, y: Array, shape: Shape, offsets: Array, valid: Array, dtype: str) -> Array:
    """Cells that nothing lands on keep the op's identity. With "void", the last write wins."""
    wide = "float32" if dtype in ("float16", "bfloat16") else dtype
    result = np.full(shape, arithmetic.identity(op, dtype), dtype=wide)
    if not y.size:
        return arithmetic.cast(result, dtype)
    if op != "void":
        unnamed = tuple(axis for axis, size in enumerate(valid.shape) if size == 1)
        y = arithmetic.reduce(op, y, unnamed, wide)
    offsets, valid, y = np.broadcast_arrays(offsets, valid, y)
    if op == "void":
        result.put(offsets[valid], y[valid])
    else:
        arithmetic.COMBINE[op].at(result.reshape(-1), offsets[valid], y[valid])
    return arithmetic.cast(result, dtype)
