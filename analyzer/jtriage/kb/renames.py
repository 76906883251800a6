"""A report is known by its link, and a repository's links change when it is renamed."""

from sqlite_utils import Database

from jtriage.forums.tracker import Tracker
from jtriage.kb.ids import link_key
from jtriage.store import rows
from jtriage.store.database import writing
from jtriage.store.rows import CursorRow, PostRow, ReportRow


class Renames:
    """Moves a repository's stored reports to its present address, so that none is stored again."""

    def __init__(self, tracker: Tracker) -> None:
        self._tracker = tracker
        self._home = ""

    def follow(self, issue_url: str) -> None:
        """Call it before the issue is looked up or saved."""
        home = issue_url.rpartition("/issues/")[0]
        if home == self._home:
            return
        lasting_id = self._tracker.lasting_id()
        former = {f"{home.rsplit('/', 2)[0]}/{self._tracker.repository}"}
        with writing() as db:
            if lasting_id is not None:
                source = f"repository {self._tracker.api.lower()} {lasting_id}"
                former.update(row.position for row in rows.select(db, CursorRow, source=source))
                rows.save(db, CursorRow(source, home))
            for old in {link_key(one) for one in former} - {link_key(home)}:
                _move(db, old, home)
        self._home = home


def _move(db: Database, old_key: str, home: str) -> None:
    keys = db.execute("SELECT key FROM reports WHERE instr(key, ?) = 1", [f"{old_key}/issues/"]).fetchall()
    for (key,) in keys:
        url = f"{home}/issues/{key.rpartition('/')[2]}"
        report = rows.find(db, ReportRow, key=key)
        if report and not rows.find(db, ReportRow, key=link_key(url)):
            posts = rows.select(db, PostRow, report=report.id)
            rows.save(db, report._replace(key=link_key(url), url=url))
            rows.save(
                db, *(post._replace(url=url + "".join((post.url or "").partition("#")[1:])) for post in posts)
            )
