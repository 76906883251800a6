"""Reads the bundled past reports. docs/similar-reports.md describes their files."""

import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, get_args

from jtriage import paths
from jtriage.model.errors import JtriageError
from jtriage.model.language import Text
from jtriage.similar.past_report import CauseBasis, PastReport, RemedyOutcome, TriedRemedy

_TEXT_FIELDS = ("url", "state", "cause", "cause_basis", "log")
_FIELDS = {*_TEXT_FIELDS, "date", "summary", "environment", "remedy", "log_shows_cause"}


@cache
def load_corpus() -> tuple[PastReport, ...]:
    """Every bundled report, ordered by id."""
    files = paths.bundled("corpus").glob("*/*.toml")
    return tuple(read_report(path) for path in sorted(files, key=lambda path: path.stem))


def read_report(path: Path) -> PastReport:
    try:
        return _report(path.stem, tomllib.loads(path.read_text("utf-8")))
    except KeyError as error:
        raise JtriageError(f"{path}: the field {error} is missing") from error
    except (OSError, ValueError, TypeError) as error:
        raise JtriageError(f"{path}: {error}") from error


def merged(user_reports: Iterable[PastReport]) -> list[PastReport]:
    """The bundled reports and the user's, with a thread that is in both listed once."""
    reports = {report.id: report for report in load_corpus()}
    ids_by_url = {report.url: report.id for report in reports.values() if report.url}
    for report in user_reports:
        known = reports.get(ids_by_url.get(report.url or "", report.id))
        combined = _updated(known, report) if known else report
        reports[combined.id] = combined
    return list(reports.values())


def _updated(known: PastReport, imported: PastReport) -> PastReport:
    """Keeps the bundled summary and cause, which an import lacks, unless a person gave another cause."""
    diagnosed = imported if imported.cause_basis == "label" or not known.cause else known
    return replace(
        known,
        state=imported.state or known.state,
        cause=diagnosed.cause,
        cause_basis=diagnosed.cause_basis,
        remedies=tuple(dict.fromkeys(known.remedies + imported.remedies)),
        log=known.log or imported.log,
    )


def _report(report_id: str, data: Mapping[str, Any]) -> PastReport:
    if unknown := sorted(data.keys() - _FIELDS):
        raise ValueError(f"unknown field '{unknown[0]}'")
    texts: dict[str, Any] = {name: _string(data, name) for name in _TEXT_FIELDS if name in data}
    if "cause" in data:
        _one_of(data, "cause_basis", get_args(CauseBasis))
    environment = dict(data.get("environment", {}))
    return PastReport(
        id=report_id,
        date=str(data["date"]) if "date" in data else None,
        summary=_text(data["summary"]),
        environment={name: tuple(v) if isinstance(v, list) else str(v) for name, v in environment.items()},
        remedies=tuple(
            TriedRemedy(_text(remedy), _one_of(remedy, "outcome", get_args(RemedyOutcome)))
            for remedy in data.get("remedy", ())
        ),
        log_shows_cause=_one_of(data, "log_shows_cause", (True, False))
        if "log_shows_cause" in data
        else True,
        **texts,
    )


def _text(table: Mapping[str, Any]) -> Text:
    return Text(_string(table, "en"), _string(table, "zh"))


def _string(table: Mapping[str, Any], name: str) -> str:
    value = table[name]
    if not isinstance(value, str):
        raise ValueError(f"'{name}' must be text")
    return value


def _one_of(table: Mapping[str, Any], name: str, allowed: tuple[object, ...]) -> Any:
    if table[name] not in allowed:
        raise ValueError(f"'{name}' must be one of {', '.join(map(str, allowed)).lower()}")
    return table[name]
