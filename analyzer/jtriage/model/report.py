"""The answer to a scan, in one language. docs/report.md describes its JSON form."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal, NamedTuple

from msgspec import Struct

from jtriage.model.jsonable import Internal, jsonable
from jtriage.model.language import Lang
from jtriage.model.observed import Location, Run
from jtriage.model.ops import Op, Operand

SCHEMA = 1

Status = Literal["diagnosed", "unexplained", "incomplete", "healthy", "no-log"]
Fault = Literal["code", "setup", "jittor", "other", "unclear"]
Confidence = Literal["certain", "likely", "possible"]
Basis = Literal["verified", "reported", "untested"]
Severity = Literal["error", "warning"]
Verdict = Literal["reproduced", "cleared", "contradicted", "not-run"]


class Evidence(NamedTuple):
    line: int
    text: str


class SourceLine(NamedTuple):
    file: str
    line: int


class Edit(NamedTuple):
    """Replace the first `old` on that line by `new`."""

    file: str
    line: int
    old: str
    new: str
    #: The whole line, where it is known, so that a diff can show it.
    source: Internal[str] = ""


class Step(NamedTuple):
    text: str
    command: str | None  # one or more lines, for the user's shell
    basis: Basis
    trial: Internal[str | None] = None


class Plan(Struct, frozen=True, kw_only=True):
    """One recipe for a whole machine. A version is None where it is not needed, or is kept and unknown."""

    jittor: str | None = None
    python: str | None = None
    numpy: str | None = None
    cuda: str | None = None
    compiler: str | None = None
    basis: Basis  # the weakest of its steps
    steps: tuple[Step, ...]
    blocked: str | None = None  # why no release is known to work; the steps then give the nearest thing
    assumed: tuple[str, ...] = ()
    #: The changes in a sentence, or "" where no version changes.
    summary: Internal[str] = ""
    #: The cause behind `blocked`.
    hindrance: Internal[str | None] = None


def weakest(bases: Iterable[Basis]) -> Basis:
    return max(bases, key=("verified", "reported", "untested").index)


class Remedy(NamedTuple):
    text: str
    command: str | None
    kind: Literal["fix", "workaround"]
    basis: Basis
    caution: str | None = None  # what it deletes or changes, and where it was not tried
    edits: tuple[Edit, ...] = ()  # together they are one whole fix
    trial: str | None = None  # the recorded trial behind `verified`
    #: The plan that it stands for, which is shown in its place.
    plan: Internal[Plan | None] = None
    #: The releases that it calls for, where none of them works on this set-up.
    releases: Internal[str | None] = None


class Call(NamedTuple):
    """The failing call, as captured inside the program."""

    layer: str | None  # its attribute path below the top model
    type: str  # the layer's class, or the function's name
    attrs: Mapping[str, Any]
    inputs: tuple[Operand, ...]


class TrailStep(NamedTuple):
    label: str
    shapes: tuple[tuple[int, ...], ...]
    marks: tuple[tuple[int, int], ...]  # `[shape, axis]` pairs that hold the size at issue
    note: str | None
    at: SourceLine | None
    #: `entered` is where the wrong size comes in. The shapes of the `failing` step are its inputs.
    role: Literal["passed", "entered", "failing"]


class Rerun(NamedTuple):
    verdict: Verdict
    method: str
    detail: str
    op: Op | None = None
    assumed: tuple[str, ...] = ()
    #: `[input, axis]` pairs whose sizes clash, where the op was refused for its shapes.
    clash: tuple[tuple[int, int], ...] = ()


class Finding(Struct, frozen=True, kw_only=True):
    cause: str
    run: int
    runs: tuple[int, ...]
    count: int
    fault: Fault
    confidence: Confidence
    severity: Severity
    basis: Literal["rule", "label", "similar"]
    title: str
    explanation: str
    affects: str | None = None
    evidence: tuple[Evidence, ...] = ()
    location: Location | None = None
    edit_at: SourceLine | None = None  # the line to change; `location` is where it failed
    call: Call | None = None
    trail: tuple[TrailStep, ...] = ()
    remedies: tuple[Remedy, ...] = ()
    check: str | None = None  # a command that shows whether the fix worked
    does_not_help: str | None = None
    rerun: Rerun | None = None
    fingerprints: tuple[str, ...] = ()  # of the failures that it explains
    others: tuple["Finding", ...] = ()  # the same mistake in other runs, where it needs another fix

    @property
    def confident(self) -> bool:
        return self.confidence != "possible"


class FailureEntry(NamedTuple):
    run: int
    line: int
    text: str
    fingerprint: str


class Neighbour(NamedTuple):
    """A past report like the log at hand, described in the scan's language."""

    id: str
    url: str | None
    cause: str | None
    score: float  # calibrated, 0 to 1
    why: str
    worked: str | None = None
    failed: str | None = None
    summary: str = ""


class PortedName(NamedTuple):
    """What a name of PyTorch's is in Jittor."""

    name: str
    text: str
    basis: Literal["verified", "untested"]


class NamedCause(NamedTuple):
    id: str
    title: str


class AnswerStep(NamedTuple):
    """One case of a short answer: how to recognise it, and what to do."""

    text: str
    code: str | None = None
    basis: Literal["verified", "untested"] | None = None  # of the code
    causes: tuple[NamedCause, ...] = ()
    syntax: Internal[Literal["python", "shell"]] = "python"


class ShortAnswer(NamedTuple):
    """The answer to something that people ask with no log. The likeliest step comes first."""

    id: str
    title: str
    text: str
    steps: tuple[AnswerStep, ...]


class Ignore(NamedTuple):
    id: str
    line: int
    why: str


class Ask(NamedTuple):
    id: str
    text: str
    command: str | None = None


class Notice(NamedTuple):
    id: str
    text: str


class Report(Struct, frozen=True, kw_only=True):
    source: str | None = None
    status: Status
    runs: tuple[Run, ...] = ()
    findings: tuple[Finding, ...] = ()
    failures: tuple[FailureEntry, ...] = ()
    ignore: tuple[Ignore, ...] = ()
    similar: tuple[Neighbour, ...] = ()
    ask: tuple[Ask, ...] = ()
    notices: tuple[Notice, ...] = ()
    names: tuple[PortedName, ...] = ()  # that a text with no log asks about
    answers: tuple[ShortAnswer, ...] = ()  # to a text with no log
    plan: Plan | None = None
    lang: Internal[Lang] = "en"

    @property
    def headline(self) -> Finding | None:
        return self.findings[0] if self.findings else None

    @property
    def failed(self) -> bool:
        return self.status in ("diagnosed", "unexplained")

    def to_dict(self) -> dict[str, Any]:
        """The report as JSON data."""
        return {"schema": SCHEMA, **jsonable(self)}
