"""Which threads need a visit. News is stored before a position moves past it, so none is lost."""

import json
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from typing import Literal, TypeVar

from sqlite_utils import Database

from jtriage.bot.planning import orphaned
from jtriage.bot.sites.protocol import CLOCK_DIFFERENCE, Position, Sighting, Site
from jtriage.kb.history import decisions_changed
from jtriage.kb.ids import report_of
from jtriage.store import rows
from jtriage.store.database import reading, writing
from jtriage.store.rows import CursorRow, DecisionRow, InboxRow, ReplyRow, WatchRow

#: No list shows an edit or an accepted answer, so a thread is read again for this long after its last news.
WATCHED = timedelta(days=14)
_RECHECKS_PER_PASS = 20
_SOONEST_RECHECK = timedelta(seconds=30)
_LONGEST_BACKOFF = 3600  # seconds
_FAILURES_TO_GIVE_UP = 10  # of a thread that is no longer watched
_LONGEST_PAUSE = 86_400

#: A forum limits each apart. A limit on reading stops the others too.
Action = Literal["read", "reply", "edit"]
_Bound = TypeVar("_Bound", int, str)


def has_polled(site: str) -> bool:
    position = _stored_position(site)
    return position is not None and position.floor is not None


def poll(site: Site, since: datetime | None) -> None:
    """`since` counts on a first run, and later if it is before the start."""
    position = _stored_position(site.url)
    if position is None or (since and since < position.start):
        position = Position(since or datetime.now(UTC), chosen=since is not None)
        _keep(site.url, position, ())  # the start stands even if this poll fails
    sightings, reached = site.poll(position)
    if reached != position:
        _keep(site.url, reached, sightings)


def drain_inbox(site: str) -> None:
    with reading() as db:
        if not rows.find(db, InboxRow):
            return
    with writing() as db:
        inbox = rows.select(db, InboxRow)
        lately = datetime.now(UTC) - CLOCK_DIFFERENCE  # a merge announces its copy of an old post as new
        news = (
            Sighting(row.thread, row.post, lately) if row.is_new else Sighting(row.thread) for row in inbox
        )
        stir(db, site, news)
        rows.delete(db, InboxRow)


def notice_decisions(site: str) -> None:
    """A maintainer's decision reaches a reply however old it is."""
    source = f"bot decisions {site}"
    with reading() as db:
        last = rows.find(db, CursorRow, source=source)
        since = last.position if last else ""
        new = [(one.created, one.report) for one in rows.select(db, DecisionRow) if one.created > since]
        new += decisions_changed(db, since)
    if new:
        reports = {report for _, report in new}
        with writing() as db:
            judged = [
                one for one in rows.select(db, ReplyRow, site=site) if report_of(one.case_id) in reports
            ]
            stir(db, site, [Sighting(reply.thread) for reply in judged])
            rows.save(db, CursorRow(source, max(new)[0]))


def stir(db: Database, site: str, sightings: Iterable[Sighting]) -> None:
    now = rows.timestamp()
    for thread, first, since in sightings:
        watch = rows.find(db, WatchRow, site=site, thread=thread) or WatchRow(site, thread, now)
        since_text = _lower(watch.since, rows.timestamp(since) if since else None)
        rows.save(
            db, watch._replace(active=now, first=_lower(watch.first, first), since=since_text, stirred=True)
        )


def urgent(site: str, unfinished: set[int], *, eager: bool) -> list[WatchRow]:
    """The threads with news or with a reply to finish, oldest first. `eager` does not back off."""
    with reading() as db:
        watches = {watch.thread: watch for watch in rows.select(db, WatchRow, site=site)}
    for thread in unfinished - watches.keys():
        watches[thread] = WatchRow(site, thread, rows.timestamp())
    wanted = [watch for watch in watches.values() if watch.stirred or watch.thread in unfinished]
    return [watch for watch in wanted if eager or not watch.failures or _is_due(watch)]


def quiet(site: str, but: set[int], *, eager: bool) -> list[WatchRow]:
    """Those to read again in case they changed."""
    with reading() as db:
        watches = [
            one for one in rows.select(db, WatchRow, site=site, stirred=False) if one.thread not in but
        ]
    due = [watch for watch in watches if eager or _is_due(watch)]
    return sorted(due, key=lambda watch: watch.checked or "")[:_RECHECKS_PER_PASS]


def visited(watch: WatchRow) -> None:
    with writing() as db:
        replies = rows.select(db, ReplyRow, site=watch.site, thread=watch.thread)
        waits = any(reply.state in ("draft", "sending") for reply in replies)
        if _age(watch.active) > WATCHED and not waits:
            rows.delete(db, WatchRow, site=watch.site, thread=watch.thread)
        else:
            rows.save(db, watch._replace(stirred=False, checked=rows.timestamp(), failures=0))


def failed(watch: WatchRow) -> None:
    with writing() as db:
        if _age(watch.active) > WATCHED and watch.failures >= _FAILURES_TO_GIVE_UP:
            rows.save(db, *map(orphaned, rows.select(db, ReplyRow, site=watch.site, thread=watch.thread)))
            rows.delete(db, WatchRow, site=watch.site, thread=watch.thread)
        else:
            rows.save(db, watch._replace(stirred=True, checked=rows.timestamp(), failures=watch.failures + 1))


def pause(site: str, action: Action, seconds: float) -> None:
    until = datetime.now(UTC) + timedelta(seconds=min(seconds, _LONGEST_PAUSE))
    with writing() as db:
        rows.save(db, CursorRow(_pause_name(site, action), rows.timestamp(until)))


def pause_left(site: str, action: Action) -> float:
    """Seconds until a rate limit ends. It is stored, so that a restart does not knock again."""
    with reading() as db:
        until = rows.find(db, CursorRow, source=_pause_name(site, action))
    return max(0.0, -_age(until.position).total_seconds()) if until else 0.0


def _pause_name(site: str, action: Action) -> str:
    return f"bot pause {site}" if action == "read" else f"bot pause {action} {site}"


def _is_due(watch: WatchRow) -> bool:
    if watch.checked is None:
        return True
    if watch.failures:
        return _age(watch.checked).total_seconds() >= min(5 * 2**watch.failures, _LONGEST_BACKOFF)
    return _age(watch.checked) >= max(_SOONEST_RECHECK, _age(watch.active) / 30)


def _age(timestamp: str) -> timedelta:
    return datetime.now(UTC) - datetime.fromisoformat(timestamp)


def _lower(one: _Bound | None, other: _Bound | None) -> _Bound | None:
    return min((bound for bound in (one, other) if bound is not None), default=None)


def _stored_position(site: str) -> Position | None:
    with reading() as db:
        row = rows.find(db, CursorRow, source=f"bot poll {site}")
    if row is None:
        return None
    fields = json.loads(row.position)
    return Position(**fields | {"start": datetime.fromisoformat(fields["start"])})


def _keep(site: str, position: Position, sightings: Iterable[Sighting]) -> None:
    fields = position._asdict() | {"start": rows.timestamp(position.start)}
    with writing() as db:
        stir(db, site, sightings)
        rows.save(db, CursorRow(f"bot poll {site}", json.dumps(fields)))
