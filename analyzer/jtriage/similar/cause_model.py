"""The fitted part of the index: which terms speak for which cause, and what a relevance is worth."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression, Ridge

from jtriage.similar.entries import Vector
from jtriage.similar.features import VIEWS, View
from jtriage.similar.index import SCALE, relevance

#: Takes a sparse matrix of examples and a column of 0 and 1 for each cause (a row of zeros where the
#: cause is unknown). Returns a row of weights for each cause, scaled so that a good match scores about 1.
Learner = Callable[[Any, NDArray[np.float64]], NDArray[np.float64]]

_MOST_OF_A_CAUSE = 50
_MOST_REPORTS = 1500
_CALIBRATION_FOLDS = 4
_PLACES = 3
#: Smaller weights are dropped, which keeps the index small and a query short.
_LEAST_VOTE = 0.015
#: Used where there are too few examples to fit a slope and an intercept.
_DEFAULT_CURVE = (8 * SCALE, -3 * SCALE)
_FEWEST_TRIALS = 10
#: Stretching the input weakens the penalty by its square; scikit-learn 1.10 renames the parameter for that.
_STRETCH = 10


class Example(NamedTuple):
    """One view of a report; or, with no view and no report, the words of a cause's own id."""

    vector: Vector
    cause: str | None
    view: View | None
    report: int | None


class CauseModel(NamedTuple):
    votes: dict[str, dict[str, int]]  # by term, then by cause
    calibration: dict[View, tuple[int, int]]  # the slope and intercept of a logistic curve


def ridge(examples: Any, targets: NDArray[np.float64]) -> NDArray[np.float64]:
    """With no intercept, a query that shares nothing with the corpus believes in no cause."""
    model = Ridge(alpha=0.5, fit_intercept=False, solver="cholesky").fit(examples, targets)
    return np.asarray(model.coef_).reshape(targets.shape[1], -1)


def worth_learning(causes: Sequence[str | None], groups: Sequence[int]) -> list[int]:
    """The positions of a few reports of each cause, so that a large collection takes no longer to fit.

    Near-duplicates come last, so that they never crowd out a different failure.
    """
    copies: Counter[object] = Counter()
    by_cause: defaultdict[str | None, list[tuple[int, int]]] = defaultdict(list)
    for position, (cause, group) in enumerate(zip(causes, groups, strict=True)):
        copies[cause, group] += 1
        by_cause[cause].append((copies[cause, group], position))
    ranked = [
        (rank, position)
        for reports in by_cause.values()
        for rank, (_, position) in enumerate(sorted(reports)[:_MOST_OF_A_CAUSE])
    ]
    return [position for _, position in sorted(ranked)[:_MOST_REPORTS]]


def fit_causes(examples: Sequence[Example], learner: Learner) -> CauseModel:
    causes = sorted({example.cause for example in examples if example.cause})
    if not causes:
        return CauseModel({}, dict.fromkeys(VIEWS, _DEFAULT_CURVE))
    vectorizer = DictVectorizer()
    matrix = vectorizer.fit_transform(example.vector for example in examples)
    targets = np.array([[float(example.cause == cause) for cause in causes] for example in examples])
    weights = learner(matrix, targets)
    votes: defaultdict[str, dict[str, int]] = defaultdict(dict)
    for row, column in zip(*np.nonzero(abs(weights) >= _LEAST_VOTE), strict=True):
        votes[vectorizer.feature_names_[column]][causes[row]] = round(float(weights[row, column]) * SCALE)
    trials = list(_held_out_matches(examples, matrix, targets, learner))
    return CauseModel(dict(votes), {view: _curve([t for t in trials if t.view == view]) for view in VIEWS})


class _Trial(NamedTuple):
    view: View
    relevance: float
    same_cause: bool


def _held_out_matches(
    examples: Sequence[Example], matrix: Any, targets: NDArray[np.float64], learner: Learner
) -> Iterator[_Trial]:
    """The best matches of each report, by a model that was fitted without it."""
    folds = np.array([-1 if e.report is None else e.report % _CALIBRATION_FOLDS for e in examples])
    labelled, causes = targets.sum(axis=1) > 0, targets.argmax(axis=1)
    for fold in range(_CALIBRATION_FOLDS):
        weights = learner(matrix[folds != fold], targets[folds != fold])
        for view in VIEWS:
            in_view = np.array([example.view == view for example in examples])
            asked = np.flatnonzero(in_view & (folds == fold))
            known = np.flatnonzero(in_view & (folds != fold) & labelled)
            beliefs = np.clip(matrix[asked] @ weights.T, 0, 1)[:, causes[known]]
            table = np.asarray(relevance((matrix[asked] @ matrix[known].T).toarray(), beliefs))
            for query, row in zip(asked, table, strict=True):
                for best in np.argsort(-row, kind="stable")[:_PLACES]:
                    yield _Trial(view, row[best], labelled[query] and causes[known[best]] == causes[query])


def _curve(trials: Sequence[_Trial]) -> tuple[int, int]:
    hits = [bool(trial.same_cause) for trial in trials]
    if min(hits.count(True), hits.count(False)) < _FEWEST_TRIALS:
        return _DEFAULT_CURVE
    curve = LogisticRegression().fit([[_STRETCH * trial.relevance] for trial in trials], hits)
    slope = round(float(curve.coef_[0, 0]) * _STRETCH * SCALE)
    intercept = round(float(curve.intercept_[0]) * SCALE)
    return (slope, intercept) if slope > 0 else _DEFAULT_CURVE
