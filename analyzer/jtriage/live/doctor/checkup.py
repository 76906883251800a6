"""Puts what was observed to the rules that `scan` uses."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from jtriage.live.doctor.machine import Observation
from jtriage.model.language import Lang, Text
from jtriage.model.observed import Environment, Remark, Run
from jtriage.model.report import Evidence, Finding, Report
from jtriage.pipeline import diagnose
from jtriage.rules import Rulebook, load_rulebook
from jtriage.rules.facts import TABLE_FACTS, facts_of

UNCHECKED = "not-checked"
_COULD_NOT_TELL = Text("{subject} could not be checked: {why}", "{subject}：没能检查（{why}）")
#: Conditions that say where a rule applies, not what is wrong.
_CONTEXT = (("cuda", True), ("nvcc_found", True), ("paths_usable", True))


class Checkup(NamedTuple):
    observations: Sequence[Observation]
    #: The evidence of its findings is observations, numbered from 1.
    report: Report


def conclude(observations: Sequence[Observation], lang: Lang) -> Checkup:
    rulebook, environment = load_rulebook(), _environment(observations)
    remarks = [
        Remark(UNCHECKED, _COULD_NOT_TELL.filled(subject=each.subject, why=each.found))
        for each in observations
        if each.unsure
    ]
    run = Run((1, len(observations)), environment, events=())
    report = diagnose([run], lang=lang, remarks=remarks, use_labels=False, rulebook=rulebook)
    findings = [
        _with_evidence(finding, set(_deciding(finding.cause, environment, rulebook)), observations, lang)
        for finding in report.findings
    ]
    return Checkup(observations, replace(report, findings=tuple(sorted(findings, key=_urgency))))


def _urgency(finding: Finding) -> tuple[bool, bool, float]:
    """Among equals, the order of the rows: a missing Jittor is mended before its CUDA."""
    row = min((evidence.line for evidence in finding.evidence), default=float("inf"))
    return finding.severity != "error", not finding.confident, row


def _environment(observations: Sequence[Observation]) -> Environment:
    facts = {name: value for each in observations for name, value in each.facts.items() if value is not None}
    fields = {name: facts.pop(name, None) for name in ("jittor", "os", "python", "numpy")}
    fields |= {name: facts.pop(name, None) for name in ("nvcc", "driver_cuda", "cudnn")}
    compiler = " ".join(filter(None, [facts.pop("compiler", None), facts.pop("compiler_version", None)]))
    cuda, archs = facts.pop("cuda", None), facts.pop("arch", ())
    return Environment(
        **fields, compiler=compiler or None, cuda_enabled=cuda, archs=archs, facts=facts, measured=True
    )


def _deciding(cause: str, environment: Environment, rulebook: Rulebook) -> Iterator[str]:
    """The names of the facts that made this rule fire."""
    rule, facts = rulebook.rules[cause], facts_of(environment, rulebook.tables)
    for match in rule.matches:
        if match.on_environment and facts.prove(match.given, rule.affects):
            for fact, wanted in match.given.items():
                if fact != "os" and (fact, wanted) not in _CONTEXT:
                    yield from TABLE_FACTS.get(fact, (fact,))


def _with_evidence(
    finding: Finding, deciding: set[str], observations: Sequence[Observation], lang: Lang
) -> Finding:
    evidence = tuple(
        Evidence(number, f"{each.subject.say(lang)}: {each.found.say(lang)}")
        for number, each in enumerate(observations, 1)
        if deciding.intersection(each.facts)
    )
    return replace(finding, evidence=evidence)
