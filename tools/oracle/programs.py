"""Seeded random programs of one op each. The generator never asks the engine what is valid.

Compiling a kernel takes Jittor seconds, so each program comes from a template. Whatever ends up in a
kernel's source (dtypes, ranks, which axes are 1, strides) is drawn once for the template.
The seed draws the sizes. Each program is drawn on its own, so that no op's programs depend on another's.
"""

import random
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

from jtriage.model.ops import Op, Operand

T = TypeVar("T")

TEMPLATES_PER_OP = 3
SPOIL_EVERY = 5
#: The programs that each op needs. Seed 0 is used to correct the engine; seed 1 is recorded afterwards.
TURNS = {0: 18, 1: 4}
FLOATS = ("float32",) * 6 + ("float64", "float16")
INTEGERS = ("int32", "int32", "int64", "int16", "int8", "uint8")
ANY = (*FLOATS, *INTEGERS, "bool", "bfloat16", "uint32")


class Dice:
    """`fixed` gives the same draws for every program of a template; `free` does not."""

    def __init__(self, name: str, template: int, free: random.Random) -> None:
        self.name = name
        self.template = template
        self.fixed = random.Random(f"{name} {template}")
        self.free = free

    def pick(self, *choices: T) -> T:
        return self.fixed.choice(choices)

    def dtype(self, choices: Sequence[str] = ANY, *, usual: str = "float32") -> str:
        """An op's first template has the dtype that it is usually given."""
        drawn = self.fixed.choice(choices)
        return drawn if self.template else usual

    def size(self, low: int = 2, high: int = 5) -> int:
        return self.free.randint(low, high)

    def shape(self, least: int = 1, most: int = 3) -> list[int]:
        return [self.size() for _ in range(self.fixed.randint(least, most))]

    def broadcastable(self, shape: Sequence[int]) -> list[int]:
        style = self.pick("same", "same", "ones", "tail", "scalar") if self.template else "same"
        if style == "ones":
            return [self.pick(1, size) for size in shape]
        return {"same": list(shape), "tail": list(shape[-1:]), "scalar": [1]}[style]

    def dim(self, rank: int) -> int:
        """Now and then out of range."""
        valid = self.fixed.randrange(-rank, rank)
        return self.free.choice((rank, rank + 1, -rank - 1)) if self.free.random() < 0.2 else valid

    def op(self, *inputs: tuple[str, Sequence[int]], **attrs: Any) -> Op:
        return Op(self.name, tuple(Operand(dtype, tuple(shape)) for dtype, shape in inputs), attrs)


Maker = Callable[[Dice], Op]


def _spoiled(op: Op, dice: Dice) -> Op:
    """One size made larger, or one axis added. Jittor may well accept the result."""
    position = dice.fixed.randrange(len(op.inputs))
    shape = op.inputs[position].shape
    new_axis = dice.fixed.random() < 0.15
    axes = [axis for axis, size in enumerate(shape) if size > 1]
    if new_axis or not axes:
        shape = (dice.size(), *shape)
    else:
        axis = dice.free.choice(axes)
        shape = (*shape[:axis], shape[axis] + dice.size(1, 2), *shape[axis + 1 :])
    return op.with_shape(position, shape)


class Recipe(NamedTuple):
    """All that a maker needs to make one program again."""

    seed: int
    turn: int
    spoiled: bool
    #: Set where the sizes come from one stream for the whole seed: how many 32-bit words into it they start.
    offset: int | None = None

    @property
    def template(self) -> int:
        """An op's first template, which is the plainest, takes every other turn."""
        return 0 if self.turn % 2 == 0 else 1 + self.turn // 2 % (TEMPLATES_PER_OP - 1)

    def program(self, name: str, maker: Maker) -> Op:
        free = random.Random(f"{name} {self.seed} {self.turn}" if self.offset is None else self.seed)
        free.getrandbits(32 * (self.offset or 0))
        dice = Dice(name, self.template, free)
        op = maker(dice)
        return _spoiled(op, dice) if self.spoiled and len(op.inputs) > 1 else op


def recipes(seed: int) -> list[Recipe]:
    return [Recipe(seed, turn, spoiled=turn % SPOIL_EVERY == 2) for turn in range(TURNS[seed])]
