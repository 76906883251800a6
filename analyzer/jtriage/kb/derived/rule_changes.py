"""Notices that the rules or jtriage itself have changed, and marks as stale what that can affect."""

import json
from collections.abc import Collection, Iterable, Iterator
from functools import cache, lru_cache
from hashlib import sha256

import msgspec
from sqlite_utils import Database

from jtriage import __version__
from jtriage.kb.diagnoses import WORD
from jtriage.kb.ids import bundled_by_id, digest, report_of
from jtriage.rules import Rulebook
from jtriage.rules.prefilter import cues_of, required_phrases
from jtriage.rules.records import YOURS, Rule
from jtriage.rules.rulebook import bundled_rulebook

_ALL_ELSE = ""
#: Fields that jtriage works out or rewrites, so that a log need not hold their words.
_DERIVED_FIELDS = frozenset(
    {"phase", "level", "tool", "severity", "owner", "last_owner", "shipped_in", "library", "reporter", "why"}
    | {"file", "last_file", "frames", "sources", "inputs", "outputs", "ops", "flags", "defines", "libraries"}
)


@lru_cache(maxsize=1)
def state_of(rulebook: Rulebook) -> dict[str, str]:
    """What the derived rows rest on, as `derived_under` holds it."""
    state = {_ALL_ELSE: json.dumps(digest(__version__, _bundled_digest(), _encoded(rulebook.tables)))}
    for rule in rulebook.rules.values():
        if rule.area == YOURS:
            # Deleting the user's rule brings back the bundled one that it hid.
            versions = [rule, *filter(None, [bundled_rulebook().resolve(rule.id)])]
            names = sorted({name for one in versions for name in (one.id, *one.aliases)})
            state[rule.id] = json.dumps(
                [digest(_encoded(_deciding(rule))), names, sorted(phrases_of(versions))]
            )
    return state


def is_noted(db: Database, rulebook: Rulebook) -> bool:
    return _noted(db) == state_of(rulebook)


def note(db: Database, rulebook: Rulebook) -> None:
    """Forgets the scans that may no longer hold, and marks their threads."""
    before, after = _noted(db), state_of(rulebook)
    if before == after:
        return
    if before.get(_ALL_ELSE) != after[_ALL_ELSE]:
        _mark_everything(db)
    else:
        changed = [json.loads(state) for _, state in before.items() ^ after.items()]
        phrases = [its_phrases for _, _, its_phrases in changed]
        if all(phrases):
            _mark_affected(db, {name for _, names, _ in changed for name in names}, set().union(*phrases))
        else:
            _mark_everything(db)
    db.execute("DELETE FROM derived_under")
    db.conn.executemany("INSERT INTO derived_under VALUES (?, ?)", after.items())


def phrases_of(rules: Iterable[Rule]) -> set[str]:
    """Lower-case phrases, one of which is in any log that the rules match. Empty if there are none."""
    found: set[str] = set()
    for match in (match for rule in rules for match in rule.matches):
        tests = (test for test in (match, *match.also) if test.event not in ("memory", "loss"))
        printed = (
            each for test in tests for field, each in test.patterns.items() if field not in _DERIVED_FIELDS
        )
        if not (cues := cues_of(required_phrases(pattern) or [] for pattern in printed)):
            return set()
        found.update(cues)
    return found


def reports_with(db: Database, phrases: Collection[str]) -> Iterator[str]:
    """Those that hold every word of one of the phrases, as typed or once repaired; newest first.

    A phrase may begin inside a word, which no index of words can find, so this reads the texts.
    """
    wanted = [WORD.findall(phrase.lower()) for phrase in phrases]
    texts = db.execute(
        "SELECT id, title, (SELECT group_concat(text, ' ') FROM posts WHERE report = id),"
        " (SELECT group_concat(mended, ' ') FROM diagnoses WHERE report = id)"
        " FROM reports ORDER BY rowid DESC"
    )
    for report, *parts in texts:
        text = " ".join(filter(None, parts)).lower()
        if any(all(word in text for word in words) for words in wanted):
            yield report


def _noted(db: Database) -> dict[str, str]:
    return dict(db.execute("SELECT name, state FROM derived_under"))


def _mark_everything(db: Database) -> None:
    db.execute("DELETE FROM diagnoses")
    _mark(db, (report_of(name) for (name,) in db.execute("SELECT subject FROM labels").fetchall()))
    db.execute("INSERT OR IGNORE INTO stale SELECT id, 0 FROM reports ORDER BY created")


def _mark_affected(db: Database, names: Collection[str], phrases: Collection[str]) -> None:
    named, given = "IN (SELECT value FROM json_each(:names))", {"names": json.dumps(list(names))}
    answered = db.execute(
        f"SELECT report FROM diagnoses, json_each(scan, '$[2]') AS cause WHERE cause.value {named}", given
    )
    rescanned = [*(report for (report,) in answered), *reports_with(db, phrases)]
    db.conn.executemany("DELETE FROM diagnoses WHERE report = ?", [(report,) for report in rescanned])
    # These keep their scans, but a cause's name, fault or releases may be other now.
    naming = db.execute(
        f"""SELECT subject FROM labels WHERE cause {named}
        UNION SELECT report FROM decisions WHERE cause {named}
        UNION SELECT thread FROM listings WHERE twin IN (0, 1) AND cause {named}
        UNION SELECT case_failures.report FROM labels JOIN labelled_failures USING (subject)
            JOIN case_failures USING (fingerprint) WHERE cause {named}""",
        given,
    )
    _mark(db, [*rescanned, *(report_of(name) for (name,) in naming)])


def _mark(db: Database, threads: Iterable[str]) -> None:
    db.conn.executemany("INSERT OR IGNORE INTO stale VALUES (?, 0)", ((thread,) for thread in threads))


def _deciding(rule: Rule) -> tuple[object, ...]:
    """Its title, explanation and remedies are not stored, so rewording them outdates nothing."""
    return rule.fault, rule.severity, rule.affects, rule.applies, rule.overrides, rule.expects, rule.matches


@cache
def _bundled_digest() -> str:
    rules = [(rule.id, rule.aliases, _deciding(rule)) for rule in bundled_rulebook().rules.values()]
    return sha256(_encoded([rules, list(bundled_by_id().values())])).hexdigest()


def _encoded(value: object) -> bytes:
    return msgspec.json.encode(value, order="sorted")
