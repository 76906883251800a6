"""Importing files: logs, files of reports, and exports. A file with a bad line is refused whole."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from typing import Any

from sqlite_utils import Database

from jtriage import pipeline
from jtriage.intake.redaction import Masker
from jtriage.kb import batches, exchange, json_lines
from jtriage.kb.batches import Importer, Prepared, Settled
from jtriage.kb.ids import REPORT_ID, bundled_by_id, bundled_by_key, digest, link_key, log_id, spare_id
from jtriage.kb.saving import Change, Saved, kept_post, kept_text, save_report
from jtriage.model.errors import InputError, system_reason
from jtriage.model.language import Text
from jtriage.store import rows
from jtriage.store.rows import PostRow, ReportRow

_BAD_ID = Text("'id' may hold only letters, digits and ._-", "'id' 只能包含字母、数字和 ._-")
_NO_TEXT = Text("a report needs a 'log' or a 'summary'", "每份报告都需要有 'log' 或 'summary'")


class _ReportLine(json_lines.Facts):
    id: str
    log: str | None = None
    url: str | None = None
    date: str | None = None
    state: str | None = None


def import_file(path: Path, *, workers: int = 0) -> list[Change]:
    """What became of each thing in the file."""
    changes = []
    for outcome in import_files([path], workers=workers):
        if isinstance(outcome, InputError):
            raise outcome
        changes.append(outcome)
    return changes


def import_files(paths: Iterable[Path], *, workers: int = 0) -> Iterator[Settled]:
    """What became of each thing in the files, or why a file was refused. Much work goes to `workers`."""
    for reader, alike in groupby(paths, _reader_of):
        if reader is None:
            yield from batches.imported(Importer(_prepare_log, _save_log, _size), alike, workers)
            continue
        for path in alike:
            try:
                yield from reader(path, workers)
            except (InputError, OSError) as error:
                yield _refusal(path, error)


def _reader_of(path: Path) -> Callable[[Path, int], Iterator[Settled]] | None:
    """None for a log."""
    first = {}
    with suppress(OSError):
        first = json_lines.first_object(path) if path.is_file() else {}
    if exchange.is_header(first):
        return exchange.import_export
    return _import_lines if path.suffix == ".jsonl" or ("id" in first and "log" in first) else None


def _refusal(path: Path, error: InputError | OSError) -> InputError:
    return (error if isinstance(error, InputError) else InputError(system_reason(error))).about(path)


def _size(path: Path) -> int:
    with suppress(OSError):
        return path.stat().st_size
    return 0


def _prepare_log(path: Path) -> Prepared | Settled:
    try:
        runs = pipeline.observe(path).runs
    except (InputError, OSError) as error:
        return _refusal(path, error)
    if not any(run.is_log or run.failures for run in runs):
        return "skipped"
    text = kept_text(runs)
    if any(text == report.log.strip("\n") for report in bundled_by_id().values()):
        return "bundled"
    name = log_id(text)
    title = Masker.of(runs)(path.name)
    report = ReportRow(name, f"id:{name}", "file", title=title, created=rows.timestamp())
    return Prepared(report, [_only_post(report, text)])


def _save_log(db: Database, log: Prepared) -> Saved:
    if known := rows.find(db, ReportRow, key=log.report.key):
        return Saved(known.id, "unchanged")
    return save_report(db, *log, [log.report.id])


def _import_lines(path: Path, workers: int) -> Iterator[Settled]:
    json_lines.check_objects(path, _line)
    importer = Importer(_prepare_line, _save_line, lambda line: len(line[1].log or ""))
    return batches.imported(importer, json_lines.read_objects(path, _line), workers)


def _line(data: dict[str, Any]) -> tuple[ReportRow, _ReportLine]:
    """Checked, but not redacted yet."""
    line = json_lines.checked(data, _ReportLine)
    if not REPORT_ID.fullmatch(line.id):
        raise InputError(_BAD_ID)
    if "log" not in data and "summary" not in data:
        raise InputError(_NO_TEXT)
    url, created = json_lines.link(line.url), json_lines.time(line.date, "date")
    key = link_key(url) if url else f"id:{line.id}"
    return ReportRow(line.id, key, "file", url, state=line.state, created=created), line


def _prepare_line(checked: tuple[ReportRow, _ReportLine]) -> Prepared | Settled:
    report, line = checked
    if report.key in bundled_by_key():
        return "bundled"
    mask = Masker(line.log or "")
    report = report._replace(facts=line.stored(mask))
    return Prepared(report, [_only_post(report, kept_post(line.log or "", mask))])


def _only_post(report: ReportRow, text: str) -> PostRow:
    """A file does not say who met the failure, so each report counts as one person."""
    return PostRow(report.id, 1, digest(report.key), text, url=report.url, created=report.created)


def _save_line(db: Database, line: Prepared) -> Saved:
    report, (post,) = line
    known = rows.find(db, ReportRow, key=report.key)
    if known and report.url and not _is_from_line(known, report):
        # One thread can hold several reports.
        report = report._replace(key=f"{report.key} {report.id}")
        return save_report(db, report, [_only_post(report, post.text)], [report.id])
    if known and known.origin != "file":
        # The forum's own posts say more than an excerpt of them.
        posts = rows.select(db, PostRow, report=known.id)
        facts = json_lines.checked(json.loads(report.facts), json_lines.Facts)
        facts.filed_as = report.id
        return save_report(db, known._replace(facts=facts.stored()), posts, [known.id])
    return save_report(db, report, [post], [report.id])


def _is_from_line(known: ReportRow, line: ReportRow) -> bool:
    """Or it is a forum's thread that no line has claimed yet."""
    if filed_as := json.loads(known.facts).get("filed_as"):
        return bool(filed_as == line.id)
    return known.origin != "file" or known.id in (line.id, spare_id(line.id, line.key))
