"""What the engine made of an op. It says what happened, never why the user's program failed."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from msgspec import Struct

from jtriage.model.language import Text
from jtriage.model.ops import Flaw, Op, Operand

State = Literal["ran", "raised", "unsupported"]


class Refusal(Struct, frozen=True):
    flaw: Flaw
    message: Text
    #: The (input, axis) pairs at fault, where the check is about the op's own inputs.
    clash: tuple[tuple[int, int], ...] = ()
    #: What the check compared: two sizes, two element counts, or an index and its axis's size.
    numbers: tuple[int, ...] = ()


class Summary(NamedTuple):
    """Of one output's values. The statistics cover the finite ones, and are 0 without any."""

    elements: int
    non_finite: int
    minimum: float
    maximum: float
    mean: float


class Outcome(Struct, frozen=True):
    state: State
    #: Always those of the op as given, even when values came from a shrunken case.
    outputs: tuple[Operand, ...] = ()
    refusal: Refusal | None = None
    #: What is unsupported, or how the case was shrunk, or why no values were computed.
    note: Text | None = None
    #: One for each output, when values were computed.
    figures: tuple[Summary, ...] = ()
    #: The smaller op that the values were computed on.
    shrunk: Op | None = None

    @property
    def computed(self) -> bool:
        return bool(self.figures)


class RefusedError(Exception):
    """Jittor would not accept the op. `numbers` and `words` fill in the flaw's message."""

    def __init__(
        self, flaw: Flaw, *numbers: int, clash: Iterable[tuple[int, int]] = (), **words: object
    ) -> None:
        message = flaw.value.filled(**dict(zip("ab", numbers, strict=False)), **words)
        super().__init__(message.en)
        self.refusal = Refusal(flaw, message, tuple(clash), numbers)


class UnsupportedError(Exception):
    """The engine cannot tell what Jittor would do."""

    def __init__(self, note: Text) -> None:
        super().__init__(note.en)
        self.note = note
