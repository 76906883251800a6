"""What a reader makes of a stretch of the log."""

from typing import Literal, NamedTuple

from msgspec import Struct

from jtriage.model.events import Event, Frame
from jtriage.model.observed import Phase

#: How a block stands to its neighbours:
#: - `aside`: no failure, such as an info record or a compiler's warning.
#: - `compiler`: an error of a compiler, a linker or the shell, which a failed command may follow.
#: - `traceback`: Python frames, with whatever they end in.
#: - `chained`: a traceback that Python says follows from the one before.
#: - `error`: an error with no frames before it.
#: - `ending`: how the process died. After a failure it is that failure's noise; alone it is the failure.
#: - `message`: another program's error.
#: - `success`: the process is said to have ended with status 0.
Role = Literal["aside", "compiler", "traceback", "chained", "error", "ending", "message", "success"]


class Reason(Struct, frozen=True):
    at: int  # the index of the deciding piece
    message: str
    phase: Phase
    cut: bool = False  # it says that something failed, but not why
    closing: bool = False  # it is the word of whatever started the process, so the log is not cut short


class Block(NamedTuple):
    role: Role
    start: int  # piece indexes
    stop: int
    events: tuple[Event, ...] = ()
    reason: Reason | None = None
    #: Where the failing op was written, if Jittor traced that.
    origin: tuple[Frame, ...] = ()
