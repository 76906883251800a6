"""What is known of a failure before any rule is tried: repaired lines, runs, and measurements."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from jtriage.model.events import Event
from jtriage.model.jsonable import INTERNAL
from jtriage.model.language import Text


class Line(NamedTuple):
    """A repaired line. Numbers count from 1 in the text as the user gave it.

    Lines rejoined from a hard wrap have `last > number`. Lines split from one share a number.
    """

    number: int
    text: str
    last: int


class Remark(NamedTuple):
    """Something that the user should know about the scan itself; it becomes a notice."""

    id: str
    text: Text


@dataclass(frozen=True, slots=True)
class Paste:
    #: Every kept line is in exactly one segment: one process run with the prose round it.
    segments: tuple[tuple[Line, ...], ...]
    remarks: tuple[Remark, ...] = ()
    from_picture: bool = False


Phase = Literal["compile", "execute", "exception", "signal", "mismatch", "message"]
#: The values of `Environment.os`, as people write them.
SYSTEMS = {"linux": "Linux", "windows": "Windows", "macos": "macOS"}


@dataclass(frozen=True)
class Environment:
    """None, or empty, where unknown."""

    jittor: str | None = None
    jittor_range: str | None = None  # ">=1.3.9,<1.3.10", where only that is known
    os: str | None = None  # linux, windows, macos
    python: str | None = None
    numpy: str | None = None
    compiler: str | None = None  # "g++ 12.2.0", "cl 19.29.30133", "clang 14.0.0"
    cuda_enabled: bool | None = None  # a CUDA build; `Found nvcc` alone does not show that
    nvcc: str | None = None
    driver_cuda: str | None = None
    cudnn: str | None = None
    archs: tuple[int, ...] = ()
    project: str | None = None
    inferred: tuple[str, ...] = ()  # the fields above that were worked out, not printed
    #: Further facts that rules may test, by the names in docs/rules.md.
    facts: Mapping[str, str | bool] = field(default_factory=dict, metadata=INTERNAL)
    #: Probed on the live machine by `jtriage doctor`, not read from a log.
    measured: bool = field(default=False, metadata=INTERNAL)


class Location(NamedTuple):
    """The user's last own frame."""

    file: str
    line: int | None
    forced: bool  # lazy work was only forced here; it was written earlier


@dataclass(frozen=True, eq=False)
class Failure:
    """One thing that went wrong, with its wrappers unwrapped and its repeats folded in."""

    line: int  # the deciding line
    text: str  # that line, repaired
    message: str  # the innermost reason, without any record prefix
    template: str  # the message without paths, names and numbers
    fingerprint: str
    phase: Phase
    events: tuple[Event, ...]  # all that belong to it, those of its repeats too, in log order
    count: int = 1
    cut: bool = False  # the paste shows that something failed, but not the reason
    location: Location | None = None


@dataclass(frozen=True, eq=False)
class Run:
    lines: tuple[int, int]  # from the first to the last line of program output
    environment: Environment
    events: tuple[Event, ...]
    failures: tuple[Failure, ...] = field(default=(), metadata=INTERNAL)
    #: The whole segment, prose included.
    text: tuple[Line, ...] = field(default=(), metadata=INTERNAL)
    #: The lines of `text` that a person wrote.
    prose: tuple[Line, ...] = field(default=(), metadata=INTERNAL)
    #: False for a segment of prose or code alone.
    is_log: bool = field(default=True, metadata=INTERNAL)
    #: The output stops before it shows either a failure or any work done (a banner alone, say).
    cut: bool = field(default=False, metadata=INTERNAL)
    #: The line at which parsing stopped, because the run holds too many errors to read them all.
    unread_from: int | None = field(default=None, metadata=INTERNAL)
