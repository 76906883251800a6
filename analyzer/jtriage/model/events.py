"""The typed things that a log says. Fields not marked `Internal` are published in the report."""

from typing import Literal

from msgspec import Struct

from jtriage.model.jsonable import Internal
from jtriage.model.ops import Operand

Owner = Literal["user", "jittor", "library"]


class Frame(Struct, frozen=True):
    """A Python frame, outermost first in a traceback; or a native frame, innermost first."""

    file: str
    source_line: int | None
    function: str
    code: str  # the quoted source line; empty when the log has none
    line: int  # where the log shows it: the quoted source line if there is one
    owner: Internal[Owner] = "library"
    #: The further lines of a statement that begins with `code`, as far as the log shows them.
    continued: Internal[tuple[str, ...]] = ()

    @property
    def statement(self) -> str:
        return "\n".join((self.code, *self.continued))


class Event(Struct, frozen=True, kw_only=True, eq=False):
    kind: str
    lines: tuple[int, int]
    #: The one line that says the most.
    line: Internal[int]


class Record(Event, frozen=True, kw_only=True):
    """`[f 0117 03:55:26.195831 60 file.cc:128] message`. A nested record is an event of its own."""

    kind: str = "record"
    level: str
    file: str
    source_line: int | None
    message: str  # with its continuation lines, without the records nested in it


class Command(Event, frozen=True, kw_only=True):
    kind: str = "command"
    tool: str  # nvcc, cl, g++, clang
    sources: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()
    defines: tuple[str, ...] = ()
    archs: tuple[int, ...] = ()
    libraries: tuple[str, ...] = ()  # bare names: jittor_core, not jittor_core.cp39-win_amd64
    status: int | None = None  # as printed
    exit_code: int | None = None  # decoded from the status
    signal: int | None = None  # decoded from the status
    whole: bool = False  # the command was pasted to its end, so what it lacks is really absent


class Diagnostic(Event, frozen=True, kw_only=True):
    kind: str = "diagnostic"
    tool: str  # nvcc, cl, link, g++, clang, ld, sh
    severity: Literal["error", "warning", "note"]
    code: str | None = None
    file: str | None = None
    source_line: int | None = None
    message: str
    detail: Internal[str] = ""  # the quoted source and argument types under it


class Traceback(Event, frozen=True, kw_only=True):
    """Frames, an exception, or both: pastes often hold only one of the two."""

    kind: str = "traceback"
    frames: tuple[Frame, ...] = ()
    exception: str | None = None
    message: str = ""
    binding: str | None = None  # X of the `help(jt.X)` wrapper
    test: str | None = None  # the unittest that it belongs to


class OpBlock(Event, frozen=True, kw_only=True):
    kind: str = "op"
    phase: Literal["compile", "execute"]
    ops: tuple[str, ...] = ()
    inputs: tuple[Operand, ...] = ()
    outputs: tuple[Operand, ...] = ()
    jit_file: str | None = None  # the base name


class Check(Event, frozen=True, kw_only=True):
    """`Check failed: condition  message`; the plea to report the issue is left out of `message`."""

    kind: str = "check"
    condition: str
    message: str
    file: str | None = None


class GpuError(Event, frozen=True, kw_only=True):
    kind: str = "gpu-error"
    library: str  # cuda, cudnn, cublas, curand, cufft, cusparse, nccl, cutt
    code: int | None = None
    name: str
    call: str | None = None


class Signal(Event, frozen=True, kw_only=True):
    kind: str = "signal"
    number: int | None = None
    address: str | None = None  # "0x0" for null, however it was printed
    frames: tuple[Frame, ...] = ()
    message: str = ""
    #: Who announced it, and the reason given, as rules/facts/endings.tsv names them.
    reporter: Internal[str] = ""
    why: Internal[str] = ""


class MemoryTable(Event, frozen=True, kw_only=True):
    """What `display_memory_info` prints. Sizes are in bytes."""

    kind: str = "memory"
    gpu_total: int | None = None
    gpu_held: int | None = None  # by Jittor, in use or cached
    gpu_free: int | None = None
    held_vars: int | None = None  # that Python refers to
    live_vars: int | None = None  # those, and the ones that the graph needs
    live_ops: int | None = None


class Mismatch(Event, frozen=True, kw_only=True):
    kind: str = "mismatch"
    test: str | None = None
    mismatched: int | None = None
    total: int | None = None
    max_abs: float | None = None
    max_rel: float | None = None
    rtol: float | None = None
    atol: float | None = None
    message: Internal[str] = ""
