"""The export format, both ways. docs/knowledge-base.md describes it.

Shares are left out, since a copy would outlive their deletion. What was learnt from one goes without it.
"""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from sqlite_utils import Database

from jtriage.intake.redaction import redact
from jtriage.kb import json_lines
from jtriage.kb.ids import REPORT_ID, report_of
from jtriage.kb.report_metadata import facts_from
from jtriage.kb.saving import Change, save_report
from jtriage.model.errors import InputError
from jtriage.store import rows
from jtriage.store.database import reading, writing
from jtriage.store.rows import (
    DecisionRow,
    DisputeRow,
    FeedbackRow,
    LabelledFailureRow,
    LabelRow,
    MutedRuleRow,
    PostRow,
    ReportRow,
)

FORMAT = 1
_HEADER = "jtriage-export"
_KINDS: dict[str, type[Any]] = {
    "report": ReportRow,
    "label": LabelRow,
    "dispute": DisputeRow,
    "decision": DecisionRow,
    "feedback": FeedbackRow,
    "muted-rule": MutedRuleRow,
}


class _Item(NamedTuple):
    row: Any
    parts: tuple[Any, ...] = ()  # a report's posts, or a label's fingerprints


def export() -> Iterator[dict[str, Any]]:
    """The lines of an export. The same database always gives the same ones."""
    with reading() as db:
        shared = {report.id for report in rows.select(db, ReportRow, origin="share")}
        yield {"type": _HEADER, "format": FORMAT}
        for name, kind in _KINDS.items():
            for row in rows.select(db, kind):
                if line := _line(db, row, shared):
                    yield {"type": name, **line}


def _line(db: Database, row: Any, shared: set[str]) -> dict[str, Any] | None:
    line: dict[str, Any] = row._asdict()
    if isinstance(row, ReportRow):
        if row.id in shared:
            return None
        posts = [post._asdict() for post in rows.select(db, PostRow, report=row.id)]
        return line | {"facts": json.loads(row.facts), "posts": [_without_report(post) for post in posts]}
    if isinstance(row, LabelRow):
        failures = rows.select(db, LabelledFailureRow, subject=row.subject)
        line["fingerprints"] = [failure.fingerprint for failure in failures]
        return line | {"report": None, "log": None} if row.report in shared else line
    if line.get("report") in shared:
        return line | {"report": None} if isinstance(row, FeedbackRow) else None
    return line


def _without_report(post: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in post.items() if name != "report"}


def is_header(line: Mapping[str, Any]) -> bool:
    return line.get("type") == _HEADER


def import_export(path: Path) -> list[Change]:
    """Adds what the database lacks. Where both have a label or a decision, the later one stands."""
    items = [item for item in json_lines.read_objects(path, _item) if item]
    ids: dict[str, str] = {}  # an exported id may name another report here
    with writing() as db:
        changes = [_merge_report(db, item, ids) for item in items if isinstance(item.row, ReportRow)]
        return changes + [_merge(db, item, ids) for item in items if not isinstance(item.row, ReportRow)]


def _item(line: dict[str, Any]) -> _Item | None:
    if is_header(line):
        if json_lines.field(line, "format", int) > FORMAT:
            raise InputError(f"export format {line['format']} is newer than this jtriage reads; upgrade it")
        return None
    kind = _KINDS.get(json_lines.field(line, "type", str))
    if kind is None:
        raise ValueError("'type' has a wrong value")
    if kind is ReportRow:
        report = _row(kind, line | {"facts": facts_from(json_lines.field(line, "facts", dict))})
        if not REPORT_ID.fullmatch(report.id) or report.origin == "share":
            raise ValueError("not a report that can be imported")
        posts = [_row(PostRow, post | {"report": report.id}) for post in json_lines.objects(line, "posts")]
        return _Item(report, tuple(posts))
    if kind is LabelRow:
        return _Item(_row(kind, line), tuple(map(str, json_lines.field(line, "fingerprints", list))))
    return _Item(_row(kind, line))


def _row(kind: type[Any], line: Mapping[str, Any]) -> Any:
    values = {name: json_lines.field(line, name, hint) for name, hint in kind.__annotations__.items()}
    for name, value in values.items():
        if name == "url":
            values[name] = json_lines.link(line)
        elif name == "created" and value is not None:
            values[name] = json_lines.time(line, name) or rows.timestamp()
        elif name in ("title", "text", "log", "note") and value:
            values[name] = redact(value)
    return kind(**values)


def _merge_report(db: Database, item: _Item, ids: dict[str, str]) -> Change:
    if known := rows.find(db, ReportRow, key=item.row.key):
        ids[item.row.id] = known.id
        return "unchanged"
    ids[item.row.id], change = save_report(db, item.row, item.parts, [item.row.id])
    return change


def _merge(db: Database, item: _Item, ids: Mapping[str, str]) -> Change:
    row = item.row
    if report := getattr(row, "report", None):
        row = row._replace(report=ids.get(report, report))
        if isinstance(row, LabelRow):
            suffix = row.subject.removeprefix(report_of(row.subject))
            row = row._replace(subject=f"{row.report}{suffix}")
        elif not rows.find(db, ReportRow, id=row.report):
            return "skipped"
    known = rows.stored_version(db, row)
    if known and _recency(known) >= _recency(row):
        return "unchanged"
    rows.save(db, row)
    if isinstance(row, LabelRow):
        rows.delete(db, LabelledFailureRow, subject=row.subject)
        rows.save(db, *(LabelledFailureRow(fingerprint, row.subject) for fingerprint in item.parts))
    return "updated" if known else "added"


def _recency(row: object) -> tuple[str, bool]:
    return getattr(row, "created", ""), getattr(row, "settled", False)
