"""How the bot knows its own replies."""

from jtriage.bot import markers
from jtriage.forums.threads import Post, Thread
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
