"""A person's word on the cause of a report or a log. It binds to the failure's fingerprint."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from sqlite_utils import Database

from jtriage import pipeline
from jtriage.intake.redaction import redact
from jtriage.kb.cases import find_writing
from jtriage.kb.ids import UnknownNameError, bundled_by_id, known_cause, log_id, present_id, report_of
from jtriage.kb.saving import kept_text
from jtriage.model.errors import InputError
from jtriage.model.language import Text, verbatim
from jtriage.model.observed import Failure, Observed, Run
from jtriage.similar.corpus import PastReport
from jtriage.store import rows
from jtriage.store.database import reading, writing
from jtriage.store.rows import LabelledFailureRow, LabelRow, ReportRow


class Subject(NamedTuple):
    """What is being labelled."""

    id: str
    report: str | None
    log: str
    runs: Sequence[Run]


class Labelled(NamedTuple):
    subject: str
    cause: str
    failures: Sequence[Failure]  # none for a report that shows none, whose label no scan can use


def label(target: str | Path, cause: str, *, note: str = "", line: int | None = None) -> Labelled:
    """Labels a case or a report by its id, or a log file.

    The label takes the place of a scan's first answer; `line` picks another of the log's failures.
    """
    cause = known_cause(cause)
    subject = subject_of(target)
    failures = _on_line(subject.runs, line) if line else failures_behind(subject.runs)
    if not failures and subject.report is None:
        raise InputError(Text(f"{target}: shows no failure to label", f"{target}：没有可以标注的报错"))
    with writing() as db:
        save_label(db, subject, cause, note, failures)
    return Labelled(subject.id, cause, failures)


def remove_label(target: str | Path) -> int:
    """Removes its label and any other on the same failures, which would still count. Returns how many."""
    with reading() as db:
        is_own = isinstance(target, str) and rows.find(db, LabelRow, subject=target)
    subject = Subject(str(target), None, "", ()) if is_own else subject_of(target)
    with writing(erasing=True) as db:
        bound = rows.select(db, LabelledFailureRow, subject=subject.id)
        fingerprints = {one.fingerprint for one in bound or _failures(subject.runs)}
        others = [
            one.subject for one in rows.select(db, LabelledFailureRow) if one.fingerprint in fingerprints
        ]
        return sum(rows.delete(db, LabelRow, subject=one) for one in {subject.id, *others})


def labelled_cases() -> list[PastReport]:
    """The labelled logs, as cases for `jtriage eval`."""
    with reading() as db:
        labels = [one for one in rows.select(db, LabelRow) if one.log]
        return [as_report(one) for one in labels if rows.find(db, LabelledFailureRow, subject=one.subject)]


def as_report(row: LabelRow) -> PastReport:
    summary = row.note or row.cause
    return PastReport(
        id=row.subject,
        date=row.created[:10],
        summary=verbatim(summary),
        cause=present_id(row.cause),
        cause_basis="label",
        log=row.log or "",
    )


def subject_of(target: str | Path) -> Subject:
    if isinstance(target, Path):
        try:
            runs = pipeline.observe(target).runs
        except InputError as error:
            raise error.about(target) from error
        text = kept_text(runs)
        return Subject(log_id(text), None, text, runs)
    with reading() as db:
        stored = find_writing(db, target)
        earlier = rows.find(db, LabelRow, subject=target)
    bundled = bundled_by_id().get(target)
    if not (stored or bundled or (earlier and earlier.log)):
        raise UnknownNameError(Text(f"no report has the id '{target}'", f"没有 id 为 '{target}' 的报告"))
    report = report_of(target) if stored or bundled else None
    texts = [stored and stored.text, bundled and bundled.log, earlier and earlier.log]
    choices = [Subject(target, report, text, pipeline.observe(text).runs) for text in texts if text]
    choices.append(Subject(target, report, "", ()))
    return next((choice for choice in choices if _failures(choice.runs)), choices[0])


def failures_behind(runs: Sequence[Run], cause: str | None = None) -> list[Failure]:
    """Those that a scan explains by `cause`, or else by its first answer; failing that, the first one."""
    failures = _failures(runs)
    if len(failures) < 2:
        return failures
    report = pipeline.diagnose(Observed(runs=tuple(runs)), pipeline.Options("en"))
    findings = [finding for finding in report.findings if finding.fingerprints]
    chosen = [finding for finding in findings if finding.cause == cause] or findings
    if chosen:
        return [failure for failure in failures if failure.fingerprint in chosen[0].fingerprints]
    return [min(failures, key=lambda failure: failure.cut)]


def save_label(db: Database, subject: Subject, cause: str, note: str, failures: Sequence[Failure]) -> None:
    report = subject.report
    if report and report not in bundled_by_id() and not rows.find(db, ReportRow, id=report):
        raise UnknownNameError(Text(f"the report '{report}' was just deleted", f"报告 '{report}' 刚刚被删除"))
    rows.delete(db, LabelRow, subject=subject.id)
    rows.save(db, LabelRow(subject.id, cause, redact(note), report, subject.log or None, rows.timestamp()))
    rows.save(db, *(LabelledFailureRow(failure.fingerprint, subject.id) for failure in failures))


def _failures(runs: Sequence[Run]) -> list[Failure]:
    return [failure for run in runs for failure in run.failures]


def _on_line(runs: Sequence[Run], line: int) -> list[Failure]:
    failures = _failures(runs)
    if chosen := [failure for failure in failures if failure.line == line]:
        return chosen
    lines = ", ".join(str(failure.line) for failure in failures) or "-"
    raise InputError(
        Text(
            f"no failure is on line {line}; lines with one: {lines}",
            f"第 {line} 行没有报错；有报错的行：{lines}",
        )
    )
