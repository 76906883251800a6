import sqlite3
from contextlib import closing
from datetime import timedelta

import pytest

from jtriage import analyze, paths
from jtriage.kb import decisions, shares
from jtriage.kb.ids import UnknownNameError
from jtriage.kb.labels import labelled_cases
from jtriage.kb.queue import queue
from jtriage.kb.reports import get_report, search
from jtriage.kb.stats import stats
from jtriage.store import rows
from jtriage.store.database import reading, writing
from tests.kb.samples import failure, own_reports, stored_bytes

LOG = failure("gadget broke near xylophone")


def test_a_share_is_redacted_and_its_key_is_not_stored():
    share = shares.create_share(LOG)
    assert len(share.id) >= 22
    assert shares.open_share(share.id).log.count("\n") == LOG.count("\n")
    assert b"zhangsan" not in stored_bytes()
    assert share.delete_key.encode() not in stored_bytes()
    assert shares.open_share("unknown") is None


def test_only_the_maintainer_can_find_a_share():
    share = shares.create_share(LOG)
    [case] = queue().answered[0].cases
    decisions.confirm(case.id, "gadget-broke")
    assert case.share == share.id
    assert (search("xylophone"), own_reports(), get_report(case.id)) == ([], [], None)
    assert "xylophone" in get_report(case.id, shares=True).report.log


@pytest.fixture
def other_connection():
    """While one is open, closing ours does not remove the write-ahead log."""
    with writing():
        pass
    with closing(sqlite3.connect(paths.database())) as connection:
        connection.execute("SELECT * FROM shares").fetchall()
        yield


def test_deleting_a_share_erases_it_from_the_disk(other_connection):
    share = shares.create_share(LOG)
    shares.record_feedback("gadget-broke", helped=False, share_id=share.id)
    decisions.correct(queue().disputed[0].cases[0].id, "gadget-broke", "widget-broke")
    assert not shares.delete_share(share.id, "wrong")
    assert b"xylophone" in stored_bytes()
    assert shares.delete_share(share.id, share.delete_key)
    assert b"xylophone" not in stored_bytes()
    assert (shares.open_share(share.id), any(queue().totals.values()), labelled_cases()) == (None, False, [])
    assert (stats().feedback, stats().decisions) == ({}, 0)
    assert analyze(LOG).headline.cause == "widget-broke"


def test_an_expired_share_is_gone():
    share = shares.create_share(LOG, lifetime=timedelta(seconds=-1))
    assert shares.open_share(share.id) is None
    assert b"xylophone" not in stored_bytes()


def test_feedback_on_an_unshared_paste_is_a_cause_and_a_yes_or_no():
    shares.record_feedback("gadget-broke", helped=False)
    with pytest.raises(UnknownNameError):
        shares.record_feedback("any text at all", helped=True)
    with reading() as db:
        assert [row[1:] for row in rows.select(db, rows.FeedbackRow)] == [("gadget-broke", False, None)]
    assert stats().feedback == {"gadget-broke": (0, 1)}
    assert queue().disputed == []
