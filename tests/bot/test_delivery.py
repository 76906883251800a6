"""Nothing lost and nothing doubled, one fault at a time."""

import json
from datetime import UTC, datetime, timedelta
from unittest.mock import Mock

import pytest

from jtriage import paths
from jtriage.bot import drafts, inbox, loop, settings, thread_sync
from jtriage.bot.sites import open_sites
from jtriage.forums.errors import DeniedError
from jtriage.store import rows
from jtriage.store.database import writing
from tests.bot.samples import BOT, FRAGMENT, GADGET, LONG_AGO, WIDGET, replies, said, texts
from tests.fakes.discourse import ADDRESS_LIMIT, FORBIDDEN, application_limit
from tests.fakes.server import HANG_UP, Lost, Response

ANSWERED = [(1, "gadget-broke")]


def states():
    return [reply.state for reply in drafts.replies()]


@pytest.mark.parametrize("includes_raw", [True, False])
@pytest.mark.parametrize(
    "fault", [Lost(Response(502)), Lost(HANG_UP), Lost(Response(200, "<html>")), Response(502), HANG_UP]
)
def test_an_unknown_outcome_is_looked_up(discourse, bot, fault, includes_raw):
    discourse.includes_raw = includes_raw
    discourse.add_topic("Help", GADGET)
    discourse.fail("/posts.json", fault, method="POST")
    bot()
    assert (said(discourse), states()) == (ANSWERED, ["sent"])
    assert len(discourse.writes()) == (1 if isinstance(fault, Lost) else 2)


def test_a_reply_that_lands_late_is_waited_for(discourse, bot):
    discourse.add_topic("Help", GADGET)
    discourse.fail("/posts.json", Response(504), method="POST")
    bot(settle_seconds=3600)
    assert states() == ["sending"]
    (request,) = discourse.writes()
    discourse.answer(request)
    bot()
    assert (said(discourse), states()) == (ANSWERED, ["sent"])


@pytest.mark.parametrize("forgets", [False, True])
@pytest.mark.parametrize("first_text", [GADGET, FRAGMENT], ids=["answer", "request"])
def test_a_reply_that_lands_late_is_edited_if_the_log_has_changed(discourse, bot, first_text, forgets):
    discourse.add_topic("Help", first_text)
    discourse.fail("/posts.json", Response(504), method="POST")
    bot(settle_seconds=3600)
    discourse.posts[1]["raw"] = WIDGET
    bot(post=False)
    discourse.answer(discourse.writes()[0])
    if forgets:
        paths.database().unlink()
    bot()
    assert said(discourse) == [(1, "widget-broke")]


def test_the_wait_for_a_killed_bots_request_starts_after_the_kill(discourse, bot, monkeypatch):
    discourse.add_topic("Help", GADGET)
    with monkeypatch.context() as killed:
        killed.setattr("jtriage.forums.discourse.Discourse.reply", Mock(side_effect=KeyboardInterrupt))
        with pytest.raises(KeyboardInterrupt):
            bot()
    with writing() as db:
        rows.save(db, drafts.replies()[0]._replace(attempted=rows.timestamp(LONG_AGO)))
    bot(settle_seconds=60)
    assert (states(), discourse.writes()) == (["sending"], [])
    bot()
    assert said(discourse) == ANSWERED


def test_a_held_reply_whose_answer_was_lost_is_not_sent_again(discourse, bot):
    discourse.held = []
    discourse.add_topic("Help", GADGET)
    discourse.fail("/posts.json", Lost(Response(502)), method="POST")
    bot()
    assert (len(discourse.held), states()) == (1, ["held"])


@pytest.mark.parametrize("hidden_last", [False, True])
def test_an_old_forums_empty_pages_hide_nothing(discourse, bot, hidden_last):
    discourse.lists_windows = True
    private = discourse.add_topic("Secret", "Hello.", archetype="private_message")
    for gap in (130, 130 * hidden_last):
        discourse.add_topic("Help", GADGET)
        for _ in range(gap):
            discourse.add_post(private, "Hello.")
    bot()
    assert said(discourse) == ANSWERED * 2


def test_a_copied_marker_is_not_the_reply(discourse, bot):
    topic = discourse.add_topic("Help", GADGET)
    bot(post=False)
    discourse.add_post(topic, f"Hello\n<!-- jtriage {drafts.replies()[0].id} 00000000 -->", "copycat")
    bot()
    assert said(discourse) == ANSWERED


def test_a_new_database_recognises_old_replies(discourse, bot):
    discourse.add_topic("Help", GADGET)
    bot()
    paths.database().unlink()
    bot()
    assert len(discourse.writes()) == 1


def test_an_enqueued_reply_is_never_sent_again(discourse, bot):
    discourse.held = []
    topic = discourse.add_topic("Help", GADGET)
    bot()
    discourse.posts[1]["raw"] = WIDGET
    bot()
    assert (len(discourse.held), states()) == (1, ["held"])
    discourse.add_post(topic, discourse.held[0]["raw"], BOT, reply_to_post_number=1)
    bot()
    assert (len(discourse.held), said(discourse)) == (1, [(1, "widget-broke")])


@pytest.mark.parametrize(
    ("limit", "wait"),
    [(application_limit(7), 8), (application_limit(7, header=False), 8), (ADDRESS_LIMIT, 11)],
)
def test_a_short_limit_is_waited_out(discourse, bot, waits, limit, wait):
    discourse.add_topic("Help", GADGET)
    discourse.fail("/posts.json", limit, method="POST")
    assert bot() == []
    assert (said(discourse), waits) == (ANSWERED, [wait])


