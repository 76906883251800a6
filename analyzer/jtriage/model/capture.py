"""What `run` worked out from a failing program. A saved log carries it, in neither language."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from msgspec import Struct

from jtriage.model.ops import Op
from jtriage.model.report import Call, Confidence, Edit, SourceLine
from jtriage.model.snapshot import Occasion


class Saying(NamedTuple):
    """A sentence of `captured/sayings`, and its values: numbers, shapes, names and short pieces of code."""

    id: str
    values: Mapping[str, Any]


class Stage(Struct, frozen=True, omit_defaults=True):
    """A layer or an operation on the way to the failing call."""

    label: str  # a layer's path, or the user's own short expression
    shapes: tuple[tuple[int, ...], ...]  # that it gave; for the failing call, that it was given
    at: SourceLine | None = None
    #: The (shape, axis) pairs that hold the size at issue.
    marks: tuple[tuple[int, int], ...] = ()
    note: Saying | None = None
    entered: bool = False  # the wrong size enters here
    failing: bool = False


class Repair(Struct, frozen=True, omit_defaults=True):
    #: What to change and why. Its id is the kind of repair.
    saying: Saying
    edits: tuple[Edit, ...] = ()
    #: What became of the edited code on the engine.
    tried: Saying | None = None
    #: When to choose it, where another repair is plausible too.
    choice: Saying | None = None
    #: What the edits for the errors that would come next are for.
    further: tuple[Saying, ...] = ()


class Capture(Struct, frozen=True, omit_defaults=True):
    occasion: Occasion
    error: str = ""  # the exception's class
    call: Call | None = None
    at: SourceLine | None = None  # the user's line that made the call
    built: SourceLine | None = None  # the line that built the layer
    op: Op | None = None  # the call, as the engine takes it
    #: Python refused a shape, as in an unpacking or an assert, and does so too when the source is replayed.
    replayed: bool = False
    #: The cause, where the program's own output cannot show it or the investigation knows better.
    cause: str | None = None
    #: Of that cause. A call that the engine refuses is certain in any case.
    confidence: Confidence = "likely"
    #: What is wrong, in this program's own names and numbers.
    summary: tuple[Saying, ...] = ()
    trail: tuple[Stage, ...] = ()
    edit_at: SourceLine | None = None
    repairs: tuple[Repair, ...] = ()  # the likeliest first
