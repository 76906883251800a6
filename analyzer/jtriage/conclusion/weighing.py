"""Settles which of the proposed causes stand, and in what order."""

from collections.abc import Callable, Iterable, Sequence
from itertools import groupby

from jtriage.model.events import Traceback
from jtriage.model.observed import Failure, Run
from jtriage.model.report import Confidence, Evidence, Neighbour
from jtriage.model.text import contains_any
from jtriage.rules.records import STRENGTH, Candidate, Rule

Resolve = Callable[[str], Rule | None]

OTHER_FRAMEWORKS = tuple(f"-packages/{name}/" for name in ("torch", "tensorflow", "paddle", "jax"))
#: Each costs a rerun.
_MOST_OTHER_MISTAKES = 2


def select(candidates: Iterable[Candidate]) -> list[Candidate]:
    """Each rule's best match in each run, less the fallbacks and whatever a better cause displaces."""
    by_run = groupby(sorted(candidates, key=lambda each: each.run), key=lambda each: each.run)
    return [
        candidate
        for _, group in by_run
        for candidate in _undisplaced(_best_per_rule(_without_needless_fallbacks(list(group))))
    ]


def without_survived(
    candidates: Sequence[Candidate], runs: Sequence[Run], *, succeeded: bool
) -> list[Candidate]:
    """An alarm that the program went on from is a warning at most, and nothing if all is known to be well."""
    standing: list[Candidate] = []
    survived: list[Candidate] = []
    for each in candidates:
        (survived if _was_survived(each, candidates, runs[each.run]) else standing).append(each)
    warnings = (each._replace(severity="warning", failures=(), survived=True) for each in select(survived))
    return standing if succeeded else [*standing, *warnings]


def _was_survived(candidate: Candidate, rivals: Sequence[Candidate], run: Run) -> bool:
    if candidate.severity != "error" or not candidate.evidence:
        return False
    line = candidate.evidence[0].line
    if line in run.survived or any(failure in run.passed for failure in candidate.failures):
        return True
    if line not in run.went_on or not _stops_or_passes(candidate):
        return False
    sure = (each for each in rivals if each.rule is not candidate.rule and each.confidence != "possible")
    explained = {failure for each in sure for failure in each.failures}
    return all(failure.line > run.went_on.stop and failure in explained for failure in candidate.failures)


def _stops_or_passes(candidate: Candidate) -> bool:
    """Other faults, such as mistakes in the code and wrong numbers, can spoil a run without stopping it."""
    rule = candidate.rule
    if rule.expects and rule.expects.op == "memory":
        return True
    return rule.fault in ("setup", "other") and "nan-or-inf" not in rule.overrides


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


def doubting_others_errors(candidates: Iterable[Candidate]) -> list[Candidate]:
    """Rules know Jittor's wording, which other code shares, and their remedies are for Jittor."""
    return [min(each, each._replace(confidence=_most_for(each)), key=_support) for each in candidates]


def _most_for(candidate: Candidate) -> Confidence:
    failure = next(iter(candidate.failures), None)
    if not failure or not candidate.evidence or candidate.evidence[0].line != failure.line:
        return "certain"
    tracebacks = [each for each in failure.events if isinstance(each, Traceback)]
    frames = [frame for each in tracebacks for frame in each.frames]
    if not frames or len(tracebacks) < len(failure.events) or frames[-1].owner == "jittor":
        return "certain"
    last = frames[-1]
    if contains_any(last.file.replace("\\", "/"), *OTHER_FRAMEWORKS):
        is_for_jittor = candidate.rule.area == "cuda" and all(each.owner != "jittor" for each in frames)
        return "possible" if is_for_jittor else "likely"
    is_own_check = last.code.startswith(("raise ", "assert ")) or "torch." in last.code
    return "likely" if is_own_check and last.owner == "user" else "certain"


def without_foreign_warnings(candidates: Iterable[Candidate], runs: Sequence[Run]) -> list[Candidate]:
    """With no Jittor in sight, a warning that NumPy or Python does not suit it is noise."""
    if any(run.environment.jittor or run.environment.jittor_range for run in runs):
        return list(candidates)
    return [each for each in candidates if each.evidence or each.severity == "error"]


def unmatched(rule: Rule, run: int, failure: Failure) -> Candidate:
    """A cause given to a failure that none of the rule's matches found."""
    evidence = (Evidence(failure.line, failure.text.strip()),)
    return Candidate(
        rule, run, "possible", "error", evidence=evidence, failures=(failure,), times=failure.count
    )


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
    return [unmatched(rule, *first)._replace(basis="similar")]


def by_cause(candidates: Iterable[Candidate]) -> list[list[Candidate]]:
    """The occurrences of each cause, the best supported first; the causes in the order of the report."""
    groups: dict[str, list[Candidate]] = {}
    for candidate in sorted(candidates, key=lambda each: each.run):
        groups.setdefault(candidate.rule.id, []).append(candidate)
    return sorted((sorted(group, key=_support, reverse=True) for group in groups.values()), key=_rank)


def other_mistakes(occurrences: Sequence[Candidate]) -> list[list[Candidate]]:
    """Those of one cause in the user's code that fail elsewhere or otherwise than the first, in groups."""
    groups: dict[object, list[Candidate]] = {}
    for each in occurrences:
        if (
            each.fault == "code"
            and each.severity == "error"
            and each.confidence != "possible"
            and each.failures
        ):
            failure = each.failures[0]
            mistake = (failure.location, failure.fingerprint, *sorted(each.captures.items()))
            groups.setdefault(mistake, []).append(each)
    found = list(groups.values())
    return found[1 : 1 + _MOST_OTHER_MISTAKES] if found and found[0][0] is occurrences[0] else []


def logged_warnings(groups: Iterable[list[Candidate]], runs: Sequence[Run]) -> list[str]:
    """In a log with no failure, the causes of the warnings that one of its lines shows."""
    if any(run.failures for run in runs):
        return []
    return [group[0].rule.id for group in groups if not _from_environment(group[0])]


def _from_environment(candidate: Candidate) -> bool:
    return candidate.match is not None and candidate.match.on_environment


def _rank(group: list[Candidate]) -> tuple[bool, bool, bool, tuple[int, float], int]:
    best = group[0]
    first = min((each.run, _first_line(each)) for each in group if each.severity == best.severity)
    return best.severity != "error", best.confidence == "possible", best.survived, first, -best.strength


def _first_line(candidate: Candidate) -> float:
    """Two causes of one failure tie here, so that the more confident one leads."""
    if candidate.failures:
        return min(failure.line for failure in candidate.failures)
    if candidate.measured:
        return candidate.measured[0]
    return (
        float("inf") if _from_environment(candidate) or not candidate.evidence else candidate.evidence[0].line
    )