@pytest.mark.parametrize(
    "refusal", [Response(422, {"errors": ["Body is too similar"]}), FORBIDDEN, Response(404)]
)
def test_a_refused_reply_blocks_nothing_and_waits_for_a_maintainer(discourse, bot, refusal):
    for _ in range(2):
        discourse.add_topic("Help", GADGET)
    discourse.fail("/posts.json", refusal, method="POST")
    bot()
    bot()
    assert (states(), len(discourse.writes())) == (["refused", "sent"], 2)
    drafts.approve(drafts.waiting()[0].id)
    bot()
    assert states() == ["sent", "sent"]


def test_a_key_that_may_not_post_stops_the_bot_and_loses_nothing(discourse, bot):
    discourse.add_topic("Help", GADGET)
    discourse.fail("/posts.json", FORBIDDEN, method="POST")
    with pytest.raises(DeniedError, match="JTRIAGE_DISCOURSE_API_KEY"):
        bot()
    bot()
    assert said(discourse) == ANSWERED


def test_one_forbidden_topic_does_not_stop_a_working_bot(discourse, bot):
    discourse.account = {"username": BOT}
    discourse.add_topic("Help", GADGET)
    bot()
    discourse.add_topic("Help", GADGET)
    discourse.fail("/posts.json", FORBIDDEN, method="POST")
    bot()
    assert states() == ["sent", "refused"]


def test_an_edit_survives_a_conflict_and_a_lost_answer(discourse, bot):
    discourse.add_topic("Help", GADGET)
    bot()
    discourse.posts[1]["raw"] = WIDGET
    discourse.fail("/posts/2.json", Response(409), Lost(Response(502)), method="PUT")
    bot()
    assert (said(discourse), states(), len(discourse.writes())) == ([(1, "widget-broke")], ["sent"], 3)


def test_a_topic_that_fails_is_not_skipped_and_blocks_nothing(discourse, bot):
    for _ in range(3):
        discourse.add_topic("Help", GADGET)
    discourse.files["/t/1.json"] = Response(500)
    discourse.posts[2]["created_at"] = "yesterday"
    assert "the server failed" in bot()[0]
    assert [post["topic_id"] for post in replies(discourse)] == [3]
    discourse.files.clear()
    bot()
    assert [post["topic_id"] for post in replies(discourse)] == [3, 1]


def test_a_fault_of_ours_blocks_nothing(discourse, bot, monkeypatch):
    read = thread_sync.read
    monkeypatch.setattr(
        thread_sync,
        "read",
        lambda thread, *rest, **named: 1 / (thread.number - 1) and read(thread, *rest, **named),
    )
    for _ in range(2):
        discourse.add_topic("Help", GADGET)
    assert "ZeroDivisionError" in bot()[0]
    assert [post["topic_id"] for post in replies(discourse)] == [2]


def test_a_post_that_appears_late_is_answered(discourse, bot):
    bot(since=None)
    discourse.add_topic("Help", GADGET)
    discourse.posts[1]["hidden"] = True
    chat = discourse.add_topic("Chat", "Hello.")
    for _ in range(60):
        discourse.add_post(chat, "Hello again.")
    bot(since=None)
    discourse.posts[1]["hidden"] = False
    bot(since=None)
    assert said(discourse) == ANSWERED


def test_a_backlog_of_several_pages_is_read_and_a_long_topic_too(discourse, bot):
    bot(since=None)
    topic = discourse.add_topic("Help", GADGET)
    for _ in range(120):
        discourse.add_post(topic, "Hello.")
    discourse.fail("/posts.json", Lost(Response(502)), method="POST")
    bot(since=None)
    assert said(discourse) == ANSWERED


def test_the_start_is_kept_and_can_be_moved_back(discourse, bot):
    now = datetime.now(UTC)
    for days in (1, 30, 3):
        discourse.add_topic("Help", GADGET, at=now - timedelta(days=days))
    for since, answered in [
        (None, []),
        (now - timedelta(days=2), [1]),
        (None, [1]),
        (now - timedelta(days=4), [1, 3]),
    ]:
        bot(since=since)
        assert [post["topic_id"] for post in replies(discourse)] == answered


def test_optional_fields_may_be_missing(discourse, bot):
    def add_bare_topic():
        post = discourse.posts_of(discourse.add_topic("Help", GADGET))[0]
        del post["created_at"], post["user_id"], post["cooked"]

    add_bare_topic()
    bot(since=None)
    add_bare_topic()
    bot(since=None)
    assert [post["topic_id"] for post in replies(discourse)] == [2]


def test_a_webhook_is_enough_when_polling_fails(discourse, bot):
    discourse.add_topic("Help", GADGET)
    discourse.fail("/posts.json", Response(200, "<html>"))
    for event in ("post_edited", "post_created", "post_created"):
        assert inbox.receive(json.dumps({"post": discourse.posts[1]}).encode(), event)
    bot(since=None)
    assert said(discourse) == ANSWERED


def test_a_running_bot_outlives_an_outage_and_spares_quiet_topics(discourse, patience):
    events = iter([lambda: discourse.add_topic("Help", GADGET), lambda: None, discourse.requests.clear])
    discourse.fail("/posts.json", Response(503))
    with open_sites(settings.load(), writing=True, patience=patience._replace(attempts=1)) as sites:
        policy = settings.Policy(post=True)
        with pytest.raises(StopIteration):
            loop.Bot(sites, policy, print, since=LONG_AGO, sleep=lambda _: next(events)()).run_forever()
    assert len(texts(discourse)) == 1
    assert set(discourse.paths()) == {"/posts.json"}
