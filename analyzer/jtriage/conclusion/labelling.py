"""Puts people's labels and corrections in the place of the rules' answers."""

from collections.abc import Iterable, Mapping, Sequence

from jtriage.conclusion.weighing import Resolve, unmatched
from jtriage.model.language import verbatim
from jtriage.model.observed import Failure, Run
from jtriage.rules.records import Candidate, Rule
from jtriage.store.labels import Label


def apply_labels(
    candidates: list[Candidate], runs: Sequence[Run], labels: Iterable[Label], resolve: Resolve
) -> list[Candidate]:
    """A person's label displaces every other cause of its failure; a rule that agrees stays as it is."""
    by_fingerprint = {label.fingerprint: label for label in labels}
    for index, run in enumerate(runs):
        for failure in run.failures:
            if not (label := by_fingerprint.get(failure.fingerprint)):
                continue
            rule = resolve(label.cause) or _rule_of_label(label)
            rivals = [each for each in candidates if failure in each.failures]
            agreeing = next((each for each in rivals if each.rule.id == rule.id), None)
            agreeing = agreeing or unmatched(rule, index, failure)
            if agreeing.confidence != "certain":
                agreeing = agreeing._replace(confidence="likely", basis="label", unknown=())
            others = [
                _minus(each, failure) for each in candidates if each.rule.id != rule.id or each not in rivals
            ]
            candidates = [agreeing, *filter(None, others)]
    return candidates


def apply_corrections(
    candidates: list[Candidate], runs: Sequence[Run], corrections: Mapping[str, str], resolve: Resolve
) -> list[Candidate]:
    """A maintainer's word on one answer: the right cause takes the place of the wrong one."""
    for wrong, right in corrections.items():
        replaced = next((each for each in candidates if each.rule.id == wrong), None)
        candidates = [each for each in candidates if each.rule.id != wrong]
        sure = {
            each.rule.id for each in candidates if each.severity == "error" and each.confidence != "possible"
        }
        if runs and (rule := resolve(right)) and rule.id not in sure:
            given = Candidate(rule, 0, "likely", "error", "label")
            if replaced:
                given = given._replace(
                    run=replaced.run, evidence=replaced.evidence, failures=replaced.failures
                )
            candidates = [given, *(each for each in candidates if each.rule.id != rule.id)]
    return candidates


def _minus(candidate: Candidate, failure: Failure) -> Candidate | None:
    if failure not in candidate.failures:
        return candidate
    if candidate.failures[0] is failure:
        return None
    return candidate._replace(failures=tuple(each for each in candidate.failures if each is not failure))


def _rule_of_label(label: Label) -> Rule:
    """The label outlived the rule that it named."""
    return Rule(label.cause, "", "other", verbatim(label.cause), verbatim(label.note), matches=())
