"""The export format, both ways. docs/knowledge-base.md describes it.

Shares are left out, since a copy would outlive their deletion. What was learnt from one goes without it.
"""

import json
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import msgspec
from sqlite_utils import Database

from jtriage.intake.redaction import Masker, redact
from jtriage.kb import batches, history, history_items, json_lines
from jtriage.kb.batches import Importer, Prepared, Settled
from jtriage.kb.ids import REPORT_ID, report_of
from jtriage.kb.saving import Change, Saved, save_report
from jtriage.model.errors import InputError
from jtriage.model.language import Text
from jtriage.store import rows
from jtriage.store.database import reading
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

FORMAT = 2
_HEADER = "jtriage-export"
_FREE_TEXT = ("title", "text", "log", "note")
_KINDS: dict[str, type[Any]] = {
    "report": ReportRow,
    "label": LabelRow,
    "dispute": DisputeRow,
    "decision": DecisionRow,
    "feedback": FeedbackRow,
    "muted-rule": MutedRuleRow,
}
#: What an import brings that a maintainer did. Reports, disputes and feedback are other people's.
_UNDOABLE = {
    LabelRow: history_items.LABEL,
    DecisionRow: history_items.DECISION,
    MutedRuleRow: history_items.MUTE,
}

#: What SQLite can hold. JSON's true and false pass for 1 and 0.
_Integer = Annotated[int, msgspec.Meta(gt=-(2**63), le=2**63 - 1)] | bool
_SCHEMAS = {
    kind: msgspec.defstruct(
        kind.__name__,
        [(name, _Integer if hint is int else hint) for name, hint in kind.__annotations__.items()],
    )
    for kind in (*_KINDS.values(), PostRow)
}
_NEWER = Text(
    "export format {number} is newer than this jtriage reads; upgrade it",
    "导出文件的格式 {number} 太新，当前的 jtriage 读不了，请先升级",
)
_BAD_TYPE = Text("'type' is missing or has a wrong value", "'type' 缺失或取值不对")
_BAD_REPORT = Text("not a report that can be imported", "不是可以导入的报告")


class _Header(msgspec.Struct):
    format: _Integer


class _ReportParts(msgspec.Struct):
    facts: json_lines.Facts
    posts: list[dict[str, Any]] | None = None


class _Failure(msgspec.Struct):
    fingerprint: Annotated[str, msgspec.Meta(pattern=r"^[ -~]*$")]
    occurrence: Annotated[str, msgspec.Meta(pattern=r"^[ -~]*$")] = ""
    spreads: bool = True


class _LabelParts(msgspec.Struct):
    fingerprints: list[Any]
    failures: list[_Failure] | None = None  # from format 2 on


class _Item(NamedTuple):
    row: Any
    parts: tuple[Any, ...] = ()  # a report's posts, or a label's failures


def export() -> Iterator[dict[str, Any]]:
    """The lines of an export. The same database always gives the same ones."""
    with reading() as db:
        shared = {report.id for report in rows.select(db, ReportRow, origin="share")}
        yield {"type": _HEADER, "format": FORMAT}
        for name, kind in _KINDS.items():
            for row in rows.each(db, kind):
                if line := _line(db, row, shared):
                    yield {"type": name, **line}


def _line(db: Database, row: Any, shared: set[str]) -> dict[str, Any] | None:
    """Masked once more, since an earlier release may have stored it with fewer masks."""
    line = _masked(row, redact)
    if isinstance(row, ReportRow):
        if row.id in shared:
            return None
        stored = rows.select(db, PostRow, report=row.id)
        mask = Masker(*(post.text for post in stored))
        line, posts = _masked(row, mask), [_masked(post, mask) for post in stored]
        for post in posts:
            del post["report"]
        return line | {"facts": json.loads(row.facts), "posts": posts}
    if isinstance(row, LabelRow):
        failures = rows.select(db, LabelledFailureRow, subject=row.subject)
        line["fingerprints"] = list(dict.fromkeys(failure.fingerprint for failure in failures))
        line["failures"] = [
            {"fingerprint": one.fingerprint, "occurrence": one.occurrence, "spreads": one.spreads}
            for one in failures
        ]
        return line | {"report": None, "log": None} if row.report in shared else line
    if line.get("report") in shared:
        return line | {"report": None} if isinstance(row, FeedbackRow) else None
    return line


