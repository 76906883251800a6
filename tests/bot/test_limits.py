"""A limit or a failure stops only what it must."""

from datetime import UTC, datetime, timedelta

import pytest

from jtriage.bot import drafts, loop, settings
from jtriage.bot.sites import open_sites
from jtriage.forums.errors import ForumError
from jtriage.store import rows
from jtriage.store.database import reading, writing
from tests.bot.samples import GADGET, GIZMO, LONG_AGO, WIDGET, said
from tests.fakes.discourse import application_limit
from tests.fakes.server import Response

ONCE = ("--once", "--since", "2020-01-01")
HOURS = application_limit(20_000)
MOVED = Response(301, "", {"Location": "/elsewhere"})
REPO = "owner/name"


def states():
    return [reply.state for reply in drafts.replies()]


def hours_ago(hours):
    return rows.timestamp(datetime.now(UTC) - timedelta(hours=hours))


def watches():
    with reading() as db:
        return rows.select(db, rows.WatchRow)


def test_a_limit_on_edits_stops_only_edits(discourse, bot, monkeypatch):
    discourse.add_topic("Help", GADGET)
    bot()
    discourse.posts[1]["raw"] = WIDGET
    discourse.fail("/posts/2.json", HOURS, method="PUT")
    assert "stops edits for 6 hours" in bot()[0]
    discourse.add_topic("Help", GIZMO)
    bot()
    assert said(discourse) == [(1, "gadget-broke"), (1, "gizmo-broke")]
    assert [request.method for request in discourse.writes()] == ["POST", "PUT", "POST"]
    monkeypatch.setattr("jtriage.bot.polling.pause_left", lambda *_: 0)
    bot()
    assert said(discourse, 1) == [(1, "widget-broke")]


def test_a_limit_on_replies_leaves_drafts_and_edits(discourse, bot):
    discourse.add_topic("Help", GADGET)
    bot()
    discourse.fail("/posts.json", HOURS, method="POST")
    for _ in range(2):
        discourse.add_topic("Help", GIZMO)
        assert "stops new replies" in bot()[0]
    discourse.posts[1]["raw"] = WIDGET
    bot()
    assert (said(discourse), states()) == ([(1, "widget-broke")], ["sent", "draft", "draft"])
    assert bot(post=False) == []


def test_a_limit_on_reading_outlasts_the_process_and_is_status_2(discourse, cli):
    discourse.fail("/posts.json", HOURS)
    for _ in range(2):
        assert "stops all requests" in cli(*ONCE, status=2).stderr
    assert len(discourse.requests) == 1


def test_it_keeps_to_its_share_of_the_requests(discourse, bot, waits, monkeypatch):
    monkeypatch.setenv("JTRIAGE_DISCOURSE_REQUESTS_PER_MINUTE", "4")
    for _ in range(5):
        discourse.add_topic("Hello", "Nice to be here.")
    bot()
    assert len(waits) == len(discourse.requests) - 4 > 0


def test_a_reply_too_many_in_a_row_goes_once_someone_has_posted(discourse, bot):
    discourse.replies_in_a_row = 1
    topic = discourse.add_topic("Help", GADGET)
    discourse.add_post(topic, WIDGET, "second")
    bot()
    bot()
    assert (states(), len(discourse.writes())) == (["sent", "refused"], 2)
    discourse.add_post(topic, "Thanks!", "asker")
    bot()
    assert said(discourse) == [(1, "gadget-broke"), (2, "widget-broke")]


@pytest.mark.parametrize(
    ("created", "attempted", "is_due"),
    [(0.1, 0.1, False), (1, 1, True), (5, 2, False), (5, 3, True), (900, 500, False)],
)
def test_a_reply_refused_in_slow_mode_is_tried_ever_more_rarely(discourse, bot, created, attempted, is_due):
    topic = discourse.add_topic("Help", GADGET, slow_mode_seconds=3600)
    discourse.add_post(topic, WIDGET, "second")
    bot()
    assert states() == ["sent", "refused"]
    discourse.topics[topic]["slow_mode_seconds"] = 0
    with writing() as db:
        rows.save(
            db, drafts.replies()[1]._replace(created=hours_ago(created), attempted=hours_ago(attempted))
        )
    bot()
    assert len(said(discourse)) == 1 + is_due


@pytest.mark.parametrize("fault", [MOVED, Response(403), Response(401), Response(200, {"latest_posts": 1})])
def test_one_failing_site_leaves_the_others_at_work(discourse, github, cli, monkeypatch, fault):
    monkeypatch.setenv("JTRIAGE_GITHUB_REPO", REPO)
    github.add_issue(REPO, "Help", GADGET)
    discourse.files["/posts.json"] = fault
    assert discourse.url in cli(*ONCE, "--post", status=2).stderr
    assert len(github.writes()) == 1
    assert "signed in" in cli("--check", status=2).stdout


@pytest.mark.parametrize("fault", [MOVED, Response(403), Response(404)])
def test_a_bot_whose_only_address_or_key_is_wrong_stops_at_once(discourse, patience, fault):
    discourse.files["/posts.json"] = fault
    with open_sites(settings.load(), writing=False, patience=patience) as sites, pytest.raises(ForumError):
        loop.Bot(sites, settings.Policy(), print, sleep=lambda _: pytest.fail("it went on")).run_forever()


def test_a_running_bot_outlives_a_site_that_turns_it_away(discourse, patience, monkeypatch):
    monkeypatch.setattr(loop, "_REST", 0)
    events = iter([lambda: discourse.fail("/posts.json", MOVED), lambda: discourse.add_topic("Help", GADGET)])
    policy = settings.Policy(post=True)
    with open_sites(settings.load(), writing=True, patience=patience) as sites, pytest.raises(StopIteration):
        loop.Bot(sites, policy, print, since=LONG_AGO, sleep=lambda _: next(events)()).run_forever()
    assert said(discourse) == [(1, "gadget-broke")]


@pytest.mark.parametrize("answer", [MOVED, Response(404), Response(500)])
def test_the_watch_on_a_thread_that_stays_away_ends(discourse, bot, monkeypatch, answer):
    discourse.add_topic("Help", GADGET)
    bot(post=False)
    discourse.files["/t/1.json"] = answer
    bot()
    assert watches()
    monkeypatch.setattr("jtriage.bot.polling.WATCHED", timedelta(0))
    bot()
    bot()
    assert (watches(), states()) == ([], ["dropped"])
