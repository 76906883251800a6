"""Makes the derived rows of stale threads anew, inside the caller's transaction."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

from sqlite_utils import Database

from jtriage.kb import diagnoses
from jtriage.kb.derived import cases, listings, queue_entries, rule_changes, symptoms, text_index
from jtriage.kb.derived.cases import Case, Scans
from jtriage.kb.ids import bundled_by_id, digest
from jtriage.rules import Rulebook, load_rulebook
from jtriage.similar.corpus import PastReport
from jtriage.store import rows
from jtriage.store.rows import PostRow, ReportRow


class Scanned(NamedTuple):
    """Scans that were made before the transaction began, perhaps in another process."""

    rules: dict[str, str]  # the state that they were made under
    scans: Scans


def scanned(texts: Iterable[str]) -> Scanned:
    rulebook = load_rulebook()
    scans = {digest(text): diagnoses.scan(text, rulebook) for text in set(texts)}
    return Scanned(rule_changes.state_of(rulebook), scans)


def store(db: Database, threads: Iterable[str], made: Scanned) -> None:
    """All but the scans is read anew here, so whatever another writer did meanwhile is taken in."""
    rulebook = load_rulebook()
    rule_changes.note(db, rulebook)
    scans = made.scans if made.rules == rule_changes.state_of(rulebook) else {}
    for thread in threads:
        if db.execute("DELETE FROM stale WHERE thread = ?", [thread]).rowcount:
            _store_thread(db, thread, scans, rulebook)
    symptoms.replace_lost_leaders(db)


def _store_thread(db: Database, thread: str, scans: Scans, rulebook: Rulebook) -> None:
    report, posts = rows.find(db, ReportRow, id=thread), rows.select(db, PostRow, report=thread)
    known = {**scans, **cases.stored_scans(db, thread)}
    found = cases.diagnosed(db, report, posts, known, rulebook) if report else []
    own = [one.case for one in found]

    def put(table: str, columns: Sequence[str], wanted: Iterable[tuple[object, ...]]) -> None:
        _put(db, table, "report", thread, columns, wanted)

    put("diagnoses", ("text_digest", "scan", "mended"), ((key, *scan.encoded()) for _, key, scan in found))
    put("cases", ("id", "post", "content"), ((case.id, case.post, cases.encoded(case)) for case in own))
    openings = ((case.id, *opening) for case, _, scan in found for opening in scan.openings)
    put("case_failures", ("case_id", *diagnoses.Opening._fields), openings)
    _put_entries(db, thread, own, rulebook)

    is_share = report is not None and report.origin == "share"
    listed = [] if is_share else listings.listed(db, thread, report, posts, own, rulebook)
    _put_listings(db, thread, listed, posts, rulebook)
    _put(db, "sightings", "thread", thread, ("cause", "release", "person"), _sightings(own, listed, rulebook))


def _put_entries(db: Database, thread: str, own: Sequence[Case], rulebook: Rulebook) -> None:
    # One case's new symptom may become the leader of another's, so all are entered before any is asked for.
    for _ in range(min(len(own), 2)):
        entries = [entry for case in own for entry in queue_entries.entries_of(db, case, rulebook)]
    _put(db, "queue_entries", "report", thread, queue_entries.Entry._fields, entries if own else ())


def _put(
    db: Database,
    table: str,
    owner: str,
    thread: str,
    columns: Sequence[str],
    wanted: Iterable[tuple[object, ...]],
) -> None:
    """Writes only the difference, and adds before it removes, so that what both share is never dropped."""
    names, new = ", ".join(columns), dict.fromkeys(wanted)
    present = db.execute(f"SELECT rowid, {names} FROM {table} WHERE {owner} = ?", [thread])
    old = {row[1:]: row[0] for row in present}
    for row in new:
        if row not in old:
            db.execute(f"INSERT INTO {table} ({owner}, {names}) VALUES (?{', ?' * len(row)})", [thread, *row])
    for row in old.keys() - new.keys():
        db.execute(f"DELETE FROM {table} WHERE rowid = ?", [old[row]])


def _put_listings(
    db: Database, thread: str, listed: Sequence[PastReport], posts: Sequence[PostRow], rulebook: Rulebook
) -> None:
    columns = "twin, cause, date, reported, content, text_digest"
    present = db.execute(f"SELECT id, number, {columns} FROM listings WHERE thread = ?", [thread])
    old = {row[0]: row[1:] for row in present}
    for report in listed:
        values = (
            _is_twin(report),
            listings.cause_and_release(report, rulebook)[0],
            report.date or "",
            not report.is_reproduction,
            listings.encoded(report),
            digest(report.log),
        )
        number, *stored = old.pop(report.id, (None,))
        if number is None:
            insertion = f"INSERT INTO listings (id, thread, {columns}) VALUES (?, ?{', ?' * len(values)})"
            number = db.execute(insertion, [report.id, thread, *values]).lastrowid
        elif tuple(stored) != values:
            update = f"UPDATE listings SET ({columns}) = ({', '.join('?' * len(values))}) WHERE number = ?"
            db.execute(update, [*values, number])
        replies = [post.text for post in posts if post.text not in report.log] if report.id == thread else []
        text_index.put(db, number, report, replies)
    db.conn.executemany("DELETE FROM listings WHERE id = ?", [(name,) for name in old])


def _sightings(
    own: Sequence[Case], listed: Sequence[PastReport], rulebook: Rulebook
) -> list[tuple[str, str, str]]:
    """A report with no answer of its own counts by the cause that its file or its label gives."""
    induced = {report.id for report in listed if report.is_reproduction}
    answered = [case for case in own if case.diagnosis.answers and case.id not in induced]
    met = [(one.cause, one.release or "", case.author) for case in answered for one in case.diagnosis.answers]
    counted = induced | {case.id for case in answered}
    others = (one for one in listed if one.cause and one.id not in counted and not _is_twin(one))
    return met + [(*listings.cause_and_release(report, rulebook), report.id) for report in others]


def _is_twin(report: PastReport) -> bool:
    return report.id in bundled_by_id() or report.url in _bundled_links()


@cache
def _bundled_links() -> frozenset[str]:
    return frozenset(report.url for report in bundled_by_id().values() if report.url)
