"""What a scan makes of stored text, kept until the text, the rules or one of its labels change."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from sqlite_utils import Database

from jtriage import __version__, pipeline
from jtriage.conclusion import labelling
from jtriage.kb.ids import digest
from jtriage.model.observed import Run
from jtriage.model.report import Fault, Report
from jtriage.rules import load_rulebook
from jtriage.store import rows
from jtriage.store.database import writing
from jtriage.store.file import StoreError
from jtriage.store.rows import DiagnosisRow, LabelledFailureRow, LabelRow, ReportRow


class Answer(NamedTuple):
    """An error whose cause is certain or likely."""

    cause: str
    fault: Fault
    line: str
    release: str | None  # of Jittor, or the range that the log was dated to


class CaseDiagnosis(NamedTuple):
    """Nothing here rests on similar reports, so a refitted index does not outdate it."""

    answers: Sequence[Answer]
    fingerprints: Sequence[str]
    failed: bool
    needs_log: bool  # the paste was cut before it shows the reason
    line: str  # of the first failure
    symptom: str  # its message without paths, names and numbers
    release: str | None


class Diagnoser:
    """Reads stored diagnoses and remakes the stale ones. Call `keep` after the read has ended."""

    def __init__(self, db: Database) -> None:
        rulebook = load_rulebook()
        self._rules = digest(__version__, rulebook.rules, rulebook.tables)
        self._db = db
        self._labels = {label.subject: (label.cause, label.created) for label in rows.select(db, LabelRow)}
        self._labelled = rows.grouped(rows.select(db, LabelledFailureRow), "fingerprint")
        self._made: list[DiagnosisRow] = []

    def diagnose(self, report: str, post: int, text: str) -> CaseDiagnosis:
        if stored := rows.find(self._db, DiagnosisRow, report=report, post=post):
            with suppress(ValueError, TypeError):  # written by another release
                answers, *rest = json.loads(stored.result)
                diagnosis = CaseDiagnosis([Answer(*answer) for answer in answers], *rest)
                if stored.inputs == self._inputs(text, diagnosis):
                    return diagnosis
        diagnosis = _summary(pipeline.analyze(text, lang="en"))
        self._made.append(DiagnosisRow(report, post, self._inputs(text, diagnosis), json.dumps(diagnosis)))
        return diagnosis

    def keep(self) -> None:
        """On a read-only or full disk the next call only takes longer."""
        if self._made:
            with suppress(StoreError), writing() as db:
                rows.save(db, *(made for made in self._made if rows.find(db, ReportRow, id=made.report)))

    def _inputs(self, text: str, diagnosis: CaseDiagnosis) -> str:
        labelled = [one for key in diagnosis.fingerprints for one in self._labelled.get(key, ())]
        return digest(text, self._rules, [self._labels[one.subject] for one in labelled])


def _summary(report: Report) -> CaseDiagnosis:
    failures = [failure for run in report.runs for failure in run.failures]
    first = next((failure for failure in failures if not failure.cut), failures[0] if failures else None)
    answers = [
        Answer(
            finding.cause,
            finding.fault,
            finding.evidence[0].text if finding.evidence else "",
            _release(report.runs[finding.run]),
        )
        for finding in report.findings
        if finding.confident and finding.severity == "error"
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


def _release(run: Run) -> str | None:
    return run.environment.jittor or run.environment.jittor_range
