"""Writes a database of the current format with every kind of row, for tests/store/formats.

Run it once for each new format: python tools/sample_database.py tests/store/formats
"""

import json
import os
import shutil
import sqlite3
import sys
from contextlib import closing
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory

from jtriage import paths
from jtriage.kb.derived.catching_up import catch_up
from jtriage.store import rows
from jtriage.store.database import writing
from jtriage.store.file import FORMAT

_WHEN = "2025-01-17T08:00:00.000000+00:00"
_NEVER = "9999-01-01T00:00:00.000000+00:00"
_FORUM = "https://forum.example"
_TOPIC = f"{_FORUM}/t/1"
_LOG = "ValueError: 样例 sample failure"

SAMPLE = (
    rows.ReportRow("forum-1", "forum.example/t/1", "discourse", _TOPIC, "样例", "solved", _WHEN, "r1"),
    rows.ReportRow(
        "mine-1", "id:mine-1", "file", facts='{"summary": "From a file", "environment": {"archs": [61]}}'
    ),
    rows.ReportRow("share-1", "share:share-1", "share", created=_WHEN),
    rows.PostRow("forum-1", 1, "author-1", _LOG, "d1", f"{_TOPIC}/1", _WHEN),
    rows.PostRow("forum-1", 2, "author-2", "An answer.", "d2", f"{_TOPIC}/2", _WHEN, accepted=True),
    rows.PostRow("mine-1", 1, "author-3", _LOG),
    rows.PostRow("share-1", 1, "share-1", _LOG, created=_WHEN),
    rows.CursorRow("import https://api.example/repos/owner/name", _WHEN),
    rows.LabelRow("forum-1", "sample-cause", "A note.", "forum-1", _LOG, _WHEN),
    rows.LabelledFailureRow("sample-fingerprint", "forum-1"),
    rows.LabelRow("forum-1+2", "second-cause", "", "forum-1", _LOG, _WHEN),
    rows.LabelledFailureRow("second-fingerprint", "forum-1+2", "sample-occurrence", spreads=False),
    rows.ShareRow("sample-share", "share-1", sha256(b"sample-key").hexdigest(), _NEVER),
    rows.FeedbackRow("f1", "sample-cause", helped=True),
    rows.FeedbackRow("f2", "sample-cause", helped=False, report="share-1"),
    rows.DisputeRow("share-1", 1, "sample-cause", "fix-failed", "", _WHEN),
    rows.DecisionRow("forum-1", 1, "other-cause", "correct", "sample-cause", "", _WHEN),
    rows.MutedRuleRow("other-cause", "", _WHEN),
    rows.ChangeRow(1, _WHEN, "mute", '{"cause": "other-cause"}'),
    rows.ChangedItemRow(
        1, 0, "muted_rules", new=json.dumps(rows.MutedRuleRow("other-cause", "", _WHEN)._asdict())
    ),
    rows.EndedSignInRow("sample-sign-in", _NEVER),
    rows.InboxRow(1, 2, is_new=True),
    rows.WatchRow(_FORUM, 1, _WHEN, first=1),
    rows.ReplyRow(
        "0123456789ab", _FORUM, 1, 1, f"{_TOPIC}/1", "author-1", "forum-1", _WHEN, text="样例 reply"
    ),
)


def main(folder: Path) -> None:
    with TemporaryDirectory() as home:
        os.environ["JTRIAGE_HOME"] = home
        with writing() as db:
            rows.save(db, *SAMPLE)
            if empty := [name for name, _ in rows.TABLES.values() if not db.table(name).count]:
                sys.exit(f"SAMPLE has no rows for: {', '.join(empty)}")
        catch_up()
        with closing(sqlite3.connect(paths.database())) as connection:
            # Small pages keep the committed file small.
            connection.executescript(
                "PRAGMA journal_mode = DELETE; PRAGMA page_size = 512; VACUUM; PRAGMA journal_mode = WAL"
            )
        shutil.copyfile(paths.database(), folder / f"{FORMAT}.sqlite")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
