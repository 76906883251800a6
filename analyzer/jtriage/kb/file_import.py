"""Importing a file: a log, a file of reports, or an export. A file is taken whole or not at all."""

import json
from pathlib import Path
from typing import Any

from sqlite_utils import Database

from jtriage import pipeline
from jtriage.intake.redaction import Masker
from jtriage.kb import exchange, json_lines
from jtriage.kb.ids import REPORT_ID, bundled_by_id, bundled_by_key, digest, link_key, log_id, spare_id
from jtriage.kb.saving import Change, kept_post, kept_text, save_report
from jtriage.model.errors import InputError
from jtriage.model.language import Text
from jtriage.store import rows
from jtriage.store.database import writing
from jtriage.store.rows import PostRow, ReportRow

_BAD_ID = Text("'id' may hold only letters, digits and ._-", "'id' 只能包含字母、数字和 ._-")
_NO_TEXT = Text("a report needs a 'log' or a 'summary'", "每份报告都需要有 'log' 或 'summary'")


class _ReportLine(json_lines.Facts):
    id: str
    log: str | None = None
    url: str | None = None
    date: str | None = None
    state: str | None = None


def import_file(path: Path) -> list[Change]:
    """What became of each thing in the file."""
    try:
        first = json_lines.first_object(path) if path.is_file() else {}
        if exchange.is_header(first):
            return exchange.import_export(path)
        if path.suffix == ".jsonl" or ("id" in first and "log" in first):
            records = json_lines.read_objects(path, _record)
            with writing() as db:
                return [_save_record(db, *record) for record in records]
        return [_import_log(path)]
    except InputError as error:
        raise error.about(path) from error
    except OSError as error:
        raise InputError(error.strerror or str(error)).about(path) from error


def _import_log(path: Path) -> Change:
    runs = pipeline.observe(path).runs
    if not any(run.is_log or run.failures for run in runs):
        return "skipped"
    text = kept_text(runs)
    if any(text == report.log.strip("\n") for report in bundled_by_id().values()):
        return "bundled"
    name = log_id(text)
    title = Masker.of(runs)(path.name)
    report = ReportRow(name, f"id:{name}", "file", title=title, created=rows.timestamp())
    with writing() as db:
        if rows.find(db, ReportRow, key=report.key):
            return "unchanged"
        return save_report(db, report, [_only_post(report, text)], [name]).change


def _record(data: dict[str, Any]) -> tuple[ReportRow, PostRow]:
    line = json_lines.checked(data, _ReportLine)
    if not REPORT_ID.fullmatch(line.id):
        raise InputError(_BAD_ID)
    if "log" not in data and "summary" not in data:
        raise InputError(_NO_TEXT)
    url, created = json_lines.link(line.url), json_lines.time(line.date, "date")
    key = link_key(url) if url else f"id:{line.id}"
    mask = Masker(line.log or "")
    report = ReportRow(line.id, key, "file", url, state=line.state, created=created, facts=line.stored(mask))
    return report, _only_post(report, kept_post(line.log or "", mask))


def _only_post(report: ReportRow, text: str) -> PostRow:
    """A file does not say who met the failure, so each report counts as one person."""
    return PostRow(report.id, 1, digest(report.key), text, url=report.url, created=report.created)


def _save_record(db: Database, report: ReportRow, post: PostRow) -> Change:
    if report.key in bundled_by_key():
        return "bundled"
    known = rows.find(db, ReportRow, key=report.key)
    if known and report.url and not _is_from_line(known, report):
        # One thread can hold several reports.
        report = report._replace(key=f"{report.key} {report.id}")
        return save_report(db, report, [_only_post(report, post.text)], [report.id]).change
    if known and known.origin != "file":
        # The forum's own posts say more than an excerpt of them.
        posts = rows.select(db, PostRow, report=known.id)
        facts = json_lines.checked(json.loads(report.facts), json_lines.Facts)
        facts.filed_as = report.id
        return save_report(db, known._replace(facts=facts.stored()), posts, [known.id]).change
    return save_report(db, report, [post], [report.id]).change


def _is_from_line(known: ReportRow, line: ReportRow) -> bool:
    """Or it is a forum's thread that no line has claimed yet."""
    if filed_as := json.loads(known.facts).get("filed_as"):
        return bool(filed_as == line.id)
    return known.origin != "file" or known.id in (line.id, spare_id(line.id, line.key))
