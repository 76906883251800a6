"""Reports as people look them up: the bundled ones and the user's, each once."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from heapq import merge
from itertools import islice
from typing import NamedTuple

from sqlite_utils import Database

from jtriage.kb.cases import Case, cases_in
from jtriage.kb.derived import listings, text_index
from jtriage.kb.derived.catching_up import current
from jtriage.kb.ids import bundled_by_id, present_id, report_of
from jtriage.rules import load_rulebook
from jtriage.similar import search as searching
from jtriage.similar.corpus import PastReport, merged
from jtriage.store import rows
from jtriage.store.database import reading
from jtriage.store.rows import LabelRow, PostRow, ReportRow

#: The text index proposes at least this many of each sort, so the first pages are cut from one ranking.
_FEWEST_CANDIDATES = 100


class FullReport(NamedTuple):
    report: PastReport
    posts: Sequence[PostRow]  # none unless it was imported
    cases: Sequence[Case]
    note: str  # of its label


def get_report(report_id: str, *, shares: bool = False) -> FullReport | None:
    """By its id, or that of one of its cases. Only the maintainer may be given `shares`."""
    thread = rows.storable(report_of(report_id))
    with reading() as db:
        row = rows.find(db, ReportRow, id=thread)
        is_share = row is not None and row.origin == "share"
        cases = cases_in(db, thread) if shares or not is_share else []
        if is_share and not cases:
            return None
        posts = rows.select(db, PostRow, report=thread)
        own = listings.listed(db, thread, row, posts, cases, load_rulebook())
        label = rows.find(db, LabelRow, subject=report_id)
    reports = {one.id: one for one in merged(own)}
    report = reports.get(report_id) or reports.get(thread)
    return FullReport(report, posts, cases, label.note if label else "") if report else None


def search(query: str, *, limit: int = 20, offset: int = 0) -> list[PastReport]:
    """Best first, in either language. Every post of an imported thread is searched."""
    with current() as db:
        bundled = {report.id: report for report in listings.bundled_with_twins(db)}
        (total,) = db.execute("SELECT coalesce(sum(reports), 0) FROM listing_counts").fetchone()
        wanted = max(offset + limit, _FEWEST_CANDIDATES)
        proposed = text_index.candidates(db, searching.words_of(query), total + 1, wanted)
        texts = {report.id: _text_of(report) for report in bundled.values()}
        for number, name, is_reported in _named(db, list(proposed.texts), query.strip()):
            heading, whole = proposed.texts.get(number, (name.lower(), name.lower()))
            if name in bundled:
                texts[name] = texts[name]._replace(whole=f"{texts[name].whole}\n{whole}")
            else:
                texts[name] = searching.Searched(name, heading, whole, is_reported, counted=False)
        best = searching.ranked(query, texts.values(), holders_elsewhere=proposed.holders, elsewhere=total)
        return [
            listings.with_log(db, bundled.get(name) or _listing(db, name))
            for name in best[offset : offset + limit]
        ]


def _text_of(report: PastReport) -> searching.Searched:
    is_as_shipped = report is bundled_by_id().get(report.id)
    return _shipped_text(report.id) if is_as_shipped else searching.text_of(report)


@cache
def _shipped_text(report_id: str) -> searching.Searched:
    return searching.text_of(bundled_by_id()[report_id])


def _named(db: Database, numbers: Sequence[int], typed: str) -> Iterator[tuple[int, str, bool]]:
    """These listings, newest first, and the one whose id was typed."""
    found = db.execute(
        "SELECT number, id, reported, twin FROM listings"
        " WHERE number IN (SELECT value FROM json_each(?)) OR id = ? ORDER BY date DESC, id",
        [str(numbers), rows.storable(typed)],
    )
    return (
        (number, name, reported)
        for number, name, reported, twin in found
        if not twin or name in bundled_by_id()
    )


def _listing(db: Database, name: str) -> PastReport:
    return listings.decoded(db.execute("SELECT content FROM listings WHERE id = ?", [name]).fetchone()[0])


def of_cause(cause: str, *, limit: int, offset: int = 0) -> list[PastReport]:
    """What people reported, newest first, and then the reproductions."""
    rulebook = load_rulebook()
    cause = present_id(cause, rulebook)
    with current() as db:
        bundled = {
            one.id: one
            for one in listings.bundled_with_twins(db)
            if one.cause and present_id(one.cause, rulebook) == cause
        }
        own = db.execute(
            "SELECT reported, date, id FROM listings WHERE twin = 0 AND cause = ? AND cause != ''"
            " ORDER BY reported DESC, date DESC, id DESC",
            [rows.storable(cause)],
        )
        ranks = sorted(
            ((not one.is_reproduction, one.date or "", one.id) for one in bundled.values()), reverse=True
        )
        shown = islice(merge(ranks, own, reverse=True), offset, offset + limit)
        return [listings.with_log(db, bundled.get(name) or _listing(db, name)) for _, _, name in shown]


def cause_counts() -> dict[str, int]:
    """How many reports `of_cause` lists for each cause that has any, commonest first."""
    with current() as db:
        counts = tally(db)
    del counts[""]
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))


def tally(db: Database) -> Counter[str]:
    """Every report, by its cause or else under the empty name."""
    rulebook = load_rulebook()
    bundled = Counter(listings.cause_and_release(one, rulebook)[0] for one in listings.bundled_with_twins(db))
    return bundled + Counter(dict(db.execute("SELECT cause, reports FROM listing_counts").fetchall()))
