"""Rules as loaded, and what matching them yields.

The Structs are the schema of the rule files: a field is a key, required unless it has a default.
docs/rules.md says what each means.
"""

from collections.abc import Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple

from msgspec import Raw, Struct, field

from jtriage.model.language import Lang, Text
from jtriage.model.observed import Failure
from jtriage.model.report import Confidence, Edit, Evidence, Fault, Remedy, Severity

if TYPE_CHECKING:
    from jtriage.model.capture import Capture

STRENGTH: Mapping[Confidence, int] = {"possible": 0, "likely": 1, "certain": 2}
#: Bundled folders that hold no rules, and are opened on need.
KEYED_TABLES = ("answers", "plans", "porting", "search", "sites", "trials")
#: Marks a field that is worked out when the file is read, and is no key of it.
DERIVED = "derived"
#: The area of the user's own rules. No look-up takes their place.
YOURS = "yours"

System = Literal["linux", "windows", "macos"]
#: Why a remedy can have no trial. docs/trials.md says what each means.
Obstacle = Literal["windows", "macos", "gpu", "driver", "download", "machine", "no-step"]
Versions = Annotated[str, "a range of versions"]
Conditions = Annotated[Mapping[str, Any], "tests by fact"]
StatedFacts = Annotated[Mapping[str, Any], "values by fact"]
Command = Annotated[str | Mapping[str, str], "one command, or one for each system"]


class _Table(Struct, frozen=True, omit_defaults=True):
    pass


class Expectation(_Table, frozen=True):
    """What a rerun finds if a diagnosis is right. A named probe is expected to fail."""

    op: Literal["fails", "runs", "rounding", "memory"] | None = None
    probe: str | None = None


class EventTest(_Table, frozen=True):
    """In a file, each field of the event is a key too; here they are sorted by how they are tested."""

    event: str
    patterns: Annotated[Mapping[str, str], DERIVED] = {}
    numbers: Annotated[Mapping[str, tuple[str, ...]], DERIVED] = {}  # comparisons, of which one must hold
    switches: Annotated[Mapping[str, bool], DERIVED] = {}


class Companion(EventTest, frozen=True):
    same_failure: bool = False
    shown: bool = True


class Sign(EventTest, frozen=True):
    """An event in its context. This is all that a red herring's match has."""

    also: tuple[Companion, ...] = field(default=(), name="with")
    without: tuple[Companion, ...] = ()
    when: Conditions = field(default_factory=dict)
    given: Conditions = field(default_factory=dict)
    cues: Annotated[tuple[str, ...], DERIVED] = ()  # phrases, one of which is in any event that passes


class Match(Sign, frozen=True, kw_only=True):
    confidence: Confidence
    needs: Conditions = field(default_factory=dict)
    fallback: bool = False
    ask: str | None = None
    note: Text | None = None
    tag: str | None = None
    fault: Fault | None = field(default=None, name="set_fault")
    severity: Severity | None = field(default=None, name="set_severity")
    expects: Expectation | None = None

    @property
    def on_environment(self) -> bool:
        """The conditions alone decide, and no line of the log."""
        return self.event == "environment"


class RemedyRule(_Table, frozen=True):
    text: Text
    kind: Literal["fix", "workaround"]
    basis: Literal["verified", "reported", "untested"]
    trial: str | None = None
    untried: Obstacle | None = None
    verified_on: System | None = None
    command: Command | None = None
    env: Mapping[str, str] = {}
    lasting: bool = False
    release: Versions | None = None
    risk: Literal["deletes", "driver"] | None = None
    when: Conditions = field(default_factory=dict)
    given: Conditions = field(default_factory=dict)
    tags: tuple[str, ...] | None = None


class Example(_Table, frozen=True):
    log: str | None = None
    facts: StatedFacts = field(default_factory=dict)
    fires: bool = True
    confidence: Confidence | None = None


