"""Rules as loaded, and what matching them yields. docs/rules.md describes the file format."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, Literal, NamedTuple

from jtriage.model.language import Text
from jtriage.model.observed import Failure
from jtriage.model.report import Confidence, Evidence, Fault, Severity

Conditions = Mapping[str, Any]
#: An `event` name with the tests on its fields, as the rule file has them.
EventTest = Mapping[str, Any]

_NONE: Mapping[str, Any] = MappingProxyType({})
STRENGTH: Mapping[Confidence, int] = {"possible": 0, "likely": 1, "certain": 2}


class Expectation(NamedTuple):
    """What a rerun finds if a diagnosis is right. A named probe is expected to fail."""

    op: Literal["fails", "runs", "rounding", "memory"] | None = None
    probe: str | None = None


class Match(NamedTuple):
    test: EventTest
    confidence: Confidence = "possible"
    also: tuple[EventTest, ...] = ()
    without: tuple[EventTest, ...] = ()
    when: Conditions = _NONE
    needs: Conditions = _NONE
    given: Conditions = _NONE
    fallback: bool = False
    ask: str | None = None
    note: Text | None = None
    tag: str | None = None
    fault: Fault | None = None
    severity: Severity | None = None
    expects: Expectation | None = None

    @property
    def on_environment(self) -> bool:
        """The conditions alone decide, and no line of the log."""
        return bool(self.test["event"] == "environment")


class RemedyRule(NamedTuple):
    text: Text
    kind: Literal["fix", "workaround"]
    basis: Literal["verified", "reported", "untested"]
    verified_on: str | None = None
    command: str | Mapping[str, str] | None = None
    env: Mapping[str, str] = _NONE
    release: str | None = None
    risk: Literal["deletes", "driver"] | None = None
    when: Conditions = _NONE
    given: Conditions = _NONE
    tags: tuple[str, ...] = ()


class Rule(NamedTuple):
    id: str
    area: str  # its folder, or "yours"
    fault: Fault
    title: Text
    explanation: Text
    severity: Severity = "error"
    matches: tuple[Match, ...] = ()
    remedies: tuple[RemedyRule, ...] = ()
    affects: str | None = None
    applies: Conditions | None = None
    overrides: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()
    expects: Expectation | None = None
    check: str | None = None
    does_not_help: Text | None = None
    sources: tuple[str, ...] = ()


class Herring(NamedTuple):
    id: str
    why: Text
    matches: tuple[Match, ...]
    only_for: tuple[str, ...] = ()
    except_for: tuple[str, ...] = ()


class Question(NamedTuple):
    id: str
    text: Text
    command: str | Mapping[str, str] | None = None
    facts: tuple[str, ...] = ()  # what the answer would settle


class Candidate(NamedTuple):
    """A cause proposed for one run."""

    rule: Rule
    run: int
    confidence: Confidence
    severity: Severity
    basis: Literal["rule", "label", "similar"] = "rule"
    match: Match | None = None
    evidence: tuple[Evidence, ...] = ()
    failures: tuple[Failure, ...] = ()  # that it explains, the deciding one first
    times: int = 1
    captures: Mapping[str, str] = _NONE
    unknown: tuple[str, ...] = ()  # the facts whose absence lowered the confidence
    other_release: bool = False  # the run's Jittor is known to lie outside the rule's `affects`
    measured: tuple[int, ...] = ()  # the numbers of the run's measurements that decide it

    @property
    def strength(self) -> int:
        return STRENGTH[self.confidence]

    @property
    def expects(self) -> Expectation | None:
        return (self.match and self.match.expects) or self.rule.expects


class Distraction(NamedTuple):
    """A line that a red herring matched."""

    herring: Herring
    run: int
    line: int
    captures: Mapping[str, str]
