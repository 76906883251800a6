"""Which of the user's reports changed, for whatever is kept outside the database. Shares never show here."""

from collections.abc import Collection
from typing import NamedTuple

from jtriage.kb.ids import digest
from jtriage.kb.reports import own_reports
from jtriage.similar.corpus import PastReport, merged


class Changes(NamedTuple):
    ids: list[str]  # added, changed or removed, oldest change first
    mark: str  # to ask with next
    #: The mark was empty, or another database's. `ids` then start from nothing: forget what was kept.
    restart: bool


def since(mark: str = "", *, limit: int | None = None) -> Changes:
    """With a `limit`, ask again with the new mark until no id comes."""
    reports = own_reports()
    state, _, done = mark.partition(":")
    restart = state != digest(reports)
    start = 0 if restart else int(done)
    ids = [report.id for report in reports][start:][:limit]
    return Changes(ids, f"{digest(reports)}:{start + len(ids)}", restart)


def reports_of(ids: Collection[str]) -> dict[str, PastReport]:
    """Each as it is listed, merged with its bundled twin. One that is no longer the user's is left out."""
    own = [report for report in own_reports() if report.id in ids]
    return {report.id: report for report in merged(own) if report.id in {one.id for one in own}}
