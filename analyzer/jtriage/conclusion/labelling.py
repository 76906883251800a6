"""Puts people's labels and corrections in the place of the rules' answers."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from jtriage import intake, parsing
from jtriage.conclusion.weighing import Resolve, unmatched
from jtriage.model.language import verbatim
from jtriage.model.observed import Failure, Run
from jtriage.model.text import compiled
from jtriage.parsing.fingerprint import fingerprint
from jtriage.rules.records import Candidate, Rule
from jtriage.store.labels import Label

_BARE_CRASH = r"signal \w+(?: at null)?"


class Labelled(NamedTuple):
    candidates: list[Candidate]
    #: The causes that a person gave for this very log, which no rerun overturns.
    ruled: set[str]


def fingerprints(runs: Sequence[Run]) -> Iterator[str]:
    """Those that a label of these runs may be stored under."""
    return (each for run in runs for failure in run.failures for each in fingerprints_of(failure))


def fingerprints_of(failure: Failure) -> set[str]:
    """A label given to a masked copy also belongs to the log that the copy was made from."""
    from jtriage.intake.redaction import redact

    return {failure.fingerprint, fingerprint(redact(failure.template))}


def apply_labels(
    candidates: list[Candidate], runs: Sequence[Run], labels: Sequence[Label], resolve: Resolve
) -> Labelled:
    """A label rules on the log that it was given for. Elsewhere it only fills a gap. Newest label first.

    Different causes share a fingerprint, and what tells them apart is what the rules read.
    """
    ruled: set[str] = set()
    for index, run in enumerate(runs if labels else ()):
        answers = {each.rule.id for each in candidates if each.run == index and _is_answer(each)}
        for failure in run.failures:
            keys = fingerprints_of(failure)
            alike = [label for label in labels if label.fingerprint in keys]
            if own := next((label for label in alike if is_given_for(label, failure, run)), None):
                given = unmatched(_rule_of(own, resolve), index, failure)
                candidates = _with_cause(candidates, given, len(run.failures) == 1)
                ruled.add(given.rule.id)
            elif not answers and shows_reason(failure) and (label := _undisputed(alike, resolve)):
                candidates = _with_offer(candidates, unmatched(_rule_of(label, resolve), index, failure))
    return Labelled(candidates, ruled)


def is_given_for(label: Label, failure: Failure, run: Run) -> bool:
    from jtriage.conclusion.occurrence import is_same, occurrence

    seen = occurrence(failure, run)
    if label.occurrence:
        return is_same(seen, label.occurrence)
    return any(
        kept.fingerprint == label.fingerprint and is_same(seen, occurrence(kept, kept_run))
        for kept_run in (parsing.parse(intake.read(label.log)) if label.log else ())
        for kept in kept_run.failures
    )


def shows_reason(failure: Failure) -> bool:
    """A cut log, or a crash that names no place, has the fingerprint of countless others."""
    return not (failure.cut or compiled(_BARE_CRASH).fullmatch(failure.template))


def _is_answer(candidate: Candidate) -> bool:
    return candidate.severity == "error" and candidate.confidence != "possible"


def _undisputed(labels: Sequence[Label], resolve: Resolve) -> Label | None:
    """Labels that disagree show that the fingerprint does not decide the cause."""
    if len({_rule_of(label, resolve).id for label in labels}) > 1:
        return None
    return next((label for label in labels if label.spreads), None)


def _with_offer(candidates: list[Candidate], offered: Candidate) -> list[Candidate]:
    """Where a rule has read signs of another cause in this failure, the label is one more possibility."""
    [failure] = offered.failures
    rivals = [each for each in candidates if failure in each.failures]
    if all(each.rule.id == offered.rule.id or (each.match and each.match.fallback) for each in rivals):
        return _with_cause(candidates, offered, only_failure=False)
    is_listed = any(each.rule.id == offered.rule.id for each in rivals)
    return candidates if is_listed else [*candidates, offered._replace(basis="label")]


def _with_cause(candidates: list[Candidate], given: Candidate, only_failure: bool) -> list[Candidate]:
    """It displaces every other cause of its failure; a rule that agrees stays as it is."""
    [failure] = given.failures

    def is_rival(each: Candidate) -> bool:
        from_a_line = each.run == given.run and each.severity == "error" and not each.failures
        return failure in each.failures or (from_a_line and (only_failure or each.rule is given.rule))

    agreeing = next((each for each in candidates if is_rival(each) and each.rule.id == given.rule.id), given)
    others = [
        _minus(each, failure) if is_rival(each) else each for each in candidates if each is not agreeing
    ]
    if agreeing.confidence != "certain":
        agreeing = agreeing._replace(confidence="likely", basis="label", unknown=())
    return [agreeing, *filter(None, others)]


def apply_corrections(
    candidates: list[Candidate], runs: Sequence[Run], corrections: Mapping[str, str], resolve: Resolve
) -> list[Candidate]:
    """A maintainer's word on one answer: the right cause takes the place of the wrong one."""
    for wrong, right in corrections.items():
        replaced = next((each for each in candidates if each.rule.id == wrong), None)
        candidates = [each for each in candidates if each.rule.id != wrong]
        sure = {each.rule.id for each in candidates if _is_answer(each)}
        if runs and (rule := resolve(right)) and rule.id not in sure:
            given = Candidate(rule, 0, "likely", "error", "label")
            if replaced:
                given = given._replace(
                    run=replaced.run, evidence=replaced.evidence, failures=replaced.failures
                )
            candidates = [given, *(each for each in candidates if each.rule.id != rule.id)]
    return candidates


def _minus(candidate: Candidate, failure: Failure) -> Candidate | None:
    if not candidate.failures or candidate.failures[0] is failure:
        return None
    return candidate._replace(failures=tuple(each for each in candidate.failures if each is not failure))


def _rule_of(label: Label, resolve: Resolve) -> Rule:
    """A label may outlive the rule that it named."""
    title, explanation = verbatim(label.cause), verbatim(label.note)
    return resolve(label.cause) or Rule(label.cause, "", "other", title, explanation, matches=())
