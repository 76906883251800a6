"""What a maintainer has decided about the answers in one thread."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from jtriage.kb.ids import present_id
from jtriage.model.language import Lang
from jtriage.model.report import Finding, Remedy
from jtriage.rules import load_rulebook, templates
from jtriage.store.rows import DecisionRow


class Rulings(NamedTuple):
    wrong: Collection[str]
    corrected: Mapping[str, str]  # a wrong cause to the right one

    def apply(self, findings: Iterable[Finding], lang: Lang) -> list[Finding]:
        """A correction is also a label, so a scan mostly gives the right cause by itself."""
        findings = list(findings)
        kept = {finding.cause: finding for finding in findings if finding.cause not in self.wrong}
        for wrong, right in self.corrected.items():
            replaced = next((finding for finding in findings if finding.cause == wrong), None)
            if right not in kept and (made := _from_rule(right, replaced, lang)):
                kept[right] = made
        return list(kept.values())


def rulings_of(decisions: Sequence[DecisionRow]) -> Rulings:
    """`decisions` are oldest first, and a later one overrules."""
    wrong: set[str] = set()
    corrected: dict[str, str] = {}
    for decision in decisions:
        cause = present_id(decision.cause)
        if decision.action == "confirm":
            continue
        right = decision.corrected_to and present_id(decision.corrected_to)
        wrong = (wrong | {cause}) - {right}
        judged = [cause, *(earlier for earlier, later in corrected.items() if later == cause)]
        corrected = {one: later for one, later in corrected.items() if one not in (*judged, right)}
        corrected |= {one: right for one in judged if right and one != right}
    return Rulings(wrong, corrected)


def _from_rule(cause: str, replaced: Finding | None, lang: Lang) -> Finding | None:
    """Nothing is known of the set-up here, so only the remedies that suit every one are given."""
    if not (rule := load_rulebook().resolve(cause)):
        return None
    remedies = tuple(
        Remedy(templates.fill(remedy.text.say(lang), {}), command, remedy.kind, remedy.basis)
        for remedy in rule.remedies
        if not (remedy.when or remedy.given or remedy.tags or remedy.risk or remedy.env)
        for command in [
            templates.fill_command(remedy.command, {}) if isinstance(remedy.command, str) else None
        ]
    )
    return Finding(
        cause=rule.id,
        run=0,
        runs=(),
        count=1,
        fault=rule.fault,
        confidence="likely",
        severity="error",
        basis="label",
        title=templates.fill(rule.title.say(lang), {}),
        explanation=templates.fill(rule.explanation.say(lang), {}),
        evidence=replaced.evidence if replaced else (),
        remedies=remedies,
    )
