"""What a scan makes of a stored text. Nothing here rests on similar reports or touches the database."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from jtriage import pipeline
from jtriage.conclusion import labelling
from jtriage.conclusion.occurrence import occurrence
from jtriage.model.errors import InputError
from jtriage.model.observed import Observed, Run
from jtriage.model.report import Fault, Finding, Report
from jtriage.rules import Rulebook
from jtriage.similar.features import LogTerms, log_terms
from jtriage.store.labels import Label

WORD = re.compile(r"\w+")


class Answer(NamedTuple):
    """An error whose cause is certain or likely."""

    cause: str
    fault: Fault
    line: str
    release: str | None  # of Jittor, or the range that the log was dated to


class CaseDiagnosis(NamedTuple):
    answers: Sequence[Answer]
    fingerprints: Sequence[str]
    failed: bool
    needs_log: bool  # the paste was cut before it shows the reason
    line: str  # of the first failure
    symptom: str  # its message without paths, names and numbers
    release: str | None

    @classmethod
    def of_json(cls, values: list[Any]) -> "CaseDiagnosis":
        return cls([Answer(*answer) for answer in values[0]], *values[1:])


class Opening(NamedTuple):
    """What decides whether a label can change the answer to a failure."""

    fingerprint: str
    place: str  # the first digest of its occurrence
    unanswered: bool

    def admits(self, label: Label) -> bool:
        return label.fingerprint == self.fingerprint and (
            not label.occurrence or self.place in label.occurrence or (self.unanswered and label.spreads)
        )


class Scan(NamedTuple):
    """By the rules alone, so that it outlasts any label."""

    diagnosis: CaseDiagnosis
    openings: Sequence[Opening]
    causes: Sequence[str]  # of any confidence
    terms: LogTerms  # for the index of similar reports, which then need not parse the text again
    mended: str  # words that the text shows only once it is repaired

    def encoded(self) -> tuple[str, str]:
        return json.dumps(self[:-1]), self.mended

    @classmethod
    def decoded(cls, encoded: str, mended: str) -> "Scan":
        diagnosis, listed, causes, terms = json.loads(encoded)
        openings = [Opening(*one) for one in listed]
        return cls(CaseDiagnosis.of_json(diagnosis), openings, causes, LogTerms(*terms), mended)


def scan(text: str, rulebook: Rulebook) -> Scan:
    observed = observe(text)
    report = diagnose(observed, (), rulebook)
    typed = set(text.lower().split())
    repaired = "\n".join(line.text for run in observed.runs for line in run.text).lower()
    mended = WORD.findall(" ".join(set(repaired.split()) - typed))
    causes = [finding.cause for finding in report.findings]
    openings, terms = sorted(set(_openings(report))), log_terms(observed.runs)
    return Scan(summary(report), openings, causes, terms, " ".join(sorted(set(mended))))


def observe(text: str) -> Observed:
    try:
        return pipeline.observe(text)
    except InputError:  # a post that begins like a file of another kind must not hold up the others
        return Observed(runs=())


def diagnose(observed: Observed, labels: Sequence[Label], rulebook: Rulebook) -> Report:
    options = pipeline.Options(
        "en", labels=labels, rulebook=rulebook, use_similar=False, use_plans=False, use_questions=False
    )
    return pipeline.diagnose(observed, options)


def summary(report: Report) -> CaseDiagnosis:
    failures = [failure for run in report.runs for failure in run.failures]
    first = next((failure for failure in failures if not failure.cut), failures[0] if failures else None)
    answers = [
        Answer(
            finding.cause,
            finding.fault,
            finding.evidence[0].text if finding.evidence else "",
            _release(report.runs[finding.run]),
        )
        for finding in answering(report)
    ]
    stated_first = sorted(report.runs, key=lambda run: run.environment.jittor is None)
    return CaseDiagnosis(
        answers=answers,
        fingerprints=sorted(set(labelling.fingerprints(report.runs))),
        failed=bool(failures or answers),
        needs_log=first.cut if first else report.status == "incomplete",
        line=first.text if first else "",
        symptom=first.template if first else "",
        release=next(filter(None, map(_release, stated_first)), None),
    )


def answering(report: Report) -> list[Finding]:
    return [finding for finding in report.findings if finding.confident and finding.severity == "error"]


def _openings(report: Report) -> Iterator[Opening]:
    answered = {finding.run for finding in answering(report)}
    for index, run in enumerate(report.runs):
        for failure in run.failures:
            place = occurrence(failure, run).partition(" ")[0]
            unanswered = index not in answered and labelling.shows_reason(failure)
            yield from (Opening(key, place, unanswered) for key in labelling.fingerprints_of(failure))


def _release(run: Run) -> str | None:
    return run.environment.jittor or run.environment.jittor_range
