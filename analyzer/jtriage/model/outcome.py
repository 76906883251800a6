"""What the engine made of an op. It says what happened, never why the user's program failed."""

from typing import Literal, NamedTuple

from jtriage.model.language import Text
from jtriage.model.ops import Op, Operand

State = Literal["ran", "raised", "unsupported"]

#: The kind of check that refused an op.
Check = Literal[
    "broadcast",  # two sizes differ and neither is 1
    "inner-size",  # matmul or linear: the summed axes differ
    "batch-size",  # matmul: the leading axes differ
    "channels",  # convolution or batch norm: input and weight disagree
    "output-size",  # convolution: the kernel leaves no output
    "window",  # pooling: the input is not larger than the window
    "rank",  # an operand has the wrong number of axes
    "rank-limit",  # more than ten axes
    "negative-size",
    "element-count",  # reshape
    "unknown-sizes",  # reshape: more than one -1
    "concat-size",
    "assign-shape",  # setitem: the value does not fit the slice
    "index-range",  # an integer index, or the start of a slice
    "index-count",  # more indices than axes
    "unchecked-index",  # a listed index is out of range; Jittor does not check, and may crash
    "dim-range",
    "axes",  # transpose: not a permutation
    "squeeze-size",
    "not-scalar",  # item
    "dtype",  # an unknown dtype, or one that the op does not compile for
    "expression",  # reindex: an index expression that does not compile
    "argument",  # a stride, a padding or a group count that Jittor rejects
]


class Refusal(NamedTuple):
    check: Check
    message: Text
    #: The (input, axis) pairs at fault, where the check is about the op's own inputs.
    clash: tuple[tuple[int, int], ...] = ()
    #: What the check compared: two sizes, two element counts, or an index and its axis's size.
    numbers: tuple[int, ...] = ()


class Figures(NamedTuple):
    """A summary of one output's values. The statistics cover the finite ones, and are 0 without any."""

    elements: int
    non_finite: int
    minimum: float
    maximum: float
    mean: float


class Outcome(NamedTuple):
    state: State
    #: Always those of the op as given, even when values came from a shrunken case.
    outputs: tuple[Operand, ...] = ()
    refusal: Refusal | None = None
    #: What is unsupported, or how the case was shrunk, or why no values were computed.
    note: Text | None = None
    #: One for each output, when values were computed.
    figures: tuple[Figures, ...] = ()
    #: The smaller op that the values were computed on.
    shrunk: Op | None = None

    @property
    def computed(self) -> bool:
        return bool(self.figures)
