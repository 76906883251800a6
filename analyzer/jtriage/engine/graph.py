"""A lazy graph like Jittor's own. Building it checks shapes and dtypes; `values` evaluates it if asked."""

from collections.abc import Sequence
from math import ceil, floor, prod
from typing import Any, NamedTuple

from jtriage.catalogue.releases import LATEST, Release
from jtriage.engine.dtypes import is_float, is_unsigned, limits
from jtriage.engine.outcome import RefusedError
from jtriage.model.ops import Flaw

Shape = tuple[int, ...]
MAX_RANK = 10
_LARGEST_DRAW = 2**24  # float32 holds every integer up to here


class Draw(NamedTuple):
    """Seeded values: integers from `low` to `high` inclusive, divided by `scale`."""

    low: int
    high: int
    scale: int = 1


class Var:
    """The result of `kernel` on `operands`. As in Jittor, there is no rank 0: a scalar has shape (1,)."""

    def __init__(
        self,
        kernel: str,
        dtype: str,
        shape: Sequence[int],
        operands: Sequence["Var"] = (),
        *,
        scalar: bool = False,
        **params: Any,
    ) -> None:
        if len(shape) > MAX_RANK:
            raise RefusedError(Flaw.RANK_LIMIT, len(shape), MAX_RANK)
        if min(shape, default=0) < 0:
            raise RefusedError(Flaw.NEGATIVE_SIZE, min(shape))
        self.kernel = kernel
        self.dtype = dtype
        self.shape: Shape = tuple(shape) or (1,)
        self.operands = tuple(operands)
        self.params = params
        #: Jittor marks one-element arrays and full reductions, and does not let them widen a result.
        self.scalar = scalar
        #: Constants belong to no release, so the oldest among the operands is that of the op's inputs.
        self.release: Release = min((operand.release for operand in operands), default=LATEST)

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return prod(self.shape)

    def at(self, axis: int) -> tuple[tuple[int, int], ...]:
        """The (input, axis) pair to blame, if this is one of the op's own inputs."""
        return ()

    def confine(self, low: float, high: float, *, whole: bool = False) -> None:
        """Keep seeded values within an op's domain. Only inputs are seeded."""


class Input(Var):
    """One of the op's own inputs. Floats are multiples of 1/8, which every float dtype holds exactly."""

    def __init__(self, position: int, dtype: str, shape: Shape, release: Release) -> None:
        super().__init__("input", dtype, shape, scalar=shape in ((), (1,)))
        self.position = position
        self.release = release
        self.draw = default_draw(dtype)

    def at(self, axis: int) -> tuple[tuple[int, int], ...]:
        return ((self.position, axis % self.rank),)

    def confine(self, low: float, high: float, *, whole: bool = False) -> None:
        scale = 8 if is_float(self.dtype) and not whole else 1
        lowest, highest = limits(self.dtype)
        first = ceil(max(low, lowest) * scale)
        last = floor(min(high, highest, _LARGEST_DRAW) * scale)
        self.draw = Draw(first, max(first, last), scale)


def default_draw(dtype: str) -> Draw:
    if is_float(dtype):
        return Draw(-32, 32, 8)
    if dtype == "bool":
        return Draw(0, 1)
    return Draw(0, 200) if is_unsigned(dtype) else Draw(-20, 20)


def in_order(outputs: Sequence[Var]) -> list[Var]:
    """Every Var that `outputs` depend on, each after its operands."""
    ordered: dict[Var, None] = {}

    def visit(var: Var) -> None:
        if var not in ordered:
            for operand in var.operands:
                visit(operand)
            ordered[var] = None

    for output in outputs:
        visit(output)
    return list(ordered)
