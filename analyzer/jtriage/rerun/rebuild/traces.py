"""What one failure shows of its op, and what is rebuilt from that."""

import re
from functools import cached_property

from msgspec import Struct

from jtriage.catalogue.owners import jittor_module
from jtriage.model.events import Check, Frame, OpBlock, Traceback
from jtriage.model.language import Text
from jtriage.model.observed import Failure, Run
from jtriage.model.ops import Flaw, Op, Operand
from jtriage.rerun.rebuild.source_calls import Call, read_calls

#: Pattern parts. A shape must show its closing bracket, so a cut one never matches.
NUMBER = r"(-?\d{1,30})"
SHAPE = r"\[((?: ?-?\d{1,30} ?,){0,12}(?: ?-?\d{1,30})?) ?\]"

_LONGEST_MESSAGE = 2000
_MOST_EVENTS = 12


class Rebuilt(Struct, frozen=True):
    """The failing op, as far as a log gives it."""

    op: Op
    #: What the check that fails in the log may object to; empty if it shows none.
    flaws: tuple[Flaw, ...] = ()
    #: The log gives, whole, all that decides the check. Only then can a rerun contradict a diagnosis.
    firm: bool = False
    #: The operands stand in for the user's own Vars, so no fix can be read from them.
    stand_in: bool = False
    #: `op` only lists the ops of this fused group, which the engine runs one by one.
    group: OpBlock | None = None


class Lack(Struct, frozen=True):
    """The failure involves an op, but the log does not give enough to rebuild it."""

    text: Text


def sizes(listed: str) -> tuple[int, ...]:
    return tuple(int(size) for size in listed.split(",") if size.strip())


def floats(*shape: int) -> Operand:
    return Operand("float32", shape)


class Traces:
    def __init__(self, failure: Failure, run: Run) -> None:
        self.failure = failure
        self.release = run.environment.jittor or run.environment.jittor_range
        tracebacks = [event for event in failure.events if isinstance(event, Traceback)]
        own = next((t for t in tracebacks if t.lines[0] <= failure.line <= t.lines[1]), None)
        traceback = own or next(reversed(tracebacks), None)
        self.frames: tuple[Frame, ...] = traceback.frames if traceback else ()
        self.exception = traceback.exception if traceback else None
        #: `help(jt.ops.reshape)` gives "reshape", `help(jt.__add__)` gives "add".
        self.binding = (traceback.binding or "").rpartition(".")[2].strip("_*") if traceback else ""
        checks = [event for event in failure.events if isinstance(event, Check)][:_MOST_EVENTS]
        messages = [f"{check.condition} {check.message}" for check in checks]
        messages += [failure.message, traceback.message if traceback else ""]
        self.said = "\n".join(" ".join(message[:_LONGEST_MESSAGE].split()) for message in messages)

    def find(self, anchor: str, pattern: str) -> re.Match[str] | None:
        """`anchor` is a literal part of the pattern, which spares most failures its compilation."""
        return re.search(pattern, self.said) if anchor in self.said else None

    @property
    def last_code(self) -> str:
        """The innermost quoted line, without its spaces."""
        return "".join(self.frames[-1].code.split()) if self.frames else ""

    @property
    def inside_a_layer(self) -> bool:
        """The op was written in Jittor's own Python, on Vars that the user never sees."""
        last = self.frames[-1] if self.frames else None
        return bool(last and jittor_module(last).count("/") == 1 and not last.function.endswith("loss"))

    @property
    def in_a_loss(self) -> bool:
        """The op is written in a loss function, or on a line that computes a loss."""
        return any(
            re.search(r"(?i)loss|criterion", f"{each.function} {each.code}") for each in self.frames[-1:]
        )

    def passed_through(self, function: str) -> bool:
        return any(frame.function == function for frame in self.frames[-4:])

    @cached_property
    def calls(self) -> tuple[Call, ...]:
        location = self.failure.location
        own = [f for f in self.frames if location and (f.file, f.source_line) == location[:2]]
        return read_calls(own[-1].code) if own else ()

    def call(self, *names: str) -> Call | None:
        """The call by one of these names on the user's own line, if there is exactly one."""
        calls = [call for call in self.calls if call.name in names]
        calls = [call for call in calls if call.applied_to] or calls
        return calls[0] if len(calls) == 1 else None

    def operand_of(self, *names: str) -> Operand | None:
        call = self.call(*names)
        return call.operand if call else None
