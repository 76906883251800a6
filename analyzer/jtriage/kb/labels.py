"""A person's word on the cause of a failure in a report or a log. conclusion/labelling.py applies it."""

import json
from collections.abc import Collection, Sequence
from itertools import count
from pathlib import Path
from typing import NamedTuple

from sqlite_utils import Database

from jtriage import pipeline
from jtriage.conclusion.labelling import fingerprints_of, is_given_for, shows_reason
from jtriage.conclusion.occurrence import occurrence
from jtriage.intake.redaction import Masker
from jtriage.kb import history
from jtriage.kb.derived.listings import as_report
from jtriage.kb.history_items import DECISION, LABEL
from jtriage.kb.ids import (
    UnknownNameError,
    bundled_by_id,
    case_of,
    known_cause,
    log_id,
    present_id,
    report_of,
)
from jtriage.kb.paging import Page, newest_first
from jtriage.kb.saving import kept_text
from jtriage.kb.writings import find_writing
from jtriage.model.errors import InputError
from jtriage.model.language import Text
from jtriage.model.observed import Failure, Observed, Run
from jtriage.model.report import Finding
from jtriage.similar.corpus import PastReport
from jtriage.store import rows
from jtriage.store.database import reading
from jtriage.store.labels import Label
from jtriage.store.rows import DecisionRow, LabelledFailureRow, LabelRow, ReportRow

_OWN_LOG = Text("It holds on this log alone.", "只对这份日志生效。")
_SPREADS = Text(
    "It holds on this log. It also answers the same failure in a log that has no confident answer, "
    "unless another label disagrees.",
    "对这份日志生效。其他日志出现同样的报错又没有可靠结论时，只要没有相互矛盾的标注，也会采用它。",
)
_NO_FAILURE = Text(
    "It is on no failure, so it counts only where the report is listed.",
    "它没有对应的报错，所以只在列出这份报告时有用。",
)
LOG_DELETED = Text(
    "Its log was shared, and is not kept here. The label is still in force.",
    "对应的日志来自分享，这里没有保留；标注仍然有效。",
)


def reach(*, on_failure: bool, spreads: bool) -> Text:
    return _NO_FAILURE if not on_failure else _SPREADS if spreads else _OWN_LOG


class Subject(NamedTuple):
    """What is being labelled."""

    id: str
    report: str | None
    log: str
    runs: Sequence[Run]


class Proposal(NamedTuple):
    """A label that is not stored yet."""

    subject: Subject
    cause: str
    note: str
    failures: Sequence[Failure]  # none for a report that shows none, whose label no scan can use
    bindings: Sequence[Label]


class StoredLabel(NamedTuple):
    id: str
    cause: str
    note: str
    created: str
    report: str | None
    line: str  # of its failure; empty if it has none, or its log is gone
    has_log: bool
    fingerprints: Sequence[str]
    spreads: bool


def propose(
    target: str | Path, cause: str, *, note: str = "", line: int | None = None, instead_of: str | None = None
) -> Proposal:
    """A label for a case or a report, by its id, or for a log file.

    It goes to the failure on `line`, or to those that a scan explains by `instead_of` or its first answer.
    """
    cause, subject = known_cause(cause), subject_of(target)
    failures = _on_line(subject.runs, line) if line else _failures_behind(subject.runs, instead_of)
    if not failures and subject.report is None:
        raise InputError(Text(f"{target}: shows no failure to label", f"{target}：没有可以标注的报错"))
    by_rules = _findings(subject.runs, use_labels=False)
    bindings = []
    for index, run in enumerate(subject.runs):
        # Where a rule gives this cause, its silence on another log is evidence that the label must not undo.
        is_news = not any(one.cause == cause and one.confident and index in one.runs for one in by_rules)
        for failure in (each for each in run.failures if each in failures):
            spreads = is_news and shows_reason(failure)
            bindings.append(Label(failure.fingerprint, cause, note, occurrence(failure, run), spreads))
    if isinstance(target, Path):
        bindings += _once_masked(subject, failures, bindings)
    return Proposal(subject, cause, note, failures, list(dict.fromkeys(bindings)))


def _once_masked(subject: Subject, failures: Sequence[Failure], bindings: Sequence[Label]) -> list[Label]:
    """A mask can change the message itself, and the label must hold on the log's share too."""
    plain, masked = _placed(subject.runs), _placed(pipeline.observe(subject.log).runs)
    if len(plain) != len(masked):
        return []
    twins = [twin for (failure, _), twin in zip(plain, masked, strict=True) if failure in failures]
    return [
        binding._replace(fingerprint=failure.fingerprint, occurrence=occurrence(failure, run))
        for binding, (failure, run) in zip(bindings, twins, strict=True)
    ]


def label(target: str | Path, cause: str, *, note: str = "", line: int | None = None) -> str:
    return save(propose(target, cause, note=note, line=line))


