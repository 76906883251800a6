"""Failures that somebody met before, and the bundled ones' files (see docs/similar-reports.md)."""

import datetime
import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple, get_args

import msgspec

from jtriage import paths, prebuilt
from jtriage.model.errors import JtriageError
from jtriage.model.language import Text

PREBUILT = "corpus.json"

#: Who established the cause. `source`: read in Jittor's code. `induced`: the failure was made on
#: purpose. `label`: a person said so with `jtriage kb label`.
CauseBasis = Literal["maintainer", "reporter", "source", "inferred", "induced", "label"]
RemedyOutcome = Literal["worked", "failed", "untested"]


class TriedRemedy(NamedTuple):
    what: Text
    outcome: RemedyOutcome


@dataclass(frozen=True, kw_only=True)
class PastReport:
    id: str
    url: str | None = None
    date: str | None = None  # 2024-01-17
    state: str | None = None  # open, closed
    summary: Text  # an imported report has its title in both languages
    #: By the field names of `Environment`: jittor, os, python, compiler, nvcc, archs.
    environment: Mapping[str, str | tuple[int, ...]] = field(default_factory=dict)
    cause: str | None = None
    cause_basis: CauseBasis | None = None
    remedies: tuple[TriedRemedy, ...] = ()
    log: str = ""  # redacted; an imported report may have prose round it
    #: False where the cause is known from the discussion, and `log` alone would not prove it.
    log_shows_cause: bool = True

    @property
    def is_reproduction(self) -> bool:
        """Nobody reported this failure: it was induced in real Jittor."""
        return self.cause_basis == "induced"


class _Said(msgspec.Struct, forbid_unknown_fields=True):
    en: str
    zh: str


class _Remedy(_Said):
    outcome: RemedyOutcome


class _ReportFile(msgspec.Struct, forbid_unknown_fields=True):
    summary: _Said
    url: str | None = None
    date: datetime.date | None = None
    state: str | None = None
    environment: dict[str, str | tuple[int, ...]] = {}
    cause: str | None = None
    cause_basis: CauseBasis | None = None
    remedy: tuple[_Remedy, ...] = ()
    log: str = ""
    log_shows_cause: bool = True

    def __post_init__(self) -> None:
        if self.cause and not self.cause_basis:
            raise ValueError("missing required field `cause_basis`")


_ONE_OF = Text("'{name}' must be one of {choices}", "'{name}' 只能取以下值之一：{choices}")
#: By what msgspec says. Its other complaints are plain enough as they are.
_COMPLAINTS = {
    r"missing required field `(\w+)`": Text("the field '{name}' is missing", "缺少字段 '{name}'"),
    r"unknown field `(.*?)`": Text("unknown field '{name}'", "未知字段 '{name}'"),
    r"Expected `str(?: \| null)?`.*\.(\w+)`$": Text("'{name}' must be text", "'{name}' 必须是文本"),
    r"\.(outcome)`$": _ONE_OF.filled(name="{name}", choices=", ".join(get_args(RemedyOutcome))),
    r"\.(cause_basis)`$": _ONE_OF.filled(name="{name}", choices=", ".join(get_args(CauseBasis))),
}


@cache
def load_corpus() -> tuple[PastReport, ...]:
    """Every bundled report, ordered by id."""
    return prebuilt.load(
        tuple[PastReport, ...],
        shipped=paths.bundled("corpus") / PREBUILT,
        cached_as=PREBUILT,
        sources=corpus_files(),
        build=read_corpus,
    )


def corpus_files() -> Iterator[Path]:
    return paths.bundled("corpus").glob("*/*.toml")


def read_corpus() -> tuple[PastReport, ...]:
    return tuple(read_report(path) for path in sorted(corpus_files(), key=lambda path: path.stem))


def read_report(path: Path) -> PastReport:
    try:
        file = msgspec.convert(tomllib.loads(path.read_text("utf-8")), _ReportFile)
    except (OSError, ValueError, msgspec.ValidationError) as error:
        said = (text.filled(name=m[1]) for p, text in _COMPLAINTS.items() if (m := re.search(p, str(error))))
        raise JtriageError(next(said, str(error))).about(path) from error
    fields = msgspec.structs.asdict(file)
    fields["remedies"] = tuple(TriedRemedy(Text(r.en, r.zh), r.outcome) for r in fields.pop("remedy"))
    fields["summary"] = Text(file.summary.en, file.summary.zh)
    fields["date"] = file.date and file.date.isoformat()
    return PastReport(id=path.stem, **fields)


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
