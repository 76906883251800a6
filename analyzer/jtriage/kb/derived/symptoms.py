"""Groups unexplained failures by the words of their message.

Each symptom follows the shortest one that it is like. Likeness is to that leader alone, so a chain of small
differences cannot join unlike failures, and the groups do not depend on the order in which symptoms came.
"""

import json
import re

from sqlite_utils import Database

from jtriage.kb.ids import digest

#: The percentage of their words that two symptoms must have in common.
_ALIKE = 80
#: A number that a symptom still holds is a code or a signal. Each Chinese character counts as a word.
_WORD = re.compile(r"[a-z0-9_]+|\w")
_COUNTED_AT_MOST = 200


def enter(db: Database, symptom: str) -> tuple[str, str]:
    """Its id and its leader's. It stays for as long as an entry of the queue has it."""
    words = sorted(set(_WORD.findall(symptom.lower())))
    name = f"{len(words):03}{digest(words or symptom)[:16]}"
    if known := db.execute("SELECT leader FROM symptoms WHERE id = ?", [name]).fetchone():
        return name, known[0] or _choose_leader(db, name, words)
    alike = _alike(db, words)
    leader = min([name, *alike])
    db.execute("INSERT INTO symptoms VALUES (?, ?, ?)", [name, json.dumps(words), leader])
    db.conn.executemany("INSERT INTO symptom_words VALUES (?, ?)", [(word, name) for word in words])
    for other, its_leader in alike.items():
        if its_leader and name < its_leader:
            _follow(db, other, name)
    return name, leader


def replace_lost_leaders(db: Database) -> None:
    for name, words in db.execute("SELECT id, words FROM symptoms WHERE leader IS NULL").fetchall():
        _choose_leader(db, name, json.loads(words))


def _choose_leader(db: Database, name: str, words: list[str]) -> str:
    leader = min([name, *_alike(db, words)])
    _follow(db, name, leader)
    return leader


def _follow(db: Database, name: str, leader: str) -> None:
    db.execute("UPDATE symptoms SET leader = ? WHERE id = ?", [leader, name])
    db.execute("UPDATE queue_entries SET key = ?1 WHERE symptom = ?2 AND key != ?1", [leader, name])


def _alike(db: Database, words: list[str]) -> dict[str, str | None]:
    """With their leaders. One that is alike lacks only a few of these words, so it has one of the rarest."""
    may_lack = len(words) * (100 - _ALIKE) // 100
    sharing = db.execute(
        """SELECT id, words, leader FROM symptoms
        WHERE id IN (SELECT symptom FROM symptom_words WHERE word IN (
            SELECT value FROM json_each(?)
            ORDER BY (SELECT count(*) FROM (SELECT 1 FROM symptom_words WHERE word = value LIMIT ?)) LIMIT ?
        ))""",
        [json.dumps(words), _COUNTED_AT_MOST, may_lack + 1],
    )
    own = set(words)
    return {name: leader for name, other, leader in sharing if _are_alike(own, json.loads(other))}


def _are_alike(one: set[str], other: list[str]) -> bool:
    shared = len(one.intersection(other))
    return 100 * shared >= _ALIKE * (len(one) + len(other) - shared)
