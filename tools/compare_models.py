"""Compares models for the cause's share of a relevance, by the cross-validation of `jtriage eval --no-rules`.

    python tools/compare_models.py [SET...]

Near-duplicates are always in one fold. Only linear models are tried, since a scan reads plain weights.
"""

import sys
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import ComplementNB
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from jtriage.evaluation.cases import cases_of, read_sets
from jtriage.evaluation.folds import split
from jtriage.evaluation.measure import Retrieval, evaluate
from jtriage.similar.corpus import load_corpus
from jtriage.similar.fitting import Learner, ridge

Matrix = NDArray[np.float64]


def wording_alone(examples: Any, targets: Matrix) -> Matrix:
    return np.zeros((targets.shape[1], examples.shape[1]))


def centroids(examples: Any, targets: Matrix) -> Matrix:
    return np.asarray(normalize((examples.T @ targets).T))


def classifier(model: Any, attribute: str = "coef_") -> Learner:
    """Centres a classifier's weights, and scales them so that its own examples score 1 on average."""

    def learn(examples: Any, targets: Matrix) -> Matrix:
        labelled = targets.any(axis=1)
        rows, causes = examples[labelled], targets[labelled].argmax(axis=1)
        rows.indices, rows.indptr = rows.indices.astype(np.int32), rows.indptr.astype(np.int32)
        fitted = getattr(model.fit(rows, causes), attribute)
        weights = np.zeros((targets.shape[1], examples.shape[1]))
        weights[model.classes_] = fitted - fitted.mean(axis=0)
        return np.asarray(weights / (rows @ weights.T)[np.arange(len(causes)), causes].mean())

    return learn


LEARNERS: dict[str, Learner] = {
    "TF-IDF cosine alone": wording_alone,
    "nearest centroid": centroids,
    "ComplementNB": classifier(ComplementNB(alpha=0.3), "feature_log_prob_"),
    "LogisticRegression": classifier(LogisticRegression(C=30, fit_intercept=False, tol=1e-3)),
    "LinearSVC": classifier(LinearSVC(random_state=0)),
    "Ridge": ridge,
}


def row(name: str, figures: Retrieval) -> str:
    first, three = figures.top_1, figures.recall_at_3
    return (
        f"| {name} | {first.right / first.total:.1%} | {three.right / three.total:.1%} | {figures.mrr:.3f} |"
    )


def main(sets: list[Path]) -> None:
    warnings.filterwarnings("ignore", "The number of unique classes")
    folds = list(split(read_sets(sets) or cases_of(load_corpus()), load_corpus()))
    print("| Model | Same cause first | Recall@3 | MRR |\n|---|---|---|---|")
    for name, learner in LEARNERS.items():
        result = evaluate(folds, use_rules=False, learner=learner)
        print(row(name, result.similar), flush=True)
    print(row("BM25 on raw text", result.bm25))


if __name__ == "__main__":
    main([Path(argument) for argument in sys.argv[1:]])