def save(proposal: Proposal) -> str:
    return save_all([proposal])[0]


def save_all(proposals: Sequence[Proposal]) -> list[str]:
    """Labels for one cause, as one entry in the history."""
    with history.recording() as change:
        change.describe("label", right=proposals[0].cause, cases=[one.subject.id for one in proposals])
        return [save_label(change, proposal) for proposal in proposals]


def save_label(change: history.Change, proposal: Proposal) -> str:
    """Stores it in place of the subject's labels on the same failures, and returns its id."""
    db, subject = change.db, proposal.subject
    report = subject.report
    if report and report not in bundled_by_id() and not rows.find(db, ReportRow, id=report):
        raise UnknownNameError(Text(f"the report '{report}' was just deleted", f"报告 '{report}' 刚刚被删除"))
    for earlier in replaced_by(db, proposal):
        change.remove(LABEL, {"subject": earlier})
    names = (subject.id if number == 1 else f"{subject.id}+{number}" for number in count(1))
    name = next(name for name in names if not rows.find(db, LabelRow, subject=name))
    note = Masker.of(subject.runs)(proposal.note)
    change.watch(LABEL, subject=name)
    rows.save(db, LabelRow(name, proposal.cause, note, report, subject.log or None, rows.timestamp()))
    for one in proposal.bindings:
        rows.save(db, LabelledFailureRow(one.fingerprint, name, one.occurrence, one.spreads))
    return name


def replaced_by(db: Database, proposal: Proposal) -> list[str]:
    """The subject's labels, but for those on its other failures."""
    others = [pair for pair in _placed(proposal.subject.runs) if pair[0] not in proposal.failures]
    chosen = [pair for pair in _placed(proposal.subject.runs) if pair[0] in proposal.failures]
    return [
        row.subject
        for row in labels_of(db, proposal.subject)
        if _is_on(db, row, chosen) or not _is_on(db, row, others)
    ]


def labels_of(db: Database, subject: Subject) -> list[LabelRow]:
    named = "SELECT * FROM labels WHERE subject = :id OR subject BETWEEN :id || '+' AND :id || ','"
    found = (LabelRow(*row) for row in db.execute(f"{named} ORDER BY subject", {"id": subject.id}))
    return [row for row in found if row.report == subject.report]


def labels_on(db: Database, fingerprints: Collection[str]) -> list[LabelRow]:
    """Newest first."""
    found = db.execute(
        "SELECT * FROM labels WHERE subject IN (SELECT subject FROM labelled_failures"
        " WHERE fingerprint IN (SELECT value FROM json_each(?))) ORDER BY created DESC",
        [json.dumps(list(fingerprints))],
    )
    return [LabelRow(*row) for row in found]


def bindings_of(db: Database, row: LabelRow) -> list[Label]:
    """The label as a scan reads it."""
    return [
        Label(one.fingerprint, row.cause, row.note, one.occurrence, one.spreads, row.log)
        for one in rows.select(db, LabelledFailureRow, subject=row.subject)
    ]


def remove_label(target: str | Path) -> int:
    """Removes the label with this id, or else those of this log, or else those that spread to it."""
    if isinstance(target, str) and remove_by_id(target):
        return 1
    placed = _placed(subject_of(target).runs)
    keys = {failure.fingerprint for failure, _ in placed}
    with reading() as db:
        alike = {key for failure, _ in placed for key in fingerprints_of(failure)}
        stored = labels_on(db, alike)
        found = [row for row in stored if _is_on(db, row, placed)] or [
            row
            for row in stored
            if any(one.spreads and one.fingerprint in keys for one in bindings_of(db, row))
        ]
    return _remove([row.subject for row in found])


def remove_by_id(name: str) -> bool:
    with reading() as db:
        exists = rows.find(db, LabelRow, subject=name)
    return bool(exists and _remove([name]))


def _remove(names: Sequence[str]) -> int:
    """The decision that made a label goes with it."""
    if not names:
        return 0
    with history.recording() as change:
        found = [row for name in names for row in rows.select(change.db, LabelRow, subject=name)]
        causes, cases = (present_id(row.cause) for row in found), [case_of(row.subject) for row in found]
        change.describe("remove-label", *causes, cases=cases)
        for row in found:
            for decision in _decisions_behind(change.db, row):
                change.remove(DECISION, decision._asdict())
            change.remove(LABEL, row._asdict())
    return len(found)


def _decisions_behind(db: Database, label: LabelRow) -> list[DecisionRow]:
    if not (writing := find_writing(db, case_of(label.subject))):
        return []
    of_case = rows.select(db, DecisionRow, report=label.report, post=writing.posts[0].number)
    return [decision for decision in of_case if labelled_by(decision) == present_id(label.cause)]


