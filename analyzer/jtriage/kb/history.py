"""What maintainers did, one entry for each action, and undoing it.

An entry keeps each thing that it changed as it was before and after. It can be undone for as long as those
things are still as it left them. An undo is an entry too.
"""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple

from sqlite_utils import Database

from jtriage.kb import history_items as items
from jtriage.kb import history_wording
from jtriage.kb.history_items import Key, Kind, State
from jtriage.kb.paging import Page, newest_first
from jtriage.kb.rule_folder import RuleFile
from jtriage.kb.shares import expire_shares
from jtriage.model.errors import JtriageError
from jtriage.model.language import Text
from jtriage.store import rows
from jtriage.store.database import reading, writing
from jtriage.store.rows import ChangedItemRow, ChangeRow

_MOST_CASES_NAMED = 20
_NOTHING = Text("There is nothing to undo.", "没有可以撤销的改动。")
_NO_ENTRY = Text("The history has no change {number}.", "历史记录里没有第 {number} 项改动。")
_UNDONE = Text("Change {number} has been undone already.", "第 {number} 项改动已经撤销过了。")
ERASED = Text(
    "This change cannot be undone, because what it changed has been erased.",
    "这项改动涉及的内容已经被清除，所以无法撤销。",
)
_IN_THE_WAY = Text(
    "Change {number} cannot be undone yet, because change {later} came after it and touched the same thing. "
    "Undo that one first. It says: {sentence}",
    "第 {number} 项改动暂时不能撤销，因为后来的第 {later} 项改动动过同一处内容。请先撤销那一项：{sentence}",
)
_FROM_OUTSIDE = Text(
    "Change {number} cannot be undone, because {reason}", "第 {number} 项改动无法撤销，因为{reason}"
)
_REASONS = {
    items.RULE.name: Text(
        "the rule's file has been changed on the disk since.", "这条规则的文件后来在磁盘上被改过。"
    ),
    items.REPLY.name: Text(
        "the bot has sent, dropped or rewritten that draft since.",
        "机器人后来已经发送、放弃或改写了那条草稿。",
    ),
}
_OTHER_REASON = Text(
    "something outside the history has changed the same thing since.",
    "同一处内容后来被历史记录之外的操作改过。",
)


class Entry(NamedTuple):
    number: int
    created: str
    action: str
    sentence: Text
    causes: Sequence[str]
    cases: Sequence[str]  # the first few
    undone: str | None  # when
    erased: bool  # with a share, or by `erase`


class CannotUndoError(JtriageError):
    def __init__(self, message: Text, later: Entry | None = None) -> None:
        super().__init__(message)
        self.later = later


class _Item(NamedTuple):
    kind: Kind
    key: Key
    old: State
    new: State


class Change:
    """An action under way. Each thing is watched before it is written."""

    def __init__(self, db: Database) -> None:
        self.db = db
        self.action = ""
        self.details: dict[str, Any] = {}
        self._watched: dict[str, tuple[Kind, Key, State]] = {}

    def describe(
        self, action: str, *causes: str, right: str | None = None, cases: Sequence[str] = ()
    ) -> None:
        """A cause's title is kept, since its rule may be deleted."""
        named = (*causes, right) if right else causes
        titles = {cause: title for cause in named if (title := history_wording.title_of(cause))}
        self.action, cases = action, list(dict.fromkeys(cases))
        self.details = {"causes": list(dict.fromkeys(causes)), "right": right, "titles": titles}
        self.details |= {"cases": cases[:_MOST_CASES_NAMED], "count": len(cases)}

    def watch(self, kind: Kind, **key: object) -> None:
        name = json.dumps([kind.name, key], sort_keys=True)
        if name not in self._watched:
            self._watched[name] = (kind, key, kind.read(self.db, key))
        if kind is items.LABEL:
            self.watch(items.LABELLED_LOG, **key)

    def put(self, kind: Kind, state: dict[str, Any]) -> None:
        key = _key(kind, state)
        self.watch(kind, **key)
        kind.write(self.db, key, state)

    def remove(self, kind: Kind, state: dict[str, Any]) -> None:
        key = _key(kind, state)
        self.watch(kind, **key)
        kind.write(self.db, key, None)

    def record(self) -> Entry | None:
        seen = (_Item(kind, key, old, kind.read(self.db, key)) for kind, key, old in self._watched.values())
        if not (changed := [item for item in seen if item.old != item.new]):
            return None
        (last,) = self.db.execute("SELECT coalesce(max(id), 0) FROM changes").fetchone()
        row = ChangeRow(last + 1, rows.timestamp(), self.action, json.dumps(self.details))
        rows.save(self.db, row)
        for number, (kind, _, old, new) in enumerate(changed):
            report = kind.report(self.db, old or new or {})
            stored = (json.dumps(state) if state else None for state in (old, new))
            rows.save(self.db, ChangedItemRow(row.id, number, kind.name, report, *stored))
        return _entry(self.db, row)

    def restore_files(self) -> None:
        """A transaction that fails takes back all else."""
        for kind, key, old in self._watched.values():
            if kind is items.RULE and kind.read(self.db, key) != old:
                kind.write(self.db, key, old)


_collected: ContextVar[list[Entry]] = ContextVar("collected")


@contextmanager
def recording() -> Iterator[Change]:
    """One transaction, which becomes one entry if it changes anything. Do not nest them."""
    change = None
    try:
        with writing() as db:
            change = Change(db)
            yield change
            entry = change.record()
    except BaseException:
        if change:
            change.restore_files()
        raise
    if entry:
        _collected.get([]).append(entry)


