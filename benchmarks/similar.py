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
from itertools import accumulate, product
from statistics import mean, median, quantiles
from string import ascii_lowercase
from typing import NamedTuple
from unittest import mock

import numpy as np
from msgspec.structs import replace
from sklearn.feature_extraction import DictVectorizer
from sklearn.preprocessing import normalize

from jtriage.kb.index import BATCH
from jtriage.model.language import Text
from jtriage.model.observed import Run
from jtriage.model.report import Neighbour
from jtriage.pipeline import observe
from jtriage.similar import find_similar, own_changes, own_files, refresh_checkout_index
from jtriage.similar.corpus import PastReport, load_corpus
from jtriage.similar.entries import Entry
from jtriage.similar.features import Terms, View, log_terms, report_terms
from jtriage.similar.index_files import bundled_index, user_path
from jtriage.similar.own_index import OwnIndex, OwnReport
from jtriage.similar.own_ranking import JointSearch

_EXHAUSTIVE_CANDIDATES = 50
WORDS = ["q" + "".join(letters) for letters in product(ascii_lowercase, repeat=3)]
ZIPF = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))


class Figures(NamedTuple):
    reports: int
    queries: int
    median_ms: float
    p95_ms: float
    p95_cpu_ms: float
    same_first: float  # the share of queries whose first report is that of an exhaustive search
    same_first_cause: float
    indexing_cpu_s: float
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
        own_files.start_afresh(bundled_index())
        for start in range(0, reports, BATCH):
            with own_files.changing() as database:
                own_changes.apply(database, {e.report.id: e for e in entries[start : start + BATCH]}, "")
        indexing, size = time.process_time() - started, user_path().stat().st_size
        with own_files.changing() as database:
            exhaustive = _Exhaustive(OwnIndex(database), entries)
            expected = [find_similar([r], lang="en", causes=c, index=exhaustive)[0] for r, c in asked]
        del entries, exhaustive
        found, wall, cpu = zip(*(_timed(run, causes) for run, causes in asked), strict=True)
    pairs = [(ours, best) for ours, best in zip(found, expected, strict=True) if best]
    return Figures(
        reports=reports,
        queries=queries,
        median_ms=round(median(wall), 1),
        p95_ms=round(quantiles(wall, n=20)[-1], 1),
        p95_cpu_ms=round(quantiles(cpu, n=20)[-1], 1),
        same_first=mean(bool(ours) and ours[0].id == best[0].id for ours, best in pairs),
        same_first_cause=mean(bool(ours) and ours[0].cause == best[0].cause for ours, best in pairs),
        indexing_cpu_s=round(indexing, 1),
        index_mb=round(size / 1e6, 1),
    )


def _timed(run: Run, causes: Sequence[str]) -> tuple[Sequence[Neighbour], float, float]:
    """As a scan asks: each query opens the file."""
    wall, cpu = time.perf_counter(), time.process_time()
    neighbours, remarks = find_similar([run], lang="en", causes=causes)
    assert not remarks, remarks
    return neighbours, (time.perf_counter() - wall) * 1e3, (time.process_time() - cpu) * 1e3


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


class _Exhaustive(JointSearch):
    """Takes the closest of all the user's reports, by a sparse product that reads no postings."""

    def __init__(self, own: OwnIndex, entries: Sequence[Entry]) -> None:
        super().__init__(bundled_index(), own)
        distinct = {(entry.terms["failure"], entry.report.cause): entry for entry in reversed(entries)}
        self._entries, self._vectorizer = list(distinct.values()), DictVectorizer()
        self._matrix = normalize(self._vectorizer.fit_transform(self._vector(terms) for terms, _ in distinct))
        self._caused = np.array([cause is not None for _, cause in distinct])

    def _vector(self, terms: Terms) -> dict[str, float]:
        self._weigh(terms)
        return {term: self._squares[term] ** 0.5 for term in terms}

    def _closest(self, view: View, terms: Terms, *, caused: bool) -> list[OwnReport]:
        if view != "failure":
            return super()._closest(view, terms, caused=caused)
        closeness = self._matrix @ self._vectorizer.transform(self._vector(terms)).toarray().ravel()
        best = np.argsort(-closeness * (self._caused == caused))[:_EXHAUSTIVE_CANDIDATES]
        return self._read(report for n in best for report in self._own.named(self._entries[n].report.id))


if __name__ == "__main__":
    print(json.dumps(measure(*map(int, sys.argv[1:2]))._asdict()))
