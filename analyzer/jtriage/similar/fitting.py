"""Fits an index: which terms speak for which cause, what a relevance is worth, and who holds each term."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression, Ridge

from jtriage.similar.entries import Entry, Vector, Vocabulary, card_of, duplicate_groups, usefulness
from jtriage.similar.features import VIEWS, View, prose_terms
from jtriage.similar.index import RIDGE_PENALTY, SCALE, encode, pack, relevance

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


class _Example(NamedTuple):
    """One view of a report; or, with no view and no report, the words of a cause's own id."""

    vector: Vector
    cause: str | None
    view: View | None
    report: int | None


class _CauseModel(NamedTuple):
    votes: dict[str, dict[str, int]]  # by term, then by cause
    calibration: dict[View, tuple[int, int]]  # the slope and intercept of a logistic curve


def ridge(examples: Any, targets: NDArray[np.float64]) -> NDArray[np.float64]:
    """With no intercept, a query that shares nothing with the corpus believes in no cause."""
    model = Ridge(alpha=RIDGE_PENALTY, fit_intercept=False, solver="cholesky").fit(examples, targets)
    return np.asarray(model.coef_).reshape(targets.shape[1], -1)


def fit_index(entries: Sequence[Entry], *, corpus_digest: str = "", learner: Learner = ridge) -> bytes:
    entries = sorted(entries, key=lambda e: (e.report.cause or "", usefulness(e.report), e.report.id))
    vocabulary = Vocabulary(entries)
    groups = duplicate_groups(entries, vocabulary)
    model = _fit_causes(list(_examples(entries, groups, vocabulary)), learner)
    voted = sorted({cause for votes in model.votes.values() for cause in votes})
    header = {
        "size": len(entries),
        "corpus": corpus_digest,
        "causes": _spans(entries),
        "calibration": model.calibration,
        "voted": voted,
    }
    tables: defaultdict[str, list[Sequence[object]]] = defaultdict(list)
    tables["header"].append([_json(header)])
    tables["cards"] += _cards(entries, groups)
    tables["terms"] += _terms(vocabulary.holders, model.votes, voted)
    for view in VIEWS:
        for table, row in _view_rows(entries, _listed(entries, groups, view), view, vocabulary):
            tables[table].append((view, *row))
    return encode(tables)


def _json(value: object) -> str:
    """An imported title may hold half a character, which neither SQLite nor a terminal takes."""
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"), sort_keys=True)
    return text.encode(errors="replace").decode()


def _cards(entries: Sequence[Entry], groups: Sequence[int]) -> Iterator[tuple[int, str, str]]:
    for number, ((report, _), group) in enumerate(zip(entries, groups, strict=True)):
        yield number, ascii(report.id), _json(card_of(report, group))


def _listed(entries: Sequence[Entry], groups: Sequence[int], view: View) -> list[int]:
    """The reports that this view finds. One stands for all that repeat its failure and cause."""
    firsts: dict[object, int] = {}
    for number, (report, terms) in enumerate(entries):
        if terms[view]:
            firsts.setdefault((groups[number], report.cause) if view == "failure" else number, number)
    return list(firsts.values())


def _view_rows(
    entries: Sequence[Entry], listed: Sequence[int], view: View, vocabulary: Vocabulary
) -> Iterator[tuple[str, Sequence[object]]]:
    lengths = {}
    for number, entry in enumerate(entries):
        if terms := entry.terms[view]:
            lengths[number] = vocabulary.length(terms)
            yield "wordings", (number, " ".join(sorted(terms)), round(lengths[number] * SCALE))
    postings: defaultdict[str, list[int]] = defaultdict(list)
    inverse_lengths = [0] * len(entries)
    for number in listed:
        inverse_lengths[number] = round(SCALE**2 / lengths[number])
        for term in entries[number].terms[view]:
            postings[term].append(number)
    yield "inverse_lengths", [pack(inverse_lengths)]
    yield from (("postings", (term, pack(numbers))) for term, numbers in sorted(postings.items()))


def _spans(entries: Sequence[Entry]) -> dict[str, list[int]]:
    spans: dict[str, list[int]] = {}
    for number, (report, _) in enumerate(entries):
        if report.cause:
            spans.setdefault(report.cause, [number, number])[1] = number + 1
    return spans


def _examples(entries: Sequence[Entry], groups: Sequence[int], vocabulary: Vocabulary) -> Iterator[_Example]:
    """A failure with no known cause teaches too: that its terms alone point nowhere."""
    causes = [entry.report.cause for entry in entries]
    for number in _worth_learning(causes, groups):
        for view, terms in entries[number].terms.items():
            if terms and (causes[number] or view == "failure"):
                yield _Example(vocabulary.vector(terms), causes[number], view, number)
    for cause in _spans(entries):
        yield _Example(vocabulary.vector(prose_terms(cause)), cause, None, None)


def _worth_learning(causes: Sequence[str | None], groups: Sequence[int]) -> list[int]:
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


def _terms(
    holders: Mapping[str, int], votes: Mapping[str, dict[str, int]], voted: Sequence[str]
) -> Iterator[Sequence[object]]:
    """A cause goes by its place in `voted`. Its id would double the file, which every scan loads."""
    place = {cause: number for number, cause in enumerate(voted)}
    for term, count in sorted(holders.items()):
        cast = votes.get(term, {})
        yield term, count, _json([[place[cause] for cause in cast], list(cast.values())])


def _fit_causes(examples: Sequence[_Example], learner: Learner) -> _CauseModel:
    causes = sorted({example.cause for example in examples if example.cause})
    if not causes:
        return _CauseModel({}, dict.fromkeys(VIEWS, _DEFAULT_CURVE))
    vectorizer = DictVectorizer()
    matrix = vectorizer.fit_transform(example.vector for example in examples)
    targets = np.array([[float(example.cause == cause) for cause in causes] for example in examples])
    weights = learner(matrix, targets)
    votes: defaultdict[str, dict[str, int]] = defaultdict(dict)
    for row, column in zip(*np.nonzero(abs(weights) >= _LEAST_VOTE), strict=True):
        votes[vectorizer.feature_names_[column]][causes[row]] = round(float(weights[row, column]) * SCALE)
    trials = list(_held_out_matches(examples, matrix, targets, learner))
    return _CauseModel(dict(votes), {view: _curve([t for t in trials if t.view == view]) for view in VIEWS})


class _Trial(NamedTuple):
    view: View
    relevance: float
    same_cause: bool


def _held_out_matches(
    examples: Sequence[_Example], matrix: Any, targets: NDArray[np.float64], learner: Learner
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
