"""Changes the index of the user's reports, at a cost that depends only on the reports that changed."""

import json
import sqlite3
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping

from jtriage.similar.entries import Entry, card_of, usefulness
from jtriage.similar.features import Terms
from jtriage.similar.own_index import OwnReport, decoded, digest_of, shelf_of, whole_term

_Posting = tuple[int, str, int, int]


def apply(database: sqlite3.Connection, changed: Mapping[str, Entry | None], mark: str) -> None:
    """By a stored report's id, puts an entry in place of its old one; None removes it. The caller commits."""
    batch = _Batch(database)
    for source, entry in changed.items():
        batch.replace(json.dumps(source), entry)
    batch.finish(mark)


class _Batch:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database, self._run = database, database.execute
        self._growth = 0
        self._holders: Counter[str] = Counter()

    def replace(self, source: str, entry: Entry | None) -> None:
        query = "SELECT number, rank, content, checksum FROM reports WHERE source = ?"
        for number, rank, content, checksum in self._run(query, [source]).fetchall():
            self._remove(number, rank, decoded(content, checksum))
        if entry:
            is_label = entry.report.cause_basis == "label"
            self._add(source, _rank(entry), OwnReport(card_of(entry.report), is_label, entry.terms))

    def finish(self, mark: str) -> None:
        changes = sorted((term, change) for term, change in self._holders.items() if change)
        self._database.executemany(
            "INSERT INTO terms VALUES (?, ?) "
            "ON CONFLICT (term) DO UPDATE SET holders = holders + excluded.holders",
            changes,
        )
        fewer = ([term] for term, change in changes if change < 0)
        self._database.executemany("DELETE FROM terms WHERE term = ? AND holders = 0", fewer)
        self._run("UPDATE header SET mark = ?, size = size + ?", (mark, self._growth))

    def _add(self, source: str, rank: int, report: OwnReport) -> None:
        name, cause = json.dumps(report.card.id), report.card.cause and json.dumps(report.card.cause)
        content = report.encoded()
        row = source, name, cause, rank, content, zlib.crc32(content)
        number = self._run("INSERT INTO reports VALUES (NULL, ?, ?, ?, ?, ?, ?)", row).lastrowid
        for key, postings in _wordings(report):
            if not self._is_used(key):
                self._database.executemany("INSERT INTO postings VALUES (?, ?, ?, ?)", postings)
            self._run("INSERT INTO wordings VALUES (?, ?, ?, ?)", (key, rank, name, number))
        self._holders.update(Terms().union(*report.terms.values()))
        self._growth += 1

    def _remove(self, number: int, rank: int, report: OwnReport) -> None:
        self._run("DELETE FROM reports WHERE number = ?", [number])
        for key, postings in _wordings(report):
            link = key, rank, json.dumps(report.card.id), number
            self._run("DELETE FROM wordings WHERE (key, rank, id, number) = (?, ?, ?, ?)", link)
            if not self._is_used(key):
                deletion = "DELETE FROM postings WHERE (shelf, term, key, terms) = (?, ?, ?, ?)"
                self._database.executemany(deletion, postings)
        self._holders.subtract(Terms().union(*report.terms.values()))
        self._growth -= 1

    def _is_used(self, key: int) -> bool:
        return bool(self._run("SELECT 1 FROM wordings WHERE key = ? LIMIT 1", [key]).fetchone())


def _rank(entry: Entry) -> int:
    return int("".join(str(int(flag)) for flag in usefulness(entry.report)), 2)


def _wordings(report: OwnReport) -> Iterator[tuple[int, list[_Posting]]]:
    """A label's key is negative, so that it comes first in every list."""
    for view, terms in report.terms.items():
        if terms:
            whole, shelf = whole_term(terms), shelf_of(view, caused=bool(report.card.cause))
            key = digest_of(view, whole, report.card.cause) * (-1 if report.is_label else 1)
            yield key, [(shelf, term, key, len(terms)) for term in (whole, *terms)]
