"""Answers every case, by jtriage and by the baseline, and adds up the figures."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple, get_args

from jtriage.evaluation.baseline import Bm25
from jtriage.evaluation.cases import Case
from jtriage.evaluation.damage import DAMAGE
from jtriage.evaluation.folds import Asked, Fold
from jtriage.model.observed import Observed
from jtriage.model.report import Confidence
from jtriage.pipeline import Options, diagnose, observe
from jtriage.similar import Index, find_similar
from jtriage.similar.fitting import Learner, fit_index, ridge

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
    confidently_wrong: list[str]
    deciding_line: Share
    #: For each kind of damage, the cases that are right only without it.
    lost: dict[str, list[str]]


class _Answer(NamedTuple):
    case: Case
    right: bool
    confidence: Confidence | None
    named_cause: bool
    answerable: bool
    rank: int | None
    baseline_rank: int | None
    shows_line: bool
    lost_to: list[str]


def evaluate(
    folds: Iterable[Fold], *, use_rules: bool, damage: Collection[str] = (), learner: Learner = ridge
) -> Evaluation:
    answers = []
    for fold in folds:
        index, baseline = Index(fit_index(fold.known, learner=learner)), Bm25(fold.known)
        answers += [_answer(asked, index, baseline, use_rules, damage) for asked in fold.asked]
    queries = [answer for answer in answers if answer.case.causes]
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
        confidently_wrong=sorted(
            answer.case.id
            for answer in answers
            if not answer.right and answer.confidence in ("certain", "likely")
        ),
        deciding_line=_share(answer.shows_line for answer in answers if answer.case.expect.line),
        lost={kind: sorted(each.case.id for each in answers if kind in each.lost_to) for kind in damage},
    )


def _answer(asked: Asked, index: Index, baseline: Bm25, use_rules: bool, damage: Collection[str]) -> _Answer:
    case, runs = asked
    options = Options("en", use_rules, use_labels=False, index=index)
    report = diagnose(Observed(runs=tuple(runs)), options)
    right = not case.expect.unmet(report)
    lost_to = [
        kind
        for kind in damage
        if right and case.expect.unmet(diagnose(observe(DAMAGE[kind](case.text)), options))
    ]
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
        right=right,
        confidence=headline.confidence if headline and report.status != "healthy" else None,
        named_cause=right and case.expect.causes != (),
        answerable=any(cause in index.causes for cause in case.causes),
        rank=_rank(case, ranked[:DEPTH]),
        baseline_rank=_rank(case, baseline.causes_like(case.text, DEPTH)),
        shows_line=case.shows_line(report),
        lost_to=lost_to,
    )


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
