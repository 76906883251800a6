"""Answers every case, by jtriage and by the baseline, and adds up the figures."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, get_args

from jtriage.evaluation.baseline import Bm25
from jtriage.evaluation.cases import HEALTHY, Case
from jtriage.evaluation.folds import Asked, Fold
from jtriage.model.observed import Observed
from jtriage.model.report import Confidence, Report
from jtriage.pipeline import Options, diagnose
from jtriage.similar import Index, find_similar
from jtriage.similar.cause_model import Learner, ridge
from jtriage.similar.fitting import fit_index
from jtriage.similar.table import Table

PLACES = 3
#: The reciprocal rank is 0 where no report of the cause is among this many.
DEPTH = 10


class Share(NamedTuple):
    right: int
    total: int


class Retrieval(NamedTuple):
    """Over the cases that have a cause."""

    top_1: Share
    recall_at_3: Share
    #: Without the cases whose cause no remaining report has, which nothing could get right.
    recall_at_3_answerable: Share
    mrr: float | None


class Evaluation(NamedTuple):
    rules: bool
    accuracy: Share
    precision: dict[str, Share]  # of the headline, by its confidence
    similar: Retrieval
    bm25: Retrieval
    wrong: list[str]  # the cases that count against accuracy


class _Answer(NamedTuple):
    case: Case
    right: bool
    confidence: Confidence | None
    named_cause: bool
    answerable: bool
    rank: int | None
    baseline_rank: int | None


def evaluate(folds: Iterable[Fold], *, use_rules: bool, learner: Learner = ridge) -> Evaluation:
    answers = []
    for fold in folds:
        index, baseline = Index(Table(fit_index(fold.known, learner=learner))), Bm25(fold.known)
        answers += [_answer(asked, index, baseline, use_rules) for asked in fold.asked]
    queries = [answer for answer in answers if answer.case.has_cause]
    return Evaluation(
        rules=use_rules,
        accuracy=_share(answer.right for answer in answers),
        precision={
            level: _share(answer.named_cause for answer in answers if answer.confidence == level)
            for level in get_args(Confidence)
        },
        similar=_retrieval([(query.rank, query.answerable) for query in queries]),
        bm25=_retrieval([(query.baseline_rank, query.answerable) for query in queries]),
        wrong=sorted(answer.case.id for answer in answers if not answer.right),
    )


def _answer(asked: Asked, index: Index, baseline: Bm25, use_rules: bool) -> _Answer:
    case, runs = asked
    report = diagnose(Observed(runs=tuple(runs)), Options("en", use_rules, use_labels=False, index=index))
    # The first places are those that a scan shows; a deeper search only continues the list.
    deeper, _ = find_similar(runs, lang="en", limit=DEPTH, index=index)
    shown = {neighbour.id: neighbour.cause for neighbour in report.similar}
    ranked = [
        *shown.values(),
        *[None] * (PLACES - len(shown)),
        *(n.cause for n in deeper if n.id not in shown),
    ]
    headline = report.headline
    return _Answer(
        case=case,
        right=_is_right(case, report),
        confidence=headline.confidence if headline and report.status != "healthy" else None,
        named_cause=headline is not None and headline.cause in case.causes,
        answerable=any(cause in index.causes for cause in case.causes),
        rank=_rank(case, ranked[:DEPTH]),
        baseline_rank=_rank(case, baseline.causes_like(case.text, DEPTH)),
    )


def _is_right(case: Case, report: Report) -> bool:
    headline = report.headline
    if HEALTHY in case.causes:
        return report.status == "healthy"
    if not case.causes:
        return not (headline and headline.confident)
    return headline is not None and headline.cause in case.causes


def _rank(case: Case, causes: Sequence[str | None]) -> int | None:
    return next((place for place, cause in enumerate(causes, 1) if cause in case.causes), None)


def _retrieval(queries: Sequence[tuple[int | None, bool]]) -> Retrieval:
    ranks = [rank for rank, _ in queries]
    return Retrieval(
        top_1=_share(rank == 1 for rank in ranks),
        recall_at_3=_share(rank is not None and rank <= PLACES for rank in ranks),
        recall_at_3_answerable=_share(rank is not None and rank <= PLACES for rank, can in queries if can),
        mrr=round(sum(1 / rank for rank in ranks if rank) / len(ranks), 3) if ranks else None,
    )


def _share(marks: Iterable[bool]) -> Share:
    marks = list(marks)
    return Share(sum(marks), len(marks))
