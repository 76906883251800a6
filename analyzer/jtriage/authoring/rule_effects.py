"""Which known logs would get another answer if a rule of the user's were saved or deleted."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from itertools import chain, zip_longest
from pathlib import Path
from typing import NamedTuple

from jtriage import paths, pipeline
from jtriage.authoring.checking import observed_in, rule_files
from jtriage.kb import cases
from jtriage.kb.derived.rule_changes import phrases_of
from jtriage.kb.ids import UnknownNameError, bundled_by_id
from jtriage.kb.labels import labelled_logs_with
from jtriage.model.errors import RuleError
from jtriage.model.observed import Observed
from jtriage.model.report import Confidence, Finding
from jtriage.rules import Rulebook, load_rulebook, match_rules
from jtriage.rules.records import YOURS, Bundle, Example
from jtriage.rules.rule_files import add_rule, errors_at, is_herring, parse_rule, read_folder, read_rule
from jtriage.rules.rulebook import bundled_rulebook

#: Of the user's cases, and of their labelled logs.
MOST_LOGS = 500
#: Of the processor, so that a busy server looks at as much as an idle one.
SECONDS = 3.0


class Answer(NamedTuple):
    cause: str
    confidence: Confidence


class RuleEffect(NamedTuple):
    id: str  # of a case, a bundled report, a labelled log or an example
    line: str
    before: Sequence[Answer]
    after: Sequence[Answer]
    taken: Sequence[str]  # other causes that lose a confident answer, or their first place


class RuleEffects(NamedTuple):
    changed: list[RuleEffect]
    tried: int
    complete: bool  # no known log that the rule could match was left untried

    @property
    def taken(self) -> list[str]:
        return sorted({cause for effect in self.changed for cause in effect.taken})


class _Log(NamedTuple):
    id: str
    observe: Callable[[], Observed]


def effects_of_rule(cause: str, source: str | None) -> RuleEffects:
    """`source` is the rule's text, or None to delete it. Raises RuleError if it is not valid."""
    before, after = load_rulebook(), _rulebook_with(cause, source)
    versions = [book.rules[cause] for book in (before, after) if cause in book.rules]
    phrases = phrases_of(versions)
    own = _own_logs(phrases)
    kinds = [*own, *_bundled_logs(cause, _words(phrases))]
    logs = {log.id: log for log in chain.from_iterable(zip_longest(*kinds)) if log}
    alone = [Rulebook(add_rule(Bundle(tables=before.tables), rule)) for rule in versions]

    changed: list[RuleEffect] = []
    costs: list[float] = []
    for log in logs.values():
        # The dearest is not counted, since one log pays for all that is loaded on first use.
        if costs and sum(costs) - max(costs) >= SECONDS:
            break
        start = time.thread_time()
        with suppress(UnknownNameError):  # a share that was deleted a moment ago
            observed = log.observe()
            if any(match_rules(observed.measured_runs(), book).candidates for book in alone):
                changed += _effect(
                    log.id, cause, _findings(observed, before, cause), _findings(observed, after, cause)
                )
        costs.append(time.thread_time() - start)
    complete = len(costs) == len(logs) and all(len(kind) < MOST_LOGS for kind in own)
    return RuleEffects(changed, len(costs), complete)


def _rulebook_with(cause: str, source: str | None) -> Rulebook:
    if source is not None:
        with errors_at(cause):
            return load_rulebook().extended(add_rule(Bundle(), parse_rule(cause, source)))
    others = read_folder(paths.user_rules(), YOURS)
    others.rules.pop(cause, None)
    return bundled_rulebook().extended(others)


def _words(phrases: set[str]) -> set[str]:
    """Repair may join lines and straighten quotes, so only a phrase's longest word is sure to be there."""
    unquoted = (phrase.replace("'", " ").replace('"', " ") for phrase in phrases)
    return {max(phrase.split(), key=len, default="") for phrase in unquoted} or {""}


def _own_logs(phrases: set[str]) -> list[list[_Log]]:
    labelled = labelled_logs_with(_words(phrases), limit=MOST_LOGS)
    stored = cases.containing(phrases, limit=MOST_LOGS)
    return [
        [_Log(name, partial(pipeline.observe, log)) for name, log in labelled],
        [_Log(case.id, partial(_observe_case, case.id)) for case in stored],
    ]


def _bundled_logs(cause: str, words: set[str]) -> list[list[_Log]]:
    def may_match(log: str | None) -> bool:
        return bool(log and any(map(log.lower().__contains__, words)))

    reports = (one for one in bundled_by_id().values() if may_match(one.log))
    examples = ((name, one) for name, one in _examples(cause) if may_match(one.log))
    return [
        [_Log(one.id, partial(pipeline.observe, one.log)) for one in reports],
        [_Log(name, partial(observed_in, one, one.log)) for name, one in examples],
    ]


def _observe_case(case: str) -> Observed:
    return pipeline.observe(cases.case_text(case))


def _examples(cause: str) -> Iterator[tuple[str, Example]]:
    """The form's sample logs, and those that the other rules fire on. No report can have such an id."""
    for path in sorted(paths.bundled("examples").glob("*.log")):
        yield f"/{path.name}", Example(path.read_text("utf-8"))
    for path in rule_files():
        if path.stem != cause and not is_herring(path):
            with suppress(RuleError, OSError):
                found = enumerate(_examples_in(path, path.stat().st_mtime_ns))
                yield from ((f"/{path.stem}/{place}", one) for place, one in found if one.fires)


@lru_cache(maxsize=1000)
def _examples_in(path: Path, _modified: int) -> Sequence[Example]:
    return read_rule(path).examples


def _findings(observed: Observed, rulebook: Rulebook, cause: str) -> list[Finding]:
    """The confident answers, and whatever this rule says."""
    options = pipeline.Options(
        "en", rulebook=rulebook, use_similar=False, use_plans=False, use_questions=False
    )
    findings = pipeline.diagnose(observed, options).findings
    return [one for one in findings if one.cause == cause or (one.confident and one.severity == "error")]


def _effect(
    name: str, cause: str, before: Sequence[Finding], after: Sequence[Finding]
) -> Iterator[RuleEffect]:
    was, now = ([Answer(one.cause, one.confidence) for one in found] for found in (before, after))
    if was == now:
        return
    taken = [
        one.cause
        for one in before
        if one.cause != cause and _stands(one.cause, before, cause) > _stands(one.cause, after, cause)
    ]
    shown = sorted((*after, *before), key=lambda one: one.cause != cause)
    line = next((one.evidence[0].text for one in shown if one.evidence), "")
    yield RuleEffect(name, line, was, now, taken)


def _stands(other: str, findings: Sequence[Finding], cause: str) -> int:
    """2 if `other` has its failures to itself, 1 if `cause` comes first or claims them too, else 0."""
    by_cause = {one.cause: one for one in findings}
    if other not in by_cause:
        return 0
    if not (own := by_cause.get(cause)) or not own.confident or own.severity != "error":
        return 2
    is_shared = not set(own.fingerprints).isdisjoint(by_cause[other].fingerprints)
    return 1 if is_shared or findings.index(own) < findings.index(by_cause[other]) else 2
