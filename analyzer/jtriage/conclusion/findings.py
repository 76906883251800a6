"""Words one cause as a finding."""

from collections.abc import Iterable, Sequence

from jtriage.conclusion.remedies import command_for, remedies_for
from jtriage.model import templates
from jtriage.model.facts import Facts
from jtriage.model.language import Lang, Text
from jtriage.model.report import Finding
from jtriage.model.rerun import Judgement
from jtriage.model.rules import Candidate, Rule

CONTRADICTED = Text(
    "A rerun disagrees with this diagnosis, so it is only possible.",
    "重跑的结果和这个判断不符，所以只能算有可能。",
)
BASIS_NOTES = {
    "label": Text("A maintainer gave this cause to the same failure.", "维护者给同样的报错标注过这个原因。"),
    "similar": Text(
        "No rule matches; this is the cause of a close past report.",
        "没有规则命中，这是一条相近的历史问题的原因。",
    ),
}


def heed(candidate: Candidate, judgement: Judgement) -> Candidate:
    """A contradicted diagnosis drops to `possible`."""
    return candidate._replace(confidence="possible") if _contradicts(judgement) else candidate


def _contradicts(judgement: Judgement) -> bool:
    return judgement.rerun is not None and judgement.rerun.verdict == "contradicted"


def build_finding(
    occurrences: Sequence[Candidate], judgement: Judgement, facts: Facts, rules: Iterable[Rule], lang: Lang
) -> Finding:
    best = occurrences[0]
    rule, match = best.rule, best.match
    values = facts.quotable() | dict(best.captures)
    alike = [each for each in occurrences if each.severity == best.severity]
    notes = [
        rule.explanation,
        match.note if match and best.basis == "rule" else None,
        BASIS_NOTES.get(best.basis),
        CONTRADICTED if _contradicts(judgement) else None,
    ]
    sentences = (templates.fill(note.say(lang), values) for note in notes if note)
    failures = [failure for each in alike for failure in each.failures]
    return Finding(
        cause=rule.id,
        run=best.run,
        runs=tuple(sorted({each.run for each in alike})),
        count=sum(each.times for each in alike),
        fault=(match and match.fault) or rule.fault,
        confidence=best.confidence,
        severity=best.severity,
        basis=best.basis,
        title=templates.fill(rule.title.say(lang), values),
        explanation=("" if lang == "zh" else " ").join(filter(None, sentences)),
        affects=rule.affects,
        evidence=best.evidence,
        location=best.failures[0].location if best.failures else None,
        remedies=(*judgement.remedies, *remedies_for(best, facts, values, rules, lang)),
        check=command_for(rule.check, facts, values),
        does_not_help=rule.does_not_help and templates.fill(rule.does_not_help.say(lang), values),
        rerun=judgement.rerun,
        fingerprints=tuple(dict.fromkeys(failure.fingerprint for failure in failures)),
    )