@contextmanager
def collecting() -> Iterator[list[Entry]]:
    """Gathers the entries that this thread makes in the block, so that it can offer to undo them."""
    made: list[Entry] = []
    token = _collected.set(made)
    try:
        yield made
    finally:
        _collected.reset(token)
        _collected.get([]).extend(made)


def entries(*, before: int | None = None, limit: int) -> Page[Entry]:
    with reading() as db:
        page = newest_first(db, ChangeRow, before, limit)
        return Page([_entry(db, row) for row in page.rows], page.older)


def entry(number: int) -> Entry | None:
    with reading() as db:
        row = rows.find(db, ChangeRow, id=number)
        return _entry(db, row) if row else None


def decisions_changed(db: Database, since: str) -> list[tuple[str, str]]:
    """When, and on which report. An undone decision leaves no row of its own for the bot to notice."""
    return db.execute(
        "SELECT created, report FROM changes JOIN changed_items ON change = id"
        " WHERE created > ? AND kind = ?",
        [since, items.DECISION.name],
    ).fetchall()


def rule_versions(number: int) -> tuple[str, str] | None:
    """The text of the rule that an entry changed, before and after."""
    with reading() as db:
        changed = rows.select(db, ChangedItemRow, change=number)
    if not (found := next((one for one in changed if one.kind == items.RULE.name), None)):
        return None
    old, new = (RuleFile(**state).source if state else "" for state in _item(found)[2:])
    return old, new


def undo(number: int | None = None) -> Entry:
    """Without a number, the latest change that still stands, so that repeating it goes further back."""
    expire_shares()
    with collecting() as made, recording() as change:
        row = _to_undo(change.db, number)
        changed = [_item(one) for one in rows.select(change.db, ChangedItemRow, change=row.id)]
        if not changed:
            raise CannotUndoError(ERASED)
        # Somebody who has disputed the answer afresh is still heard.
        changed = [
            one
            for one in changed
            if one.kind is not items.DISPUTE or one.kind.read(change.db, one.key) == one.new
        ] or changed
        _refuse_if_overtaken(change.db, row, changed)
        for kind, key, _, _ in changed:
            change.watch(kind, **key)
        for kind, key, old, _ in changed:
            kind.write(change.db, key, old)
        rows.save(change.db, row._replace(undone=rows.timestamp()))
        change.action = "redo" if row.action == "undo" else "undo"
        change.details = {"first": row.id, "action": row.action} | json.loads(row.details)
    return made[0]


def erase() -> int:
    """Overwrites all that is kept for undoing, and returns how many entries lost it. Their sentences stay."""
    with writing(erasing=True) as db:
        (count,) = db.execute("SELECT count(DISTINCT change) FROM changed_items").fetchone()
        rows.delete(db, ChangedItemRow)
    return int(count)


def _to_undo(db: Database, number: int | None) -> ChangeRow:
    if number is None:
        latest = db.execute(
            "SELECT id FROM changes WHERE undone IS NULL AND action != 'undo'"
            " AND EXISTS (SELECT 1 FROM changed_items WHERE change = id) ORDER BY id DESC LIMIT 1"
        ).fetchone()
        if not latest:
            raise CannotUndoError(_NOTHING)
        number = latest[0]
    if not (row := rows.find(db, ChangeRow, id=number)):
        raise CannotUndoError(_NO_ENTRY.filled(number=number))
    if row.undone:
        raise CannotUndoError(_UNDONE.filled(number=number))
    return row


def _refuse_if_overtaken(db: Database, row: ChangeRow, changed: Sequence[_Item]) -> None:
    own_labels = {item.key["subject"] for item in changed if item.kind is items.LABEL}
    moved: list[tuple[Kind, Key]] = []
    for kind, key, old, new in changed:
        if kind is not items.LABELLED_LOG and kind.read(db, key) != new:
            moved.append((kind, key))
        elif kind is items.LABEL and old and not new:
            moved += [(kind, {"subject": name}) for name in items.rivals_of(db, old) - own_labels]
    if not moved:
        return
    if later := _latest_on(db, moved, after=row.id):
        message = _IN_THE_WAY.filled(number=row.id, later=later.number, sentence=later.sentence)
        raise CannotUndoError(message, later)
    reason = _REASONS.get(moved[0][0].name, _OTHER_REASON)
    raise CannotUndoError(_FROM_OUTSIDE.filled(number=row.id, reason=reason))


def _latest_on(db: Database, things: Sequence[tuple[Kind, Key]], *, after: int) -> Entry | None:
    """A later change and its undo cancel out, so neither is in the way."""
    later = db.query(
        "SELECT changed_items.* FROM changed_items JOIN changes ON id = change"
        " WHERE change > :after AND undone IS NULL"
        " AND NOT (action = 'undo' AND json_extract(details, '$.first') > :after) ORDER BY change DESC",
        {"after": after},
    )
    for found in (ChangedItemRow(**one) for one in later):
        if _item(found)[:2] in things:
            return _entry(db, rows.select(db, ChangeRow, id=found.change)[0])
    return None


def _key(kind: Kind, state: dict[str, Any]) -> Key:
    return {name: state[name] for name in kind.key}


def _item(row: ChangedItemRow) -> _Item:
    kind = items.KINDS[row.kind]
    old, new = (json.loads(state or "null") for state in (row.old, row.new))
    return _Item(kind, _key(kind, old or new), old, new)


def _entry(db: Database, row: ChangeRow) -> Entry:
    details = json.loads(row.details)
    kept = db.execute("SELECT 1 FROM changed_items WHERE change = ? LIMIT 1", [row.id]).fetchone()
    causes = list(dict.fromkeys(filter(None, [*details["causes"], details["right"]])))
    sentence = history_wording.sentence(row.action, details)
    return Entry(row.id, row.created, row.action, sentence, causes, details["cases"], row.undone, not kept)
