"""Turns entries into the bytes of an index."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from jtriage.model.language import Text
from jtriage.similar import table
from jtriage.similar.cause_model import Example, Learner, fit_causes, ridge, worth_learning
from jtriage.similar.entries import Entry, Vocabulary, duplicate_groups
from jtriage.similar.features import VIEWS, View, prose_terms
from jtriage.similar.index import FORMAT, SCALE, Card, id_key
from jtriage.similar.past_report import PastReport, RemedyOutcome

Record = tuple[str, Any]


def fit_index(
    entries: Sequence[Entry], *, corpus_digest: str = "", stamp: str | None = None, learner: Learner = ridge
) -> bytes:
    entries = sorted(entries, key=lambda entry: (entry.report.cause or "", _usefulness(entry.report)))
    vocabulary = Vocabulary(entries)
    groups = duplicate_groups(entries, vocabulary)
    records = list(_cards(entries, groups))
    for view in VIEWS:
        records += _wordings(entries, _listed(entries, groups, view), view, vocabulary)
    model = fit_causes(list(_examples(entries, groups, vocabulary)), learner)
    records += [(f"term {term}", (n, model.votes.get(term, {}))) for term, n in vocabulary.holders.items()]
    header = {
        "format": FORMAT,
        "size": len(entries),
        "corpus": corpus_digest,
        "stamp": stamp,
        "causes": _spans(entries),
        "calibration": model.calibration,
    }
    return table.encode([("header", header), *records])


def _usefulness(report: PastReport) -> tuple[bool, bool, bool, bool, str]:
    """Smaller is better. Among near-duplicates, and where wording cannot decide, this order does."""
    return (
        report.cause_basis != "label",
        report.is_reproduction,
        _remedies(report, "worked") is None,
        report.cause_basis == "inferred",
        report.id,
    )


def _examples(entries: Sequence[Entry], groups: Sequence[int], vocabulary: Vocabulary) -> Iterator[Example]:
    """A failure with no known cause teaches too: that its terms alone point nowhere."""
    causes = [entry.report.cause for entry in entries]
    for number in worth_learning(causes, groups):
        for view, terms in entries[number].terms.items():
            if terms and (causes[number] or view == "failure"):
                yield Example(vocabulary.vector(terms), causes[number], view, number)
    for cause in _spans(entries):
        yield Example(vocabulary.vector(prose_terms(cause)), cause, None, None)


def _cards(entries: Sequence[Entry], groups: Sequence[int]) -> Iterator[Record]:
    for number, ((report, _), group) in enumerate(zip(entries, groups, strict=True)):
        worked, failed = _remedies(report, "worked"), _remedies(report, "failed")
        card = Card(
            report.id, report.url, report.cause, report.is_reproduction, group, report.summary, worked, failed
        )
        yield f"card {number}", card._asdict()
        yield id_key(report.id), number


def _remedies(report: PastReport, outcome: RemedyOutcome) -> Text | None:
    tried = [remedy.what for remedy in report.remedies if remedy.outcome == outcome]
    return Text("; ".join(t.en for t in tried), "；".join(t.zh for t in tried)) if tried else None


def _listed(entries: Sequence[Entry], groups: Sequence[int], view: View) -> list[int]:
    """The reports that this view finds. One stands for all that repeat its failure and cause."""
    firsts: dict[object, int] = {}
    for number, (report, terms) in enumerate(entries):
        if terms[view]:
            firsts.setdefault((groups[number], report.cause) if view == "failure" else number, number)
    return list(firsts.values())


def _wordings(
    entries: Sequence[Entry], listed: Sequence[int], view: View, vocabulary: Vocabulary
) -> Iterator[Record]:
    lengths = {}
    for number, entry in enumerate(entries):
        if terms := entry.terms[view]:
            lengths[number] = vocabulary.length(terms)
            yield f"{view} {number}", (" ".join(sorted(terms)), round(lengths[number] * SCALE))
    postings: defaultdict[str, list[int]] = defaultdict(list)
    inverse_lengths = [0] * len(entries)
    for number in listed:
        inverse_lengths[number] = round(SCALE**2 / lengths[number])
        for term in entries[number].terms[view]:
            postings[term].append(number)
    yield f"lengths {view}", table.pack(inverse_lengths)
    yield from ((f"postings {view} {term}", table.pack(numbers)) for term, numbers in postings.items())


def _spans(entries: Sequence[Entry]) -> dict[str, list[int]]:
    spans: dict[str, list[int]] = {}
    for number, (report, _) in enumerate(entries):
        if report.cause:
            spans.setdefault(report.cause, [number, number])[1] = number + 1
    return spans
