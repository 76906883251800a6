"""The listings' words in SQLite's FTS5, which narrows a search to the few reports that are worth ranking.

A text is kept as its distinct pieces between spaces, so `a.cc:20` can still be matched as typed. FTS5 cuts
those at punctuation. It knows no Chinese, which is given to it as pairs of characters.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from math import log
from typing import NamedTuple

from sqlite_utils import Database

from jtriage.similar.corpus import PastReport
from jtriage.similar.search import searchable
from jtriage.store import rows

#: Of the listings that hold a word, only the newest are read.
_MOST_HOLDERS = 1000
_SHORTEST_PREFIX = 4
_MOST_SOUGHT_INSIDE = 3
_CHINESE = re.compile(r"([\u4e00-\u9fff]+)")
#: FTS5's `ascii` tokenizer would take these for letters.
_WIDE_PUNCTUATION = re.compile(r"[^\w\x00-\x7f]+")
_INNER_WORD = re.compile(r"(?<=[a-zA-Z0-9])[A-Z][a-z]{2,}")
_TOKEN = re.compile(r"[^\W_]+")


class Candidates(NamedTuple):
    texts: dict[int, tuple[str, str]]  # by listing: its heading, and all of it
    holders: dict[str, int]  # of each word among all the listings; an estimate where they are many


def put(db: Database, number: int, report: PastReport, replies: Sequence[str]) -> None:
    heading, rest = searchable(report)
    words = (_pieces(heading), _pieces("\n".join([rest, *replies])))
    stored = db.execute("SELECT heading, body FROM listing_words WHERE rowid = ?", [number]).fetchone()
    if stored != words:
        db.execute("REPLACE INTO listing_words (rowid, heading, body) VALUES (?, ?, ?)", [number, *words])


def _pieces(text: str) -> str:
    parts = _CHINESE.split(_WIDE_PUNCTUATION.sub(" ", rows.storable(text))) if not text.isascii() else [text]
    pairs = (first + second for phrase in parts[1::2] for first, second in pairwise(f"{phrase} "))
    pieces = " ".join([*parts[::2], *pairs, *_INNER_WORD.findall(text)]).lower().split()
    return " ".join(dict.fromkeys(pieces))


def candidates(db: Database, words: Sequence[str], total: int, wanted: int) -> Candidates:
    """Up to `wanted` each of the listings with all words in the heading, with all, and with the rarest."""
    queries = {word: query for word in words if (query := _query(word))}
    (newest,) = db.execute("SELECT max(number) FROM listings").fetchone()
    holders: dict[str, int] = {}
    weights: dict[int, float] = defaultdict(float)
    for word, query in queries.items():
        if found := _holding(db, query, _MOST_HOLDERS):
            is_all = len(found) < _MOST_HOLDERS
            holders[word] = len(found) if is_all else total * len(found) // (newest - found[-1] + 1)
            weight = log(1 + total / max(holders[word], 1))
            for number in found:
                weights[number] += weight
    chosen = sorted(weights, key=lambda number: (weights[number], number), reverse=True)[:wanted]
    if every := " AND ".join(queries[word] for word in holders):
        chosen += _holding(db, every, wanted) + _holding(db, f"heading: ({every})", wanted)
    if len(words) <= _MOST_SOUGHT_INSIDE and len(set(chosen)) < wanted:
        chosen += _holding_inside(db, words, (newest or 0) - _MOST_HOLDERS, wanted)
    texts = {}
    for number in sorted(set(chosen), reverse=True):
        heading, body = db.execute("SELECT * FROM listing_words WHERE rowid = ?", [number]).fetchone()
        texts[number] = (heading, f"{heading} {body}")
    return Candidates(texts, holders)


def _query(word: str) -> str:
    """A word may go on, as "alloc" does in "allocate", and one Chinese character begins many pairs."""
    tokens = _TOKEN.findall(word)[:8]
    is_open = tokens and (len(tokens[-1]) >= _SHORTEST_PREFIX or (len(word) == 1 and _CHINESE.match(word)))
    return " AND ".join(f'"{token}"' for token in tokens) + ("*" if is_open else "")


def _holding(db: Database, query: str, limit: int) -> list[int]:
    newest_first = "SELECT rowid FROM listing_words WHERE listing_words MATCH ? ORDER BY rowid DESC LIMIT ?"
    return [number for (number,) in db.execute(newest_first, [query, limit])]


def _holding_inside(db: Database, words: Sequence[str], after: int, limit: int) -> list[int]:
    """No index of words finds `cudnn` in `libcudnn.so`, so the newest texts are read."""
    holds = "".join(" AND (instr(body, ?) OR instr(heading, ?))" for _ in words)
    twice = [rows.storable(word) for word in words for _ in range(2)]
    newest_first = f"SELECT rowid FROM listing_words WHERE rowid > ?{holds} ORDER BY rowid DESC LIMIT ?"
    return [number for (number,) in db.execute(newest_first, [after, *twice, limit])]
