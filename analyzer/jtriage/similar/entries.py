"""Past reports with their terms: what an index is fitted on."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from math import hypot
from pathlib import Path
from typing import NamedTuple

from jtriage.model.language import Text
from jtriage.model.observed import Observed
from jtriage.similar.corpus import PastReport, RemedyOutcome
from jtriage.similar.features import VIEWS, Terms, View, identity_of, log_terms, report_terms
from jtriage.similar.index import NEAR_DUPLICATE, OWN, Card, term_weight

#: Stages do not import each other, so whoever trains hands in `pipeline.observe`.
Parser = Callable[[str], Observed]
Vector = dict[str, float]


class Entry(NamedTuple):
    report: PastReport
    terms: Mapping[View, Terms]

    @property
    def identity(self) -> Terms:
        return identity_of(self.terms)


def entries_of(reports: Iterable[PastReport], parse: Parser) -> list[Entry]:
    return [
        Entry(report, report_terms(report, log_terms(parse(report.log).runs if report.log else ())))
        for report in reports
    ]


def card_of(report: PastReport, group: int = OWN) -> Card:
    worked, failed = _remedies(report, "worked"), _remedies(report, "failed")
    return Card(
        report.id, report.url, report.cause, report.is_reproduction, group, report.summary, worked, failed
    )


def usefulness(report: PastReport) -> tuple[bool, ...]:
    """Smaller is better. Among near-duplicates, and where wording cannot decide, this order does."""
    return (
        report.cause_basis != "label",
        report.is_reproduction,
        _remedies(report, "worked") is None,
        report.cause_basis == "inferred",
    )


def _remedies(report: PastReport, outcome: RemedyOutcome) -> Text | None:
    tried = [remedy.what for remedy in report.remedies if remedy.outcome == outcome]
    return Text("; ".join(t.en for t in tried), "；".join(t.zh for t in tried)) if tried else None


def digest(entries: Iterable[Entry]) -> str:
    """Changes whenever the index would: with a report, its terms, or the code that fits them."""
    checksum = hashlib.sha256()
    for source in sorted(Path(__file__).parent.glob("*.py")):
        checksum.update(source.read_text("utf-8").encode())
    for report, terms in entries:
        facts = [report.id, report.url, report.date, report.cause, report.cause_basis, report.summary]
        checksum.update(json.dumps([facts, report.remedies, [sorted(terms[v]) for v in VIEWS]]).encode())
    return checksum.hexdigest()


class Vocabulary:
    """How much each term counts: more the fewer reports hold it."""

    def __init__(self, entries: Sequence[Entry]) -> None:
        self.holders = Counter(term for entry in entries for term in Terms().union(*entry.terms.values()))
        self.weights = {term: term_weight(term, n, len(entries)) for term, n in self.holders.items()}

    def length(self, terms: Terms) -> float:
        return hypot(*sorted(self.weights[term] for term in terms))

    def vector(self, terms: Terms) -> Vector:
        """Of unit length, with the rarest term first."""
        length = self.length(terms)
        ordered = sorted(terms, key=lambda term: (self.holders[term], term))
        return {term: self.weights[term] / length for term in ordered}


def cosine(first: Vector, second: Vector) -> float:
    return sum(first[term] * second[term] for term in first.keys() & second.keys())


def duplicate_groups(entries: Sequence[Entry], vocabulary: Vocabulary) -> list[int]:
    """For each entry, the position of the first entry that it nearly duplicates, or else its own."""
    leaders: dict[int, Vector] = {}
    leaders_by_term: defaultdict[str, list[int]] = defaultdict(list)
    groups = []
    for position, entry in enumerate(entries):
        vector = vocabulary.vector(entry.identity)
        rarest = _rarest(vector)
        candidates = sorted({leader for term in rarest for leader in leaders_by_term[term]})
        group = next((c for c in candidates if cosine(vector, leaders[c]) >= NEAR_DUPLICATE), position)
        if group == position:
            leaders[position] = vector
            for term in rarest:
                leaders_by_term[term].append(position)
        groups.append(group)
    return groups


def _rarest(vector: Vector) -> list[str]:
    """So many of the rarest terms that any near-duplicate shares one, which spares comparing all pairs."""
    remaining, terms = 1.0, []
    for term, weight in vector.items():
        if remaining < NEAR_DUPLICATE**2:
            break
        terms.append(term)
        remaining -= weight**2
    return terms
