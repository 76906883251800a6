"""Labelled logs and what their answers must be, read from files or taken from past reports."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from jtriage.model.errors import InputError, system_reason
from jtriage.model.report import Fault, Report, Status, Verdict
from jtriage.model.text import contains_any
from jtriage.similar.corpus import PastReport

#: The label of a log in which nothing failed.
HEALTHY = "none"


class Expect(msgspec.Struct, frozen=True):
    """What the answer to a log must be. Every field that is given must hold."""

    #: Any of these is right. Empty: the log cannot tell, so no confident finding is right.
    causes: tuple[str, ...] | None = None
    status: tuple[Status, ...] = ()
    fault: tuple[Fault, ...] = ()
    says: tuple[str, ...] = ()
    first: tuple[str, ...] = ()
    not_first: tuple[str, ...] = ()
    never: tuple[str, ...] = ()
    not_rerun: tuple[Verdict, ...] = ()
    #: A piece of the deciding line. It is counted apart, and makes no answer wrong.
    line: str | None = None

    def unmet(self, report: Report) -> list[str]:
        """The names of the fields that do not hold."""
        top = report.headline
        remedies = [
            " ".join([each.text, each.command or "", *(edit.new for edit in each.edits)])
            for each in (top.remedies if top else ())
        ]
        first = "".join(remedies[:1])
        asked = [f"{ask.text} {ask.command or ''}" for ask in report.ask]
        answer = " ".join([*((top.title, top.explanation) if top else ()), *remedies[:2], *asked])
        everything = str([replace(finding, evidence=()) for finding in report.findings])
        holds = {
            "causes": self._names_the_cause(report),
            "status": not self.status or report.status in self.status,
            "fault": not self.fault or (top and top.fault in self.fault),
            "says": not self.says or contains_any(answer, *self.says),
            "first": not self.first or contains_any(first, *self.first),
            "not_first": not contains_any(first, *self.not_first),
            "never": not contains_any(everything, *self.never),
            "not_rerun": not (top and top.rerun and top.rerun.verdict in self.not_rerun),
        }
        return [name for name, held in holds.items() if not held]

    def _names_the_cause(self, report: Report) -> bool:
        top = report.headline
        if self.causes is None:
            return True
        if HEALTHY in self.causes:
            return report.status == "healthy"
        return bool(top and top.cause in self.causes) if self.causes else not (top and top.confident)


class Case(NamedTuple):
    id: str
    log: str | bytes
    expect: Expect

    @property
    def causes(self) -> tuple[str, ...]:
        """Empty unless the label names a fault."""
        return tuple(cause for cause in self.expect.causes or () if cause != HEALTHY)

    @property
    def text(self) -> str:
        return self.log if isinstance(self.log, str) else self.log.decode(errors="replace")

    def shows_line(self, report: Report) -> bool:
        lines, evidence = self.text.split("\n"), report.headline.evidence if report.headline else ()
        return any(str(self.expect.line) in "".join(lines[number - 1 : number]) for number, _ in evidence)


class _Row(msgspec.Struct):
    id: str | int
    log: str | msgspec.UnsetType | None = msgspec.UNSET
    cause: str | msgspec.UnsetType | None = msgspec.UNSET
    #: Null for a row that is not to be scored.
    expect: Expect | msgspec.UnsetType | None = msgspec.UNSET


def cases_of(reports: Iterable[PastReport]) -> list[Case]:
    return [
        Case(report.id, report.log, Expect((report.cause,)))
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
        raise InputError(system_reason(error)).about(path) from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8 text") from error
    for number, line in enumerate(lines, 1):
        try:
            if line.strip() and (case := _case(msgspec.convert(json.loads(line), _Row), path)):
                yield case
        except (json.JSONDecodeError, RecursionError) as error:
            raise InputError(f"{path}:{number}: not a line of JSON") from error
        except (ValueError, msgspec.ValidationError) as error:
            raise InputError(f"{path}:{number}: {error}") from error


def _case(row: _Row, path: Path) -> Case | None:
    expect = row.expect
    if expect is msgspec.UNSET:
        if row.cause is msgspec.UNSET:
            raise ValueError("a case needs a 'cause'")
        expect = Expect(() if row.cause is None else (row.cause,))
    if expect is None:
        return None
    if expect == Expect():
        raise ValueError("'expect' has no field that jtriage knows")
    log = _log_beside(path, str(row.id)) if row.log is msgspec.UNSET else row.log
    return Case(str(row.id), log, expect) if log else None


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
