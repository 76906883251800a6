"""Settles which of the proposed causes stand, and in what order."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import groupby

from jtriage.model.language import verbatim
from jtriage.model.observed import Failure, Run
from jtriage.model.report import Evidence, Neighbour
from jtriage.rules.records import STRENGTH, Candidate, Rule
from jtriage.store.labels import Label

Resolve = Callable[[str], Rule | None]


def select(candidates: Iterable[Candidate]) -> list[Candidate]:
    """Each rule's best match in each run, less the fallbacks and whatever a better cause displaces."""
    by_run = groupby(sorted(candidates, key=lambda each: each.run), key=lambda each: each.run)
    return [
        candidate
        for _, group in by_run
        for candidate in _undisplaced(_best_per_rule(_without_needless_fallbacks(list(group))))
    ]


def _is_fallback(candidate: Candidate) -> bool:
    return bool(candidate.match and candidate.match.fallback)


def _without_needless_fallbacks(candidates: list[Candidate]) -> list[Candidate]:
    ordinary = [each.strength for each in candidates if each.severity == "error" and not _is_fallback(each)]
    strongest = max(ordinary, default=-1)
    return [each for each in candidates if not _is_fallback(each) or each.strength > strongest]


def _support(candidate: Candidate) -> tuple[bool, int]:
    return candidate.severity == "error", candidate.strength


def _best_per_rule(candidates: list[Candidate]) -> list[Candidate]:
    """Best first. Among equals, the match written first in its file."""
    best: dict[str, Candidate] = {}
    for candidate in sorted(candidates, key=lambda each: each.place):
        kept = best.setdefault(candidate.rule.id, candidate)
        if _support(candidate) > _support(kept):
            kept, candidate = candidate, kept
        failures = tuple(dict.fromkeys(kept.failures + candidate.failures))
        count = sum(failure.count for failure in failures) or kept.times
        measured = tuple(sorted({*kept.measured, *candidate.measured}))
        best[kept.rule.id] = kept._replace(failures=failures, times=count, measured=measured)
    return sorted(best.values(), key=_support, reverse=True)


def _overrides(winner: Candidate, loser: Candidate) -> bool:
    less_severe = winner.severity == "warning" and loser.severity == "error"
    if less_severe or loser.rule.id not in winner.rule.overrides:
        return False
    return winner.strength >= min(loser.strength, STRENGTH["likely"])


def _undisplaced(candidates: list[Candidate]) -> list[Candidate]:
    standing = list(candidates)
    # Weakest first, so that of two rules which override each other the better supported one stays.
    for candidate in reversed(candidates):
        if any(_overrides(other, candidate) for other in standing if other is not candidate):
            standing.remove(candidate)
    settled = {failure for each in standing if each.confidence != "possible" for failure in each.failures}
    return [
        each
        for each in standing
        if each.confidence != "possible" or not each.failures or not settled.issuperset(each.failures)
    ]


def at_most_likely(candidates: Iterable[Candidate]) -> list[Candidate]:
    return [
        each._replace(confidence="likely") if each.confidence == "certain" else each for each in candidates
    ]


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
            agreeing = agreeing or _unmatched(rule, index, failure)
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
        sure = {each.rule.id for each in candidates if _support(each) >= (True, STRENGTH["likely"])}
        if runs and (rule := resolve(right)) and rule.id not in sure:
            given = Candidate(rule, 0, "likely", "error", "label")
            if replaced:
                given = given._replace(
                    run=replaced.run, evidence=replaced.evidence, failures=replaced.failures
                )
            candidates = [given, *(each for each in candidates if each.rule.id != rule.id)]
    return candidates


def without_foreign_warnings(candidates: Iterable[Candidate], runs: Sequence[Run]) -> list[Candidate]:
    """With no Jittor in sight, a warning that NumPy or Python does not suit it is noise."""
    if any(run.environment.jittor or run.environment.jittor_range for run in runs):
        return list(candidates)
    return [each for each in candidates if each.evidence or each.severity == "error"]


def _unmatched(rule: Rule, run: int, failure: Failure) -> Candidate:
    """A cause given to a failure that none of the rule's matches found."""
    evidence = (Evidence(failure.line, failure.text.strip()),)
    return Candidate(
        rule, run, "possible", "error", evidence=evidence, failures=(failure,), times=failure.count
    )


def _minus(candidate: Candidate, failure: Failure) -> Candidate | None:
    if failure not in candidate.failures:
        return candidate
    if candidate.failures[0] is failure:
        return None
    return candidate._replace(failures=tuple(each for each in candidate.failures if each is not failure))


def _rule_of_label(label: Label) -> Rule:
    """The label outlived the rule that it named."""
    return Rule(label.cause, "", "other", verbatim(label.cause), verbatim(label.note), matches=())


def borrow_cause(
    runs: Sequence[Run], neighbours: Sequence[Neighbour], close: float, resolve: Resolve
) -> list[Candidate]:
    """The closest report's cause, as `possible`, if it is close and no other close report disagrees."""
    whole = (
        (index, failure) for index, run in enumerate(runs) for failure in run.failures if not failure.cut
    )
    first = next(whole, None)
    causes = {each.cause for each in neighbours if each.cause and each.score >= close}
    if not first or len(causes) != 1 or not (rule := resolve(causes.pop())):
        return []
    return [_unmatched(rule, *first)._replace(basis="similar")]


def by_cause(candidates: Iterable[Candidate]) -> list[list[Candidate]]:
    """The occurrences of each cause, the best supported first; the causes in the order of the report."""
    groups: dict[str, list[Candidate]] = {}
    for candidate in sorted(candidates, key=lambda each: each.run):
        groups.setdefault(candidate.rule.id, []).append(candidate)
    return sorted((sorted(group, key=_support, reverse=True) for group in groups.values()), key=_rank)


def logged_warnings(groups: Iterable[list[Candidate]], runs: Sequence[Run]) -> list[str]:
    """In a log with no failure, the causes of the warnings that one of its lines shows."""
    if any(run.failures for run in runs):
        return []
    return [group[0].rule.id for group in groups if not _from_environment(group[0])]


def _from_environment(candidate: Candidate) -> bool:
    return candidate.match is not None and candidate.match.on_environment


def _rank(group: list[Candidate]) -> tuple[bool, bool, tuple[int, float], int]:
    best = group[0]
    first = min((each.run, _first_line(each)) for each in group if each.severity == best.severity)
    return best.severity != "error", best.confidence == "possible", first, -best.strength


def _first_line(candidate: Candidate) -> float:
    """Two causes of one failure tie here, so that the more confident one leads."""
    if candidate.failures:
        return min(failure.line for failure in candidate.failures)
    if candidate.measured:
        return candidate.measured[0]
    return (
        float("inf") if _from_environment(candidate) or not candidate.evidence else candidate.evidence[0].line
    )
