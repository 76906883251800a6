"""Runs that each start with no database, and so have only the forum to go by."""

from datetime import UTC, datetime, timedelta

import pytest

from jtriage import paths
from jtriage.kb import decisions
from tests.bot.samples import BOT, FRAGMENT, GADGET, GIZMO, WIDGET, replies, said, subject, texts
from tests.fakes.server import Response, iso

REPO = "owner/name"
JOB = ("--once", "--post", "--look-back", "2d")


@pytest.fixture
def job(bot):
    def run(**policy):
        paths.database().unlink(missing_ok=True)
        return bot(look_back=timedelta(days=2), **policy)

    return run


def test_it_answers_within_the_window_and_says_what_it_did(discourse, cli):
    for days in (3, 1):
        discourse.add_topic("Help", GADGET, at=datetime.now(UTC) - timedelta(days=days))
    assert "last 2 days. Topics read: 1. Replies sent or edited: 1. Replies not sent: 0." in cli(*JOB).stderr
    assert [post["topic_id"] for post in replies(discourse)] == [2]


def test_a_first_run_with_no_window_says_that_it_answers_nothing_earlier(discourse, cli):
    discourse.add_topic("Help", GADGET)
    assert ["--look-back" in cli("--once", "--post").stderr for _ in range(2)] == [True, False]


def test_a_topic_that_could_not_be_read_is_status_2(discourse, cli):
    discourse.add_topic("Help", GADGET)
    discourse.files["/t/1.json"] = Response(200, "<html>")
    assert "Topics read: 0." in cli(*JOB, status=2).stderr


def test_a_conversation_goes_as_it_does_with_a_database(discourse, job):
    topic = discourse.add_topic("Help", FRAGMENT)
    for raw, expected in [
        (FRAGMENT, "request"),
        (GADGET, "gadget-broke"),
        ("Gone.", "retraction"),
        (WIDGET, "widget-broke"),
    ]:
        discourse.posts[1]["raw"] = raw
        job()
        job()
        assert said(discourse) == [(1, expected)]
    discourse.add_post(topic, WIDGET, "second")
    third = discourse.add_post(topic, GIZMO, "third")
    job()
    del discourse.posts[third["id"]]
    job()
    job()
    assert (said(discourse), len(discourse.writes())) == ([(1, "widget-broke"), (4, "retraction")], 6)


def test_a_cause_answered_before_the_window_is_not_answered_again(discourse, bot, job):
    then = datetime.now(UTC) - timedelta(days=9)
    topic = discourse.add_topic("Help", GADGET, at=then)
    bot()
    replies(discourse)[0]["created_at"] = iso(then)
    discourse.add_post(topic, GADGET, "second")
    job()
    assert len(discourse.writes()) == 1


def test_a_rule_that_this_run_lacks_takes_no_answer_back(discourse, job):
    topic = discourse.add_topic("Help", GADGET)
    job()
    discourse.add_post(topic, "Thanks!", "asker")
    (paths.user_rules() / "gadget-broke.toml").unlink()
    job()
    assert said(discourse) == [(1, "gadget-broke")]


def test_the_caps_count_what_the_forum_shows(discourse, job):
    early, late = discourse.add_topic("Hello", "A question."), discourse.add_topic("Help", GADGET)
    job()
    discourse.add_post(early, GIZMO)
    discourse.add_post(late, WIDGET)
    assert "Replies not sent: 2." in job(per_hour=1)[-1]
    job(per_topic=1)
    assert (said(discourse, early), said(discourse, late)) == ([(2, "gizmo-broke")], [(1, "gadget-broke")])


@pytest.mark.parametrize("lang", ["Why does it fail?", "请问为什么报错？"], ids=["en", "zh"])
@pytest.mark.parametrize("right", ["widget-broke", None])
def test_a_maintainers_decision_stands(discourse, bot, job, right, lang):
    topic = discourse.add_topic("Help", f"{lang}\n{GADGET}")
    bot()
    if right:
        decisions.correct("forum-1", "gadget-broke", right)
    else:
        decisions.withdraw("forum-1", "gadget-broke")
    bot()
    discourse.add_post(topic, GADGET, "second")
    job()
    assert (said(discourse), len(discourse.writes())) == ([(1, right or "retraction")], 2)


@pytest.mark.parametrize(
    "change",
    [{"hidden": True}, {"raw": "A moderator's words."}, {"deleted_at": "2024-01-01T00:00:00Z"}],
    ids=str,
)
def test_a_reply_that_a_moderator_took_away_stays_away(discourse, job, change):
    discourse.account = {"username": BOT, "staff": True}
    topic = discourse.add_topic("Help", GADGET)
    job()
    replies(discourse)[0].update(change)
    job()
    assert len(discourse.writes()) == 1
    discourse.add_post(topic, WIDGET, "second")
    job()
    assert said(discourse)[1:] == [(3, "widget-broke")]


def test_a_reply_that_awaits_review_is_not_sent_again(discourse, job):
    discourse.held = []
    discourse.add_topic("Help", GADGET)
    job()
    job()
    assert len(discourse.held) == 1


@pytest.mark.parametrize("words", ["/jtriage stop", "Not here, please.\n`/jtriage 停止`"])
def test_it_keeps_out_when_asked_until_it_is_mentioned(discourse, job, words):
    topic = discourse.add_topic("Help", GADGET)
    discourse.add_post(topic, words, "asker")
    job()
    assert not discourse.writes()
    discourse.add_post(topic, f"@{BOT} go on", "asker")
    job()
    discourse.add_post(topic, f"> {texts(discourse)[0].replace(chr(10), ' ')}\n{WIDGET}", "second")
    job()
    assert [cause for _, cause in said(discourse)] == ["gadget-broke", "widget-broke"]


def test_a_cause_can_be_muted_in_the_settings(discourse, job, cli, monkeypatch):
    discourse.add_topic("Help", GADGET)
    discourse.add_topic("Help", WIDGET)
    monkeypatch.setenv("JTRIAGE_BOT_MUTE", "gadget-broke")
    job()
    assert said(discourse) == [(1, "widget-broke")]
    monkeypatch.setenv("JTRIAGE_BOT_MUTE", "gadget-brok")
    assert "did you mean gadget-broke" in cli(*JOB, status=2).output


@pytest.fixture
def issue(github, monkeypatch):
    """The comments of an issue that shows no cause yet."""
    monkeypatch.setenv("JTRIAGE_GITHUB_REPO", REPO)
    return github.comments[REPO, github.add_issue(REPO, "Help", FRAGMENT)]


def test_on_a_tracker_a_post_gets_a_second_reply_but_not_after_both_were_deleted(github, issue, job):
    job()
    github.add_comment(REPO, 1, "I will edit it in.", "asker")
    github.edit_issue(REPO, 1, body=GADGET)
    job()
    assert [subject(one["body"]) for one in issue[::2]] == ["request", "gadget-broke"]
    del issue[::2]
    job()
    assert len(issue) == 1


def test_a_tracker_that_takes_no_reactions_is_answered_all_the_same(github, issue, job):
    github.fail(f"/repos/{REPO}/issues/1/reactions", Response(403), method="POST")
    assert (len(job()), len(issue)) == (1, 1)
