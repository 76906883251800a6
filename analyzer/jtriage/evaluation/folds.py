"""Splits the cases so that none is answered by an index that has seen it, or anything nearly like it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from jtriage.evaluation.cases import Case
from jtriage.model.errors import InputError
from jtriage.model.language import verbatim
from jtriage.model.observed import Run
from jtriage.pipeline import observe
from jtriage.similar.corpus import PastReport
from jtriage.similar.entries import Entry, Vocabulary, cosine, duplicate_groups, entries_of
from jtriage.similar.features import log_terms, report_terms
from jtriage.similar.index import NEAR_DUPLICATE

FOLDS = 10


class Asked(NamedTuple):
    case: Case
    runs: Sequence[Run]


class Fold(NamedTuple):
    asked: list[Asked]
    known: list[Entry]  # the reports that may answer


def split(cases: Sequence[Case], reports: Sequence[PastReport], folds: int = FOLDS) -> Iterator[Fold]:
    """The cases join the reports, so that a set with causes of its own can be measured too."""
    asked = [Asked(case, _parse(case)) for case in cases]
    by_id = {report.id: report for report in reports}
    own = [_entry(each, _take_own_report(by_id, each.case.id)) for each in asked]
    others = entries_of(by_id.values(), observe)
    entries = own + others
    vocabulary = Vocabulary(entries)
    vectors = [vocabulary.vector(entry.identity) for entry in entries]
    groups = duplicate_groups(entries, vocabulary)
    order = {group: position for position, group in enumerate(dict.fromkeys(groups[: len(own)]))}
    answering = [
        n
        for n, (report, terms) in enumerate(entries)
        if n >= len(own) or _can_answer(report, terms["failure"])
    ]
    for fold in range(min(folds, len(order))):
        held = [n for n in range(len(own)) if order[groups[n]] % folds == fold]
        held_groups = {groups[n] for n in held}
        known = [
            entries[n]
            for n in answering
            if groups[n] not in held_groups
            and all(cosine(vectors[n], vectors[query]) < NEAR_DUPLICATE for query in held)
        ]
        yield Fold([asked[n] for n in held], known)


def _take_own_report(reports: dict[str, PastReport], case_id: str) -> PastReport | None:
    """A reproduction is named after the run that it was cut from."""
    return reports.pop(case_id, None) or reports.pop(f"induced-{case_id}", None)


def _parse(case: Case) -> Sequence[Run]:
    try:
        return observe(case.log).runs
    except InputError as error:
        raise InputError(f"case {case.id}: {error}") from error


def _entry(asked: Asked, known: PastReport | None) -> Entry:
    case = asked.case
    cause = case.causes[0] if case.causes else None
    report = known or PastReport(id=case.id, summary=verbatim(""), cause=cause)
    report = replace(report, log=case.text)
    return Entry(report, report_terms(report, log_terms(asked.runs)))


def _can_answer(report: PastReport, failure_terms: frozenset[str]) -> bool:
    """A case that is no known report answers others only if it has both a failure and a cause."""
    return bool(report.summary.en or (report.cause and failure_terms))
