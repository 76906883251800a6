"""The index of the user's reports: a SQLite file that is changed report by report, and read row by row.

Nothing in it is fitted. Each row follows from one report, or is a count, so the order of the changes leaves
no mark, and weights are worked out when it is asked.
"""

import json
import sqlite3
import zlib
from collections.abc import Collection, Iterable, Mapping
from hashlib import blake2b
from typing import Any, NamedTuple

from jtriage.similar.features import VIEWS, Terms, View
from jtriage.similar.index import Card, as_card

_SCHEMA = (
    "CREATE TABLE header (corpus TEXT, mark TEXT, size INTEGER)",
    # `source` is the stored report that a row came from. `rank` is smaller for a more useful one.
    "CREATE TABLE reports (number INTEGER PRIMARY KEY, source, id, cause, rank, content BLOB, checksum)",
    "CREATE INDEX reports_by_source ON reports (source)",
    "CREATE INDEX reports_by_id ON reports (id)",
    "CREATE INDEX reports_by_cause ON reports (cause, rank, id) WHERE cause IS NOT NULL",
    # Reports with the same terms and cause share a wording, so that repeats never crowd a term's postings.
    "CREATE TABLE wordings (key, rank, id, number, PRIMARY KEY (key, rank, id, number)) WITHOUT ROWID",
    "CREATE TABLE postings (shelf, term, key, terms INTEGER, PRIMARY KEY (shelf, term, key)) WITHOUT ROWID",
    "CREATE TABLE terms (term TEXT PRIMARY KEY, holders INTEGER) WITHOUT ROWID",
)


class OwnReport(NamedTuple):
    card: Card
    is_label: bool
    terms: Mapping[View, Terms]

    def encoded(self) -> bytes:
        terms = [" ".join(sorted(self.terms[view])) for view in VIEWS]
        return json.dumps([self.card, self.is_label, terms], ensure_ascii=False).encode(errors="replace")


class Header(NamedTuple):
    corpus: str  # the digest of the bundled index, which changes with the release
    mark: str  # how far the database's changes were followed
    size: int


def decoded(content: bytes, checksum: int) -> OwnReport:
    """SQLite does not notice a changed value."""
    if zlib.crc32(content) != checksum:
        raise ValueError("the checksum is wrong")
    card, is_label, terms = json.loads(content)
    return OwnReport(
        as_card(card), is_label, dict(zip(VIEWS, (Terms(t.split()) for t in terms), strict=True))
    )


def shelf_of(view: View, *, caused: bool) -> int:
    """Reports with a known cause are listed apart, so that unexplained ones never hide them."""
    return 2 * VIEWS.index(view) + caused


def digest_of(*parts: object) -> int:
    return int.from_bytes(blake2b(ascii(parts).encode(), digest_size=7).digest())


def whole_term(terms: Terms) -> str:
    """One more term, for all of them together. It finds the very same wording however common each word is."""
    return f"={digest_of(sorted(terms)):x}"


def create(database: sqlite3.Connection, corpus_digest: str) -> None:
    for statement in _SCHEMA:
        database.execute(statement)
    database.execute("INSERT INTO header VALUES (?, '', 0)", [corpus_digest])


class OwnIndex:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def header(self) -> Header:
        return Header(*self._database.execute("SELECT corpus, mark, size FROM header").fetchone())

    def holders(self, terms: Collection[str]) -> dict[str, int]:
        return dict(self._among("term, holders FROM terms WHERE term", terms))

    def present(self, ids: Collection[str]) -> set[str]:
        return {json.loads(name) for (name,) in self._among("id FROM reports WHERE id", map(json.dumps, ids))}

    def postings(self, shelf: int, term: str, most: int) -> list[tuple[int, int]]:
        """The keys of wordings that hold the term, labelled ones first, with how many terms each has."""
        query = "SELECT key, terms FROM postings WHERE shelf = ? AND term = ? ORDER BY key LIMIT ?"
        return self._database.execute(query, (shelf, term, most)).fetchall()

    def worded(self, key: int) -> list[OwnReport]:
        """The most useful report with this wording."""
        first = "SELECT number FROM wordings WHERE key = ? ORDER BY rank, id LIMIT 1"
        return self._reports(f"number = ({first})", key)

    def of_cause(self, cause: str, most: int) -> list[OwnReport]:
        return self._reports("cause = ? ORDER BY rank, id LIMIT ?", json.dumps(cause), most)

    def named(self, report_id: str) -> list[OwnReport]:
        return self._reports("id = ?", json.dumps(report_id))

    def _reports(self, condition: str, *keys: object) -> list[OwnReport]:
        rows = self._database.execute(f"SELECT content, checksum FROM reports WHERE {condition}", keys)
        return [decoded(*row) for row in rows]

    def _among(self, selection: str, keys: Iterable[str]) -> list[Any]:
        query = f"SELECT {selection} IN (SELECT value FROM json_each(?))"
        return self._database.execute(query, [json.dumps(list(keys))]).fetchall()
