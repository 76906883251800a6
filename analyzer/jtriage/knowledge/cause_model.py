"""The fitted part of the index: which terms speak for which cause, and what a relevance is worth."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression, Ridge

from jtriage.knowledge.entries import Vector
from jtriage.knowledge.index import SCALE, relevance

#: Takes a sparse matrix of examples and a column of 0 and 1 for each cause (a row of zeros where the
#: cause is unknown). Returns a row of weights for each cause, scaled so that a good match scores about 1.
Learner = Callable[[Any, NDArray[np.float64]], NDArray[np.float64]]

_MOST_OF_A_CAUSE = 50
_MOST_EXAMPLES = 3000
_CALIBRATION_FOLDS = 5
_PLACES = 3
#: Smaller weights are dropped, which keeps the index small and a query short.
_LEAST_VOTE = 0.015
#: Used where there are too few examples to fit a slope and an intercept.
_DEFAULT_CALIBRATION = (8.0, -3.0)


class Example(NamedTuple):
    vector: Vector
    cause: str | None
    group: int


class CauseModel(NamedTuple):
    votes: dict[str, dict[str, int]]  # by term, then by cause
    calibration: tuple[int, int]  # the slope and intercept of a logistic curve


def ridge(examples: Any, targets: NDArray[np.float64]) -> NDArray[np.float64]:
    """With no intercept, a query that shares nothing with the corpus believes in no cause."""
    model = Ridge(alpha=0.5, fit_intercept=False, solver="cholesky").fit(examples, targets)
    return np.asarray(model.coef_).reshape(targets.shape[1], -1)


def worth_learning(causes: Sequence[str | None]) -> list[int]:
    """The positions of the first few of each cause, so that a large collection takes no longer to fit."""
    seen: Counter[str | None] = Counter()
    ranked = []
    for position, cause in enumerate(causes):
        seen[cause] += 1
        if seen[cause] <= _MOST_OF_A_CAUSE:
            ranked.append((seen[cause], position))
    return [position for _, position in sorted(ranked)[:_MOST_EXAMPLES]]


def fit_causes(examples: Sequence[Example], learner: Learner) -> CauseModel:
    causes = sorted({example.cause for example in examples if example.cause})
    if not causes:
        return CauseModel({}, _scaled(*_DEFAULT_CALIBRATION))
    vectorizer = DictVectorizer()
    matrix = vectorizer.fit_transform(example.vector for example in examples)
    targets = np.array([[float(example.cause == cause) for cause in causes] for example in examples])
    weights = learner(matrix, targets)
    votes: defaultdict[str, dict[str, int]] = defaultdict(dict)
    for row, column in zip(*np.nonzero(abs(weights) >= _LEAST_VOTE), strict=True):
        votes[vectorizer.feature_names_[column]][causes[row]] = round(float(weights[row, column]) * SCALE)
    groups = np.array([example.group for example in examples])
    return CauseModel(dict(votes), _scaled(*_calibrate(matrix, targets, groups, learner)))


def _calibrate(
    matrix: Any, targets: NDArray[np.float64], groups: NDArray[np.int_], learner: Learner
) -> tuple[float, float]:
    """Fits the chance of the same cause to the relevance of the best matches of held-out examples."""
    folds = np.unique(groups, return_inverse=True)[1] % _CALIBRATION_FOLDS
    labelled, causes = targets.any(axis=1), targets.argmax(axis=1)
    relevances, hits = [], []
    for fold in range(_CALIBRATION_FOLDS):
        asked, known = np.flatnonzero(folds == fold), np.flatnonzero((folds != fold) & labelled)
        if not len(asked) or not len(known):
            continue
        weights = learner(matrix[folds != fold], targets[folds != fold])
        beliefs = np.clip(matrix[asked] @ weights.T, 0, 1)[:, causes[known]]
        table = np.asarray(relevance((matrix[asked] @ matrix[known].T).toarray(), beliefs))
        for query, row in zip(asked, table, strict=True):
            best = np.argsort(-row, kind="stable")[:_PLACES]
            relevances += row[best].tolist()
            hits += (labelled[query] & (causes[known[best]] == causes[query])).tolist()
    if min(hits.count(True), hits.count(False)) < 10:
        return _DEFAULT_CALIBRATION
    curve = LogisticRegression(C=100).fit(np.array(relevances)[:, None], hits)
    slope, intercept = float(curve.coef_[0, 0]), float(curve.intercept_[0])
    return (slope, intercept) if slope > 0 else _DEFAULT_CALIBRATION


def _scaled(slope: float, intercept: float) -> tuple[int, int]:
    return round(slope * SCALE), round(intercept * SCALE)
