"""Similar reports among 100,000: the time of a query, and whether it finds what an exhaustive search does.

    python benchmarks/similar.py [REPORTS]

The reports are synthetic: bundled failures with words dropped from their messages and others, drawn by
Zipf's law, put in. One in three keeps its cause. The queries are made the same way and are not in the index.
"""

import json
import os
import random
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from itertools import accumulate, islice, product
from statistics import median, quantiles
from string import ascii_lowercase
from typing import Any, NamedTuple
from unittest import mock

import numpy as np
from msgspec.structs import replace
from sklearn.feature_extraction import DictVectorizer

from jtriage.model.language import Text
from jtriage.model.observed import Run
from jtriage.pipeline import observe
from jtriage.similar import Index, find_similar, refresh_checkout_index
from jtriage.similar.corpus import PastReport, load_corpus
from jtriage.similar.entries import Entry, Vocabulary
from jtriage.similar.features import failure_terms, log_terms, report_terms
from jtriage.similar.fitting import fit_index
from jtriage.similar.index import relevance
from jtriage.similar.index_files import bundled_index, user_path
from jtriage.similar.ranking import Query, fill_places

WORDS = ["q" + "".join(letters) for letters in product(ascii_lowercase, repeat=3)]
ZIPF = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))


class Figures(NamedTuple):
    reports: int
    queries: int
    median_ms: float
    p95_ms: float
    p95_cpu_ms: float
    same_first_three: float  # the share of queries, with the order the same too
    fit_cpu_s: float
    index_mb: float


def measure(reports: int = 100_000, queries: int = 200) -> Figures:
    """Every other query comes with its cause, as after a rule has fired."""
    refresh_checkout_index(observe)
    failures = _failures(random.Random(0))
    entries = [_entry(number, *next(failures)) for number in range(reports)]
    asked = [
        (run, [cause] if cause and n % 2 else []) for n in range(queries) for run, cause in [next(failures)]
    ]
    with tempfile.TemporaryDirectory() as home, mock.patch.dict(os.environ, JTRIAGE_HOME=home):
        started = time.process_time()
        user_path().parent.mkdir()
        size = user_path().write_bytes(fit_index(entries, corpus_digest=bundled_index().corpus_digest))
        fitting = time.process_time() - started
        exhaustive = _Exhaustive(entries, Index(user_path().read_bytes()))
        expected = [exhaustive.first_three(run, causes) for run, causes in asked]
        del entries, exhaustive
        found, wall, cpu = zip(*(_timed(run, causes) for run, causes in asked), strict=True)
    return Figures(
        reports=reports,
        queries=queries,
        median_ms=round(median(wall), 1),
        p95_ms=round(quantiles(wall, n=20)[-1], 1),
        p95_cpu_ms=round(quantiles(cpu, n=20)[-1], 1),
        same_first_three=sum(a == b for a, b in zip(found, expected, strict=True)) / queries,
        fit_cpu_s=round(fitting, 1),
        index_mb=round(size / 1e6, 1),
    )


def _timed(run: Run, causes: Sequence[str]) -> tuple[list[str], float, float]:
    """As a scan asks. Only the first query reads the index from its file."""
    wall, cpu = time.perf_counter(), time.process_time()
    neighbours, _ = find_similar([run], lang="en", causes=causes)
    return [n.id for n in neighbours], (time.perf_counter() - wall) * 1e3, (time.process_time() - cpu) * 1e3


def _failures(chance: random.Random) -> Iterator[tuple[Run, str | None]]:
    seeds = [
        (run, report.cause) for report in load_corpus() for run in observe(report.log).runs if run.failures
    ]
    while True:
        run, cause = chance.choice(seeds)
        words = [word for word in run.failures[0].template.split()[:20] if chance.random() < 0.8]
        for word in chance.choices(WORDS, cum_weights=ZIPF, k=chance.randint(1, 10)):
            words.insert(chance.randint(0, len(words)), word)
        failure = replace(run.failures[0], template=" ".join(words), cut=False)
        yield replace(run, failures=(failure,), prose=()), cause


def _entry(number: int, run: Run, cause: str | None) -> Entry:
    title = f"Report {number}"
    report = PastReport(
        id=f"report-{number}", summary=Text(title, title), cause=None if number % 3 else cause
    )
    return Entry(report, report_terms(report, log_terms([run])))


class _Exhaustive:
    """The relevance of every report, by a sparse product that reads no postings.

    As in the index, one report stands for all that nearly duplicate it and have its cause.
    """

    def __init__(self, entries: Sequence[Entry], index: Index) -> None:
        vocabulary = Vocabulary(entries)
        self._index, self._reports, self._vectorizer = index, [e.report for e in entries], DictVectorizer()
        self._listed = index.inverse_lengths("failure")
        self._matrix = self._vectorizer.fit_transform(vocabulary.vector(e.terms["failure"]) for e in entries)
        self._causes, self._cause_numbers = np.unique(
            [r.cause or "" for r in self._reports], return_inverse=True
        )

    def first_three(self, run: Run, causes: Sequence[str]) -> list[str]:
        terms = failure_terms([run])
        query = Query(self._index, "failure", terms, causes)
        weights = {term: self._index.term(term).weight for term in terms}
        closeness = self._matrix @ self._vectorizer.transform(weights).toarray().ravel()
        closeness /= np.linalg.norm(list(weights.values()))
        beliefs: Any = np.array([query.beliefs.get(cause, 0.0) for cause in self._causes])[
            self._cause_numbers
        ]
        labelled = (self._causes != "")[self._cause_numbers]
        relevances = np.where(labelled, relevance(closeness, beliefs), relevance(closeness, None))
        best = (self._index.number_of(self._reports[n].id) for n in np.argsort(-relevances))
        matches = query.matches(islice((n for n in best if n is not None and self._listed[n]), 2000))
        return [match.card.id for match in fill_places(matches, causes, 3)]


if __name__ == "__main__":
    print(json.dumps(measure(*map(int, sys.argv[1:2]))._asdict()))