class Rule(_Table, frozen=True):
    id: Annotated[str, DERIVED]
    area: Annotated[str, DERIVED]  # its folder, or "yours"
    fault: Fault
    title: Text
    explanation: Text
    matches: tuple[Match, ...] = field(name="match")
    severity: Severity = "error"
    remedies: tuple[RemedyRule, ...] = field(default=(), name="remedy")
    affects: Versions | None = None
    applies: Conditions | None = None
    overrides: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()
    expects: Expectation | None = None
    check: str | None = None
    does_not_help: Text | None = None
    sources: tuple[str, ...] = ()
    examples: tuple[Example, ...] = field(default=(), name="example")


class Herring(_Table, frozen=True):
    id: Annotated[str, DERIVED]
    why: Text
    matches: tuple[Sign, ...] = field(name="match")
    only_for: tuple[str, ...] = ()
    except_for: tuple[str, ...] = ()
    sources: tuple[str, ...] = ()
    examples: tuple[Example, ...] = field(default=(), name="example")


class Question(_Table, frozen=True):
    id: Annotated[str, DERIVED]
    text: Text
    command: Command | None = None
    facts: tuple[str, ...] = ()  # what the answer would settle


class Bundle(Struct):
    """What a scan needs of one folder of rule files, which leaves out their examples."""

    rules: dict[str, Rule] = field(default_factory=dict)
    herrings: dict[str, Herring] = field(default_factory=dict)
    questions: dict[str, Question] = field(default_factory=dict)
    tables: dict[str, Any] = field(default_factory=dict)
    phrases: dict[str, list[str]] = field(default_factory=dict)  # that each pattern needs
    outlines: dict[str, Raw] = field(default_factory=dict)  # by pattern, as JSON: a scan needs few
    problems: list[Text] = field(default_factory=list)


class Suggestion(NamedTuple):
    """A remedy that was worked out for one failure."""

    text: Text
    basis: Literal["verified", "reported", "untested"] = "untested"
    kind: Literal["fix", "workaround"] = "fix"
    command: str | None = None
    caution: Text | None = None
    edits: tuple[Edit, ...] = ()
    trial: str | None = None

    def said(self, lang: Lang) -> Remedy:
        caution = self.caution.say(lang) if self.caution else None
        return Remedy(
            self.text.say(lang), self.command, self.kind, self.basis, caution, self.edits, self.trial
        )


class Advice(NamedTuple):
    """What a look-up says of one failure. It replaces the general texts of the cause's rule."""

    title: Text
    explanation: Text
    remedies: tuple[Suggestion, ...] = ()
    fault: Fault | None = None


class Candidate(NamedTuple):
    """A cause proposed for one run."""

    rule: Rule
    run: int
    confidence: Confidence
    severity: Severity
    basis: Literal["rule", "label", "similar"] = "rule"
    match: Match | None = None
    place: int = 0  # of the match in its file
    evidence: tuple[Evidence, ...] = ()
    failures: tuple[Failure, ...] = ()  # that it explains, the deciding one first
    times: int = 1
    captures: Mapping[str, str] = MappingProxyType({})
    unknown: tuple[str, ...] = ()  # the facts whose absence lowered the confidence
    other_release: bool = False  # the run's Jittor is known to lie outside the rule's `affects`
    measured: tuple[int, ...] = ()  # the numbers of the run's measurements that decide it
    advice: Advice | None = None
    survived: bool = False  # an error that the program went on from
    capture: "Capture | None" = None

    @property
    def strength(self) -> int:
        return STRENGTH[self.confidence]

    @property
    def fault(self) -> Fault:
        return (self.advice and self.advice.fault) or (self.match and self.match.fault) or self.rule.fault

    @property
    def expects(self) -> Expectation | None:
        return (self.match and self.match.expects) or self.rule.expects


class Distraction(NamedTuple):
    """A line that a red herring matched."""

    herring: Herring
    place: int  # of the match in its file
    run: int
    line: int
    captures: Mapping[str, str]
