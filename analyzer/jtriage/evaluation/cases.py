"""Labelled logs, read from files or taken from past reports."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from jtriage.model.errors import InputError
from jtriage.similar.past_report import PastReport

#: The label of a log in which nothing failed.
HEALTHY = "none"


class Case(NamedTuple):
    id: str
    log: str | bytes
    #: Any of these is right. Empty: the log cannot tell, so no confident finding is right.
    causes: tuple[str, ...]

    @property
    def has_cause(self) -> bool:
        return bool(self.causes) and HEALTHY not in self.causes

    @property
    def text(self) -> str:
        return self.log if isinstance(self.log, str) else self.log.decode(errors="replace")


def cases_of(reports: Iterable[PastReport]) -> list[Case]:
    return [
        Case(report.id, report.log, (report.cause,))
        for report in reports
        if report.log and report.cause and report.log_shows_cause
    ]


def read_sets(paths: Iterable[Path]) -> list[Case]:
    """The cases of JSON Lines files, or of the `*.jsonl` files in folders."""
    cases: dict[str, Case] = {}
    for path in paths:
        files = sorted(path.glob("*.jsonl")) if path.is_dir() else [path]
        found = [(file, case) for file in files for case in _read_set(file)]
        if not found:
            raise InputError(f"{path}: no labelled logs")
        for file, case in found:
            if cases.setdefault(case.id, case) != case:
                raise InputError(f"{file}: two cases have the id '{case.id}'")
    return list(cases.values())


def _read_set(path: Path) -> Iterator[Case]:
    try:
        lines = path.read_text("utf-8-sig").split("\n")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8 text") from error
    for number, line in enumerate(lines, 1):
        try:
            if line.strip() and (case := _case(json.loads(line), path)):
                yield case
        except (json.JSONDecodeError, RecursionError) as error:
            raise InputError(f"{path}:{number}: not a line of JSON") from error
        except ValueError as error:
            raise InputError(f"{path}:{number}: {error}") from error


def _case(row: Any, path: Path) -> Case | None:
    if not isinstance(row, dict) or not isinstance(row.get("id"), str | int):
        raise ValueError("a case is an object with an 'id'")
    causes = _causes(row)
    if causes is None:
        return None
    log = row["log"] if "log" in row else _log_beside(path, str(row["id"]))
    if not isinstance(log, str | bytes | None):
        raise ValueError("'log' must be text")
    return Case(str(row["id"]), log, causes) if log else None


def _causes(row: dict[str, Any]) -> tuple[str, ...] | None:
    """None for a row that is not to be scored."""
    if "expect" in row:
        if row["expect"] is None:
            return None
        causes = row["expect"].get("causes") if isinstance(row["expect"], dict) else None
    elif "cause" in row:
        causes = [] if row["cause"] is None else [row["cause"]]
    else:
        raise ValueError("a case needs a 'cause'")
    if not isinstance(causes, list) or not all(isinstance(cause, str) for cause in causes):
        raise ValueError("'cause' must be a cause id, and 'expect.causes' a list of them")
    return tuple(causes)


def _log_beside(path: Path, case_id: str) -> bytes:
    """A row of `runs.jsonl` with no log has it in `runs/ID.log`."""
    name = f"{case_id}.log"
    if Path(name).name != name:
        raise ValueError("an 'id' that names a log file must not be a path")
    log = path.with_suffix("") / name
    try:
        return log.read_bytes()
    except OSError as error:
        raise ValueError(f"no 'log', and {log}: {error.strerror}") from error
