"""Do the user's reports, added one by one, answer as well as if the model had been fitted on them too?

    python -m tools.compare_own_index [LABELLED_LOGS.jsonl]

The folds are those of `jtriage eval --no-rules`. The user has synthetic imports, or else half of the known
reports. A real user never halves the bundled model, so the half keeps the whole corpus's calibration.
"""

import sqlite3
import sys
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from benchmarks import reports
from jtriage.evaluation.cases import cases_of, read_sets
from jtriage.evaluation.folds import Asked, Fold, split
from jtriage.kb import diagnoses
from jtriage.model.language import verbatim
from jtriage.pipeline import observe
from jtriage.rules.rulebook import bundled_rulebook
from jtriage.similar import CLOSE, Index, find_similar, own_changes
from jtriage.similar.corpus import PastReport, load_corpus
from jtriage.similar.entries import Entry
from jtriage.similar.features import log_terms, report_terms
from jtriage.similar.fitting import fit_index
from jtriage.similar.own_index import OwnIndex, create
from jtriage.similar.own_ranking import JointSearch
from jtriage.similar.ranking import Search

IMPORTS = 1000
Division = Callable[[Sequence[Entry]], tuple[list[Entry], list[Entry]]]


def _is_drawn(name: str | None) -> bool:
    return bool(name and zlib.crc32(name.encode()) % 2)


def half_of_reports(known: Sequence[Entry]) -> tuple[list[Entry], list[Entry]]:
    return [e for e in known if not _is_drawn(e.report.id)], [e for e in known if _is_drawn(e.report.id)]


def half_of_causes(known: Sequence[Entry]) -> tuple[list[Entry], list[Entry]]:
    bundled = [entry for entry in known if not _is_drawn(entry.report.cause)]
    return bundled, [entry for entry in known if _is_drawn(entry.report.cause)]


def bare_labels(known: Sequence[Entry]) -> tuple[list[Entry], list[Entry]]:
    """As `kb label FILE CAUSE` leaves them: a log and a cause, with no summary and no remedy."""
    bundled, own = half_of_causes(known)
    return bundled, [_as_label(entry.report) for entry in own if entry.terms["failure"]]


def _as_label(report: PastReport) -> Entry:
    label = replace(report, summary=verbatim(report.cause or ""), remedies=(), cause_basis="label")
    return Entry(label, report_terms(label, log_terms(observe(label.log).runs)))


def imported(number: int) -> PastReport:
    """As `kb import` leaves it: with the cause that a rule gives, if one does."""
    report = reports.report(number)
    answers = diagnoses.scan(report["log"], bundled_rulebook()).diagnosis.answers
    return PastReport(
        id=report["id"],
        summary=verbatim(report["summary"]),
        cause=answers[0].cause if answers else None,
        cause_basis="inferred" if answers else None,
        log=report["log"],
    )


def only_imports(known: Sequence[Entry]) -> tuple[list[Entry], list[Entry]]:
    own = [entry for entry in known if entry.report.id.startswith("synthetic-")]
    return [entry for entry in known if not entry.report.id.startswith("synthetic-")], own


DIVISIONS: dict[str, Division] = {
    f"{IMPORTS:,} synthetic imports": only_imports,
    "half of the reports": half_of_reports,
    "all reports of half of the causes": half_of_causes,
    "the same, as labels with only a log": bare_labels,
}


def tally(asked: Iterable[Asked], search: Search, own_causes: set[str | None]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for case, runs in asked:
        found, _ = find_similar(runs, lang="en", index=search)
        right, is_own = (
            any(each.cause in case.causes for each in found),
            not own_causes.isdisjoint(case.causes),
        )
        close = {each.cause for each in found if each.cause and each.score >= CLOSE}
        counts.update(
            cases=bool(case.causes),
            first=bool(found and found[0].cause in case.causes),
            right=right,
            own=is_own,
            own_right=is_own and right,
            offered=len(close) == 1,
            offered_right=len(close) == 1 and close <= set(case.causes),
        )
    return counts


def compare(folds: Sequence[Fold], divide: Division) -> tuple[Counter[str], Counter[str]]:
    refitted, added = Counter[str](), Counter[str]()
    for fold in folds:
        bundled, own = divide(fold.known)
        own_causes = {e.report.cause for e in own} - {e.report.cause for e in bundled}
        refitted += tally(fold.asked, Search(Index(fit_index(bundled + own))), own_causes)
        index = Index(fit_index(bundled))
        if divide is not only_imports:
            index.calibration = Index(fit_index(fold.known)).calibration
        with closing(sqlite3.connect(":memory:")) as database:
            create(database, "")
            own_changes.apply(database, {entry.report.id: entry for entry in own}, "")
            added += tally(fold.asked, JointSearch(index, OwnIndex(database)), own_causes)
    return refitted, added


def described(n: Counter[str]) -> str:
    shares = f"{n['first'] / n['cases']:.1%} | {n['right'] / n['cases']:.1%}"
    return f"{shares} | {n['own_right']} of {n['own']} | {n['offered_right']} of {n['offered']}"


def main() -> None:
    cases = read_sets(map(Path, sys.argv[1:])) or cases_of(load_corpus())
    print(
        "| The user has | Model | Same cause first | Recall@3 | Of the user's causes | Right as `possible` |"
    )
    print("|---|---|---|---|---|---|")
    for name, divide in DIVISIONS.items():
        imports = map(imported, range(IMPORTS if divide is only_imports else 0))
        refitted, added = compare(list(split(cases, [*load_corpus(), *imports])), divide)
        print(f"| {name} | refitted | {described(refitted)} |\n| | added | {described(added)} |", flush=True)


if __name__ == "__main__":
    main()