def labelled_by(decision: DecisionRow) -> str | None:
    """The cause that a decision gave its case."""
    cause = decision.cause if decision.action == "confirm" else decision.corrected_to
    return cause and present_id(cause)


def stored_labels() -> list[StoredLabel]:
    """Newest first."""
    with reading() as db:
        by_age = sorted(rows.select(db, LabelRow), key=lambda row: row.created, reverse=True)
        return [_described(row, bindings_of(db, row)) for row in by_age]


def page_of_labels(*, before: int | None = None, limit: int) -> Page[StoredLabel]:
    with reading() as db:
        page = newest_first(db, LabelRow, before, limit)
        return Page([_described(row, bindings_of(db, row)) for row in page.rows], page.older)


def _described(row: LabelRow, bindings: Sequence[Label]) -> StoredLabel:
    keys = sorted({one.fingerprint for one in bindings})
    placed = _placed(pipeline.observe(row.log).runs) if row.log and keys else []
    failure = next((failure for failure, _ in placed if failure.fingerprint in keys), None)
    spreads = any(one.spreads for one in bindings) and (not failure or shows_reason(failure))
    line, cause = failure.text.strip() if failure else "", present_id(row.cause)
    return StoredLabel(
        row.subject, cause, row.note, row.created, row.report, line, bool(row.log), keys, spreads
    )


def labelled_logs_with(words: Collection[str], *, limit: int) -> list[tuple[str, str]]:
    """The id and text of each log that only a label holds, and that has one of these lower-case words."""
    with reading() as db:
        found = db.execute(
            "SELECT subject, log FROM labels WHERE report IS NULL"
            " AND EXISTS (SELECT 1 FROM json_each(?) WHERE instr(lower(log), value)) LIMIT ?",
            [json.dumps(list(words)), limit],
        )
        return [(case_of(name), log) for name, log in found]


def labelled_cases() -> list[PastReport]:
    """The labelled logs, each once, as cases for `jtriage eval`."""
    with reading() as db:
        labels = [one for one in rows.select(db, LabelRow) if one.log and one.subject == case_of(one.subject)]
        return [as_report(one) for one in labels if rows.find(db, LabelledFailureRow, subject=one.subject)]


def subject_of(target: str | Path) -> Subject:
    if isinstance(target, Path):
        try:
            runs = pipeline.observe(target).runs
        except InputError as error:
            raise error.about(target) from error
        text = kept_text(runs)
        return Subject(log_id(text), None, text, runs)
    with reading() as db:
        earlier = rows.find(db, LabelRow, subject=target)
        target = case_of(target) if earlier else target
        stored = find_writing(db, target)
    bundled = bundled_by_id().get(target)
    if not (stored or bundled or (earlier and earlier.log)):
        raise UnknownNameError(Text(f"no report has the id '{target}'", f"没有 id 为 '{target}' 的报告"))
    report = report_of(target) if stored or bundled else None
    texts = [stored and stored.text, bundled and bundled.log, earlier and earlier.log]
    choices = [Subject(target, report, text, pipeline.observe(text).runs) for text in texts if text]
    choices.append(Subject(target, report, "", ()))
    return next((choice for choice in choices if _failures(choice.runs)), choices[0])


def _failures_behind(runs: Sequence[Run], cause: str | None) -> list[Failure]:
    """Those that a scan explains by `cause`, or else by its first answer; failing that, the first one."""
    failures = _failures(runs)
    if len(failures) < 2:
        return failures
    findings = _findings(runs, use_labels=True)
    named = [one for one in (*findings, *_findings(runs, use_labels=False)) if one.cause == cause]
    if chosen := named or [one for one in findings if one.fingerprints]:
        in_its_runs = _failures([runs[index] for index in chosen[0].runs])
        if chosen[0].fingerprints:
            return [failure for failure in in_its_runs if failure.fingerprint in chosen[0].fingerprints]
        # The answer rests on a line that is no failure, and must not take another answer's.
        explained = {key for one in findings if one.confident for key in one.fingerprints}
        return [failure for failure in in_its_runs if failure.fingerprint not in explained][:1]
    return [min(failures, key=lambda failure: failure.cut)]


def _findings(runs: Sequence[Run], *, use_labels: bool) -> Sequence[Finding]:
    return pipeline.diagnose(
        Observed(runs=tuple(runs)),
        pipeline.Options("en", use_labels=use_labels, use_similar=False, use_plans=False),
    ).findings


def _is_on(db: Database, row: LabelRow, placed: Sequence[tuple[Failure, Run]]) -> bool:
    return any(
        one.fingerprint in fingerprints_of(failure) and is_given_for(one, failure, run)
        for one in bindings_of(db, row)
        for failure, run in placed
    )


def _placed(runs: Sequence[Run]) -> list[tuple[Failure, Run]]:
    return [(failure, run) for run in runs for failure in run.failures]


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
