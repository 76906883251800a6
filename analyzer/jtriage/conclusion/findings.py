"""Words one cause as a finding."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from jtriage.conclusion.remedies import command_for, remedies_for, vetted
from jtriage.model.language import Lang, Text, paragraph
from jtriage.model.observed import Run
from jtriage.model.report import Evidence, Finding, SourceLine
from jtriage.model.versions import in_words
from jtriage.rerun import Judgement
from jtriage.rules import Rulebook, templates
from jtriage.rules.facts import Facts
from jtriage.rules.records import Candidate

CONTRADICTED = Text(
    "A rerun does not agree with the explanation below, so this cause is only possible.",
    "重跑的结果和下面的判断不符，所以只能算有可能。",
)
OTHER_RELEASE = Text(
    "This bug is known only in other releases of Jittor ({affects}). Either files of another release are in "
    "use, or it is new and worth reporting.",
    "已知有这个 bug 的是其他版本（{affects}）。可能是环境里混进了其他版本的文件；如果不是，建议向 Jittor "
    "报告。",
)
BASIS_NOTES = {
    "label": Text("A maintainer gave this cause to the same failure.", "维护者给同样的报错标注过这个原因。"),
    "similar": Text(
        "No rule matches this log. This is the cause of a similar past report.",
        "没有规则能匹配这段日志，这里给出的是一条相似的历史问题的原因。",
    ),
}


def build_finding(
    occurrences: Sequence[Candidate],
    judgement: Judgement,
    run: Run,
    facts: Facts,
    rulebook: Rulebook,
    lang: Lang,
) -> Finding:
    best = occurrences[0]
    rule, match = best.rule, best.match
    # Jittor prints a shape as [3,4,].
    values = facts.quotable() | {name: value.replace(",]", "]") for name, value in best.captures.items()}
    alike = [each for each in occurrences if each.severity == best.severity]
    contradicted = judgement.contradicts

    def filled(text: Text | None) -> str | None:
        return text and templates.fill(text.say(lang), values)

    if advice := best.advice:
        title, explanation, no_use = advice.title.say(lang), advice.explanation.say(lang), None
        remedies = (*(each.said(lang) for each in advice.remedies), *judgement.remedies)
    else:
        title = templates.fill(rule.title.say(lang), values)
        note = match.note if match and best.basis == "rule" else None
        explanation, no_use = (
            paragraph(map(filled, (rule.explanation, note)), lang),
            filled(rule.does_not_help),
        )
        remedies = (*judgement.remedies, *remedies_for(best, facts, values, lang))
    remedies = vetted(remedies, run.environment, rulebook, lang)
    if contradicted:
        # Advice that rests on a refuted diagnosis, such as "nothing needs fixing", would mislead.
        remedies, no_use = (), None
    other_release = OTHER_RELEASE.filled(affects=in_words(rule.affects or "", lang))
    sentences = [
        CONTRADICTED.say(lang) if contradicted else None,
        explanation,
        filled(BASIS_NOTES.get(best.basis)),
        other_release.say(lang) if best.other_release else None,
    ]
    edit = next((edit for remedy in remedies[:1] for edit in remedy.edits), None)
    failures = [failure for each in alike for failure in each.failures]
    finding = Finding(
        cause=rule.id,
        run=best.run,
        runs=tuple(sorted({each.run for each in alike})),
        count=sum(each.times for each in alike),
        fault=best.fault,
        confidence=best.confidence,
        severity=best.severity,
        basis=best.basis,
        title=title,
        explanation=paragraph(sentences, lang),
        affects=rule.affects,
        evidence=best.evidence or tuple(_measured(run, number, lang) for number in best.measured),
        location=best.failures[0].location if best.failures else None,
        edit_at=SourceLine(edit.file, edit.line) if edit else None,
        remedies=remedies,
        check=command_for(rule.check, facts, values),
        does_not_help=no_use,
        rerun=judgement.rerun,
        fingerprints=tuple(dict.fromkeys(failure.fingerprint for failure in failures)),
    )
    if not best.capture:
        return finding
    from jtriage.captured.wording import with_capture

    return with_capture(finding, best.capture, lang)


def with_others(finding: Finding, others: Iterable[Finding]) -> Finding:
    """Keeps those whose advice the first does not give. A refuted one has none."""
    distinct = [finding]
    for other in others:
        if other.remedies and all(_advice(other) != _advice(each) for each in distinct):
            distinct.append(other)
    return replace(finding, others=tuple(distinct[1:]))


def _advice(finding: Finding) -> object:
    return finding.title, finding.explanation, finding.remedies


def _measured(run: Run, number: int, lang: Lang) -> Evidence:
    subject, found, *_ = run.measurements[number - 1]
    return Evidence(number, f"{subject.say(lang)}: {found.say(lang)}")
