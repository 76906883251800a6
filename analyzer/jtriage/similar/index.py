"""The fitted index of the bundled reports: a SQLite database, read with nothing but the standard library."""

import json
import sqlite3
import struct
import zlib
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import closing
from functools import lru_cache
from math import exp, log
from mmap import mmap
from threading import Lock
from typing import Any, NamedTuple
from weakref import finalize

from msgspec import Struct

from jtriage.model.language import Text
from jtriage.similar.features import View, kind_weight

#: Fitted numbers are stored as whole multiples of 1 / SCALE.
SCALE = 1000
#: How much of a report's relevance comes from its cause; the rest comes from its wording.
CAUSE_SHARE = 0.75
RIDGE_PENALTY = 0.5
#: The cosine from which two reports are near-duplicates.
NEAR_DUPLICATE = 0.9
#: The group of each of the user's reports. Their near-duplicates are found by comparing them.
OWN = -1

_SCHEMA = """
CREATE TABLE header (json TEXT);
CREATE TABLE cards (number INTEGER PRIMARY KEY, id TEXT, json TEXT);
CREATE INDEX cards_by_id ON cards (id);
CREATE TABLE terms (term TEXT PRIMARY KEY, holders INTEGER, votes TEXT) WITHOUT ROWID;
CREATE TABLE wordings (view TEXT, number INTEGER, terms TEXT, length INTEGER, PRIMARY KEY (view, number));
CREATE TABLE postings (view TEXT, term TEXT, numbers BLOB, PRIMARY KEY (view, term)) WITHOUT ROWID;
CREATE TABLE inverse_lengths (view TEXT PRIMARY KEY, numbers BLOB);
"""
#: SQLite does not notice a changed value, so its header's `user_version` holds a checksum of the pages.
_CHECKSUM, _PAGES = slice(60, 64), slice(100, None)


class Card(NamedTuple):
    """What the index keeps of a report."""

    id: str
    url: str | None
    cause: str | None
    is_reproduction: bool
    group: int  # shared by near-duplicates
    summary: Text
    worked: Text | None
    failed: Text | None


class Wording(Struct, frozen=True):
    """One view of a report."""

    terms: frozenset[str]
    length: float  # of its vector


class Term(Struct, frozen=True):
    weight: float
    holders: int
    votes: dict[str, int]  # by cause, the fitted weight


def as_card(fields: Iterable[Any]) -> Card:
    """From its JSON."""
    return Card._make(Text(*field) if isinstance(field, list) else field for field in fields)


def term_weight(term: str, holders: int, reports: int) -> float:
    return kind_weight(term) * (1 + log((1 + reports) / (1 + holders)))


def relevance(closeness: float, belief: float | None) -> float:
    """Mixes the cosine of two wordings with the model's belief that the report's cause is the query's.

    A report with no known cause has only its wording to speak for it, and that has to be close.
    """
    return (1 - CAUSE_SHARE) * closeness + CAUSE_SHARE * (closeness**3 if belief is None else belief)


def pack(numbers: Sequence[int]) -> bytes:
    """A long list is read far quicker this way than as rows."""
    return struct.pack(f"<{len(numbers)}I", *numbers)


def encode(tables: Mapping[str, Iterable[Sequence[object]]]) -> bytes:
    """The file that holds these rows, by table."""
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript(_SCHEMA)
        for table, rows in tables.items():
            for row in rows:
                database.execute(f"INSERT INTO {table} VALUES ({','.join('?' * len(row))})", row)
        database.commit()
        data = bytearray(database.serialize())
    data[_CHECKSUM] = zlib.crc32(data[_PAGES]).to_bytes(4)
    return bytes(data)


class Index:
    """Reports are numbered so that those of one cause are consecutive, the most useful first.

    It is read from memory and holds no file open, so the file may be read-only, or replaced at any time.
    """

    def __init__(self, data: bytes | mmap) -> None:
        if data[_CHECKSUM] != zlib.crc32(memoryview(data)[_PAGES]).to_bytes(4):
            raise ValueError("the checksum is wrong")
        self._database, self._lock = sqlite3.connect(":memory:", check_same_thread=False), Lock()
        finalize(self, self._database.close).atexit = False
        self._database.deserialize(data)
        header = json.loads(self._row("json FROM header")[0])
        self.size: int = header["size"]
        self.corpus_digest: str = header["corpus"]
        self.causes = {cause: range(*span) for cause, span in header["causes"].items()}
        self.calibration: dict[View, list[int]] = header["calibration"]
        self._voted: list[str] = header["voted"]
        self.term = lru_cache(8192)(self._term)
        self.inverse_lengths = lru_cache(self._inverse_lengths)
        self.card = lru_cache(2048)(self._card)
        self.wording = lru_cache(2048)(self._wording)

    def score(self, view: View, relevance: float) -> float:
        """The chance that a report of this relevance has the query's cause."""
        slope, intercept = self.calibration[view]
        return 1 / (1 + exp(-(slope * relevance + intercept) / SCALE))

    def number_of(self, report_id: str) -> int | None:
        row = self._row("number FROM cards WHERE id = ?", ascii(report_id))
        return int(row[0]) if row else None

    def holders(self, terms: Collection[str]) -> dict[str, int]:
        """Far quicker than `term` for many terms whose votes are not needed."""
        among = "terms WHERE term IN (SELECT value FROM json_each(?))"
        found = self._row(f"json_group_object(term, holders) FROM {among}", json.dumps(list(terms)))
        return dict(json.loads(found[0]))

    def postings(self, view: View, term: str) -> tuple[int, ...]:
        """The numbers of the reports that hold the term."""
        return self._numbers("postings WHERE view = ? AND term = ?", view, term)

    def _inverse_lengths(self, view: View) -> tuple[int, ...]:
        """By report number. Zero for a report that is in none of this view's postings."""
        return self._numbers("inverse_lengths WHERE view = ?", view)

    def _term(self, term: str) -> Term:
        holders, votes = self._row("holders, votes FROM terms WHERE term = ?", term) or (0, "[[],[]]")
        by_cause = {self._voted[place]: vote for place, vote in zip(*json.loads(votes), strict=True)}
        return Term(term_weight(term, holders, self.size), holders, by_cause)

    def _card(self, number: int) -> Card:
        return as_card(json.loads(self._row("json FROM cards WHERE number = ?", number)[0]))

    def _wording(self, view: View, number: int) -> Wording:
        row = self._row("terms, length FROM wordings WHERE view = ? AND number = ?", view, number)
        terms, length = row or ("", SCALE)
        return Wording(frozenset(terms.split()), length / SCALE)

    def _numbers(self, source: str, *keys: object) -> tuple[int, ...]:
        (packed,) = self._row(f"numbers FROM {source}", *keys) or (b"",)
        return struct.unpack(f"<{len(packed) // 4}I", packed)

    def _row(self, selection: str, *keys: object) -> Any:
        with self._lock:
            return self._database.execute(f"SELECT {selection}", keys).fetchone()
