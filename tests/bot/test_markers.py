"""How the bot knows its own replies."""

import pytest

from jtriage.bot import drafts, markers
from jtriage.forums.threads import Post, Thread
from jtriage.kb.ids import digest
from tests.bot.samples import BOT, GADGET, WIDGET, subject

REPO = "owner/name"


def test_ids_are_those_of_the_first_release():
    issue, comment = (Post(id, 7, number, "asker", "", "", None) for id, number in [(5, 1), (6, 7)])
    thread = Thread("github", 7, "", "", "open", (issue, comment))
    ids = [markers.reply_id("https://site.example", thread, post, "answer") for post in thread.posts]
    assert ids == ["b8626e448dae", "b64610e0f968"]


def test_an_issue_and_a_comment_with_one_id_get_a_reply_each(github, bot, monkeypatch):
    monkeypatch.setenv("JTRIAGE_GITHUB_REPO", REPO)
    github.add_issue(REPO, "Help", GADGET)
    github.add_comment(REPO, 1, WIDGET, "second", id=github.issues[REPO][1]["id"])
    bot()
    bot()
    ours = [one["body"] for one in github.comments[REPO, 1] if one["user"]["login"] == BOT]
    assert list(map(subject, ours)) == ["gadget-broke", "widget-broke"]


def test_a_persons_copy_of_a_reply_is_not_edited_by_a_bot_that_does_not_know_its_name(
    github, bot, monkeypatch
):
    monkeypatch.setenv("JTRIAGE_GITHUB_REPO", REPO)
    github.login = "some-app[bot]"
    github.add_issue(REPO, "Help", GADGET)
    bot()
    github.add_comment(REPO, github.add_issue(REPO, "Hello", "Hello."), github.comments[REPO, 1][0]["body"])
    bot()
    assert len(github.writes()) == 1


@pytest.mark.parametrize(
    ("text", "kinds"),
    [
        ("**It broke**.\n\n<small>Written automatically by jtriage from the log, and may be wrong (`gadget-broke`).</small>", ["answer"]),
        ("维护者更正了自动给出的判断。\n\n<small>本条由 jtriage 根据日志自动生成，可能有误（`widget-broke`）。</small>", []),
        ("A maintainer corrected the diagnosis.\n\n<small>Written automatically by jtriage (`widget-broke`).</small>", []),
        ("A maintainer withdrew this reply, because its diagnosis was wrong. Please disregard it.", []),
        ("这条回复的判断有误，维护者已经撤回，请忽略。", []),
    ],
)  # fmt: skip
def test_a_reply_of_the_first_release_is_recognised_and_left_as_it_is(discourse, bot, text, kinds):
    topic = discourse.add_topic("Help", GADGET)
    name, checksum = digest(discourse.url, topic, 1, "answer")[:12], digest("".join(text.split()))[:8]
    discourse.add_post(topic, f"{text}\n\n<!-- jtriage {name} {checksum} -->", BOT)
    bot()
    assert ([reply.kind for reply in drafts.replies()], discourse.writes()) == (kinds, [])


@pytest.mark.parametrize("log", [GADGET, f"{GADGET}\n{WIDGET}"], ids=["one cause", "two causes"])
def test_under_a_new_name_a_reply_stays_with_its_post_though_another_shows_the_cause(
    github, bot, monkeypatch, log
):
    monkeypatch.setenv("JTRIAGE_GITHUB_REPO", REPO)
    github.add_issue(REPO, "Help", log)
    github.add_comment(REPO, 1, f"Same here.\n{GADGET}", "second")
    bot()
    github.rename(REPO, "owner/new")
    monkeypatch.setenv("JTRIAGE_GITHUB_REPO", "owner/new")
    bot()
    assert ([reply.post for reply in drafts.replies()], len(github.writes())) == ([1, 1], 1)
