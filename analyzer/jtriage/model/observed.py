"""What is known of a failure before any rule is tried: repaired lines, runs, and measurements."""

from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import Any, Literal, NamedTuple

from msgspec import Struct, field
from msgspec.structs import replace

from jtriage.model.events import Event
from jtriage.model.jsonable import Internal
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


class Paste(Struct, frozen=True):
    #: Every kept line is in exactly one segment: one process run with the prose round it.
    segments: tuple[tuple[Line, ...], ...]
    remarks: tuple[Remark, ...] = ()
    from_picture: bool = False


Phase = Literal["compile", "execute", "exception", "signal", "mismatch", "message"]
#: The values of `Environment.os`, as people write them.
SYSTEMS = {"linux": "Linux", "windows": "Windows", "macos": "macOS"}
_FIELD_OF_FACT = {
    **{name: name for name in ("jittor", "os", "python", "numpy", "compiler", "project")},
    **{name: name for name in ("nvcc", "driver_cuda", "cudnn")},
    "cuda": "cuda_enabled",
    "arch": "archs",
}


class Environment(Struct, frozen=True):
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
    facts: Internal[Mapping[str, str | bool]] = field(default_factory=dict)

    def as_facts(self) -> dict[str, Any]:
        """What is known, by the names that a rule's conditions use."""
        compiler, _, compiler_version = (self.compiler or "").partition(" ")
        named = {fact: getattr(self, name) for fact, name in _FIELD_OF_FACT.items()}
        named |= {"jittor": self.jittor or self.jittor_range, "compiler": compiler}
        named |= {"compiler_version": compiler_version, **self.facts}
        return {fact: value for fact, value in named.items() if value not in (None, "", ())}

    def with_facts(self, facts: Mapping[str, Any]) -> "Environment":
        """The inverse of `as_facts`. These facts replace what was known."""
        others = {fact: value for fact, value in facts.items() if value is not None}
        fields = {name: others.pop(fact) for fact, name in _FIELD_OF_FACT.items() if fact in others}
        if version := others.pop("compiler_version", None):
            fields["compiler"] = f"{fields.get('compiler', '')} {version}".strip()
        inferred = tuple(name for name in self.inferred if name not in fields)
        return replace(self, **fields, inferred=inferred, facts={**self.facts, **others})


class Measurement(NamedTuple):
    """What was found on the live machine. `facts` are named as in a rule's conditions; None is unknown."""

    subject: Text
    found: Text
    facts: Mapping[str, Any] = MappingProxyType({})
    #: It could not be told, and `found` says why.
    unsure: bool = False
    #: The output of a trial that failed.
    log: str = ""


class Location(NamedTuple):
    """The user's last own frame."""

    file: str
    line: int | None
    forced: bool  # lazy work was only forced here; it was written earlier


class Failure(Struct, frozen=True, eq=False):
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
    closing: bool = False  # it is only a failing exit status


Stance = Literal["reported", "supposed", "denied"]


class Mention(NamedTuple):
    """A person's sentence or clause, which may quote an error."""

    line: Line
    text: str
    #: Whether they say that they got the error, only that one might, or that they did not.
    stance: Stance
    #: The stretches that may be a program's words, and the events that those hold.
    quotations: tuple[str, ...]
    events: tuple[Event, ...]


class Run(Struct, frozen=True, eq=False):
    lines: tuple[int, int]  # from the first to the last line of program output
    environment: Environment
    events: tuple[Event, ...]
    failures: Internal[tuple[Failure, ...]] = ()
    #: The whole segment, prose included.
    text: Internal[tuple[Line, ...]] = ()
    #: The lines of `text` that a person wrote.
    prose: Internal[tuple[Line, ...]] = ()
    #: The lines of `text` that are source code, other than the failing statement of a frame.
    source: Internal[frozenset[Line]] = frozenset()
    mentions: Internal[tuple[Mention, ...]] = ()
    #: False for a segment of prose or code alone.
    is_log: Internal[bool] = True
    #: The output stops before it shows either a failure or any work done (a banner alone, say).
    cut: Internal[bool] = False
    #: The program got past starting up.
    shows_work: Internal[bool] = False
    #: The lines of the errors that the program went on from. They are no failures.
    survived: Internal[frozenset[int]] = frozenset()
    #: Those errors, folded as failures are, in a run that has no failure.
    passed: Internal[tuple[Failure, ...]] = ()
    #: The lines after which the program is seen to go on with its work.
    went_on: Internal[range] = range(0)
    #: The line at which parsing stopped, because the run holds too many errors to read them all.
    unread_from: Internal[int | None] = None
    #: The JSON of each block that `jtriage run` wrote.
    captures: Internal[tuple[str, ...]] = ()
    #: Only for the run that stands for a machine and no log. Its lines are these, numbered from 1.
    measurements: Internal[tuple[Measurement, ...]] = ()
    #: The output of something that was tried on that machine.
    is_trial: Internal[bool] = False


#: The text of a file that a traceback names, or None if it cannot be read.
SourceReader = Callable[[str], str | None]


class Observed(Struct, frozen=True, kw_only=True):
    """All that a diagnosis starts from: a log's runs, measurements of the machine, or both."""

    runs: tuple[Run, ...] = ()
    measurements: tuple[Measurement, ...] = ()
    #: What the measurements' logs hold.
    trials: tuple[Run, ...] = ()
    #: Of a command whose whole output was seen; negative for a signal.
    exit_status: int | None = None
    source: str | None = None
    remarks: tuple[Remark, ...] = ()
    from_picture: bool = False
    #: Only for a command that was run on this machine. A path in a log is never opened.
    read_source: SourceReader | None = None

    def measured_runs(self) -> tuple[Run, ...]:
        """The runs, with the measured facts that their logs do not print; or the machine as a run."""
        if not self.measurements:
            return self.runs
        facts = {
            fact: value
            for each in self.measurements
            for fact, value in each.facts.items()
            if value is not None
        }
        if not self.runs:
            lines = (1, len(self.measurements))
            machine = Run(lines, Environment().with_facts(facts), (), measurements=self.measurements)
            tried = (replace(run, environment=machine.environment, is_trial=True) for run in self.trials)
            return (machine, *tried)
        return tuple(replace(run, environment=_completed(run.environment, facts)) for run in self.runs)


def _completed(environment: Environment, facts: Mapping[str, Any]) -> Environment:
    """The log knows best what it ran on, where it says so itself."""
    printed = {
        fact
        for fact, name in _FIELD_OF_FACT.items()
        if getattr(environment, name) not in (None, ()) and name not in environment.inferred
    }
    return environment.with_facts({fact: value for fact, value in facts.items() if fact not in printed})
