"""A moderator merges one topic into another."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from jtriage import paths
from jtriage.bot import inbox
from tests.bot.samples import FRAGMENT, GADGET, LONG_AGO, WIDGET, replies, subject, texts


def subjects(discourse, topic=None):
    return list(map(subject, texts(discourse, topic)))


@pytest.mark.parametrize("forgets", [False, True])
@pytest.mark.parametrize(
    ("raw", "reply"), [(GADGET, "gadget-broke"), (FRAGMENT, "request")], ids=["log", "part"]
)
def test_a_moved_reply_is_not_repeated_and_follows_its_post(discourse, bot, raw, reply, forgets):
    target, source = (
        discourse.add_topic("All errors", "Post them here.", "host"),
        discourse.add_topic("Help", raw),
    )
    discourse.add_post(source, "I would like to know too.", "bystander")
    bot()
    discourse.merge(source, target)
    for _ in range(2):
        if forgets:
            paths.database().unlink()
        bot()
    assert (subjects(discourse, target), len(discourse.writes())) == ([reply], 1)
    discourse.posts_of(target)[1]["raw"] = WIDGET
    bot()
    bot()
    assert (subjects(discourse), len(discourse.writes())) == (["widget-broke"], 2)


def test_someone_who_asked_twice_keeps_both_answers(discourse, bot):
    target, source = discourse.add_topic("Help", GADGET), discourse.add_topic("Help again", GADGET)
    bot()
    discourse.merge(source, target)
    bot()
    assert (subjects(discourse, target), len(discourse.writes())) == (["gadget-broke"] * 2, 2)


def test_a_topic_that_stays_open_does_not_get_its_moved_reply_again(discourse, bot):
    target, source = (
        discourse.add_topic("All errors", "Post them here.", "host"),
        discourse.add_topic("Help", GADGET),
    )
    bot()
    discourse.merge(source, target)
    discourse.topics[source]["closed"] = False
    bot()
    discourse.add_post(source, "Where did it go?", "asker")
    bot()
    assert len(discourse.writes()) == 1


@pytest.mark.parametrize("since", [None, LONG_AGO], ids=["before the start", "after it"])
def test_old_posts_do_not_wake(discourse, bot, since):
    then = datetime.now(UTC) - timedelta(days=200)
    old = discourse.add_topic("Help", GADGET, at=then, closed=True)
    discourse.add_post(old, WIDGET, "second", at=then)
    bot(since=since)
    target = discourse.add_topic("All errors", "Post them here.", "host")
    bot(since=since)
    discourse.merge(old, target)
    inbox.receive(json.dumps({"post": discourse.posts_of(target)[1]}).encode(), "post_created")
    bot(since=since)
    assert not replies(discourse)
    new = discourse.add_post(target, GADGET, "third")
    bot(since=since)
    assert [post["reply_to_post_number"] for post in replies(discourse)] == [new["post_number"]]