def _masked(row: Any, mask: Callable[[str], str]) -> dict[str, Any]:
    return {
        name: mask(value) if name in _FREE_TEXT and value else value for name, value in row._asdict().items()
    }


def is_header(line: Mapping[str, Any]) -> bool:
    return line.get("type") == _HEADER


def import_export(path: Path, workers: int = 0) -> Iterator[Settled]:
    """Adds what the database lacks. Where both have a label or a decision, the later one stands."""
    json_lines.check_objects(path, _item)
    ids: dict[str, str] = {}  # where an exported id names another report here

    def items(*, reports: bool) -> Iterator[_Item]:
        found = filter(None, json_lines.read_objects(path, _item))
        return (item for item in found if isinstance(item.row, ReportRow) == reports)

    importer = Importer(_prepare_report, partial(_merge_report, ids), _size)
    yield from batches.imported(importer, items(reports=True), workers)
    with history.recording() as change:
        change.describe("import")
        changes = [
            _merge(change, item._replace(row=_redacted(item.row)), ids) for item in items(reports=False)
        ]
    yield from changes


def _size(item: _Item) -> int:
    return sum(len(post.text) for post in item.parts)


def _prepare_report(item: _Item) -> Prepared:
    return Prepared(_redacted(item.row), list(map(_redacted, item.parts)))


def _redacted(row: Any) -> Any:
    return type(row)(**_masked(row, redact))


def _item(line: dict[str, Any]) -> _Item | None:
    if is_header(line):
        if (number := json_lines.checked(line, _Header).format) > FORMAT:
            raise InputError(_NEWER.filled(number=number))
        return None
    kind = _KINDS.get(str(line.get("type")))
    if kind is None:
        raise InputError(_BAD_TYPE)
    if kind is ReportRow:
        parts = json_lines.checked(line, _ReportParts)
        report = _row(kind, line | {"facts": parts.facts.stored()})
        if not REPORT_ID.fullmatch(report.id) or report.origin == "share":
            raise InputError(_BAD_REPORT)
        return _Item(report, tuple(_row(PostRow, post | {"report": report.id}) for post in parts.posts or ()))
    if kind is LabelRow:
        bound = json_lines.checked(line, _LabelParts)
        return _Item(_row(kind, line), tuple(bound.failures or map(_Failure, map(str, bound.fingerprints))))
    return _Item(_row(kind, line))


def _row(kind: type[Any], line: Mapping[str, Any]) -> Any:
    """A missing field counts as null."""
    given = {name: line.get(name) for name in kind._fields}
    values = msgspec.structs.asdict(json_lines.checked(given, _SCHEMAS[kind]))
    for name, value in values.items():
        if name == "url":
            values[name] = json_lines.link(value)
        elif name == "created" and value is not None:
            values[name] = json_lines.time(value, name) or rows.timestamp()
    return kind(**values)


def _merge_report(ids: dict[str, str], db: Database, exported: Prepared) -> Saved:
    report = exported.report
    known = rows.find(db, ReportRow, key=report.key)
    saved = Saved(known.id, "unchanged") if known else save_report(db, *exported, [report.id])
    if saved.id != report.id:
        ids[report.id] = saved.id
    return saved


def _merge(change: history.Change, item: _Item, ids: Mapping[str, str]) -> Change:
    db, row = change.db, item.row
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
    if kind := _UNDOABLE.get(type(row)):
        change.watch(kind, **{name: getattr(row, name) for name in kind.key})
    rows.save(db, row)
    if isinstance(row, LabelRow):
        rows.delete(db, LabelledFailureRow, subject=row.subject)
        for one in item.parts:
            rows.save(db, LabelledFailureRow(one.fingerprint, row.subject, one.occurrence, one.spreads))
    return "updated" if known else "added"


def _recency(row: object) -> tuple[str, bool]:
    return getattr(row, "created", ""), getattr(row, "settled", False)
