import time

import pytest

from jtriage.bot import drafts
from tests.bot.samples import BOT, FRAGMENT, GADGET, WIDGET, subject
from tests.fakes.github import SECONDARY_LIMIT, primary_limit
from tests.fakes.server import Lost, Response

REPO = "owner/name"
COMMENTS = f"/repos/{REPO}/issues/1/comments"


@pytest.fixture(autouse=True)
def repository(github, monkeypatch):
    github.issues[REPO] = {}
    monkeypatch.setenv("JTRIAGE_GITHUB_REPO", REPO)


def said(github, number=1):
    return [
        subject(one["body"]) for one in github.comments[REPO, number] if one["user"]["login"] == github.login
    ]


@pytest.mark.parametrize("login", [BOT, "some-app[bot]"])
def test_a_conversation(github, bot, login):
    github.login = login
    github.add_issue(REPO, "Help", FRAGMENT)
    github.fail(COMMENTS, Lost(Response(502)), method="POST")
    bot()
    log = github.add_comment(REPO, 1, GADGET.replace("\n", "\r\n"), "asker")
    github.add_comment(REPO, 1, WIDGET, "ci[bot]")
    bot()
    assert said(github) == ["request", "gadget-broke"]
    log["body"] = WIDGET
    bot()
    bot()
    assert said(github) == ["request", "widget-broke"]
    assert len(github.writes()) == 3


def test_closed_issues_pull_requests_and_empty_bodies_get_nothing(github, bot):
    github.add_issue(REPO, "Help", GADGET, state="closed")
    github.add_issue(REPO, "Help", GADGET, locked=True)
    github.add_issue(REPO, "A fix", GADGET, pull_request={})
    github.add_issue(REPO, "Help", None)
    assert bot() == []
    assert not github.writes()


def test_a_minimized_comment_gets_nothing(github, bot):
    github.add_issue(REPO, "A question", "Is there a roadmap?")
    github.add_comment(REPO, 1, GADGET, "first", minimized={"reason": "off-topic"})
    github.add_comment(REPO, 1, WIDGET, "second", minimized=None)
    bot()
    assert said(github) == ["widget-broke"]


def test_a_rename_does_not_end_it(github, bot):
    github.add_issue(REPO, "Help", GADGET)
    bot()
    github.rename(REPO, "other/name")
    github.add_comment("other/name", 1, WIDGET)
    assert bot() == []
    github.rename("other/name", REPO)
    assert said(github) == ["gadget-broke", "widget-broke"]


def test_the_draft_for_a_transferred_issue_is_dropped(github, bot):
    github.add_issue(REPO, "Help", GADGET)
    bot(post=False)
    github.transfer(REPO, 1, "other/name")
    assert bot() == []
    assert ([reply.state for reply in drafts.replies()], github.writes()) == (["dropped"], [])


def test_by_default_it_starts_now(github, bot):
    github.add_issue(REPO, "Help", GADGET)
    bot(since=None)
    github.add_comment(REPO, 1, "Any news?", "asker")
    github.add_issue(REPO, "Help", GADGET)
    bot(since=None)
    assert (said(github, 1), said(github, 2)) == ([], ["gadget-broke"])
    github.add_comment(REPO, 1, f"@{BOT} please", "asker")
    bot(since=None)
    assert said(github, 1) == ["gadget-broke"]


def test_a_403_that_is_a_limit_is_not_a_bad_token(github, bot, waits):
    github.add_issue(REPO, "Help", GADGET)
    github.fail(COMMENTS, SECONDARY_LIMIT, method="POST")
    assert bot() == []
    assert (said(github), waits) == (["gadget-broke"], [60])
    github.add_comment(REPO, 1, WIDGET, "second")
    github.fail(COMMENTS, primary_limit(time.time() + 3000), method="POST")
    assert "rate limit" in bot()[0]
    assert [reply.state for reply in drafts.replies()] == ["sent", "draft"]


def test_a_bad_token_stops_it(github, cli, monkeypatch):
    monkeypatch.setenv("JTRIAGE_GITHUB_TOKEN", "wrong-token")
    for flag in ("--check", "--post"):
        output = cli(flag, "--since", "2020-01-01", status=2).output
        assert "JTRIAGE_GITHUB_TOKEN" in output
        assert "wrong-token" not in output


def test_an_attachment_is_fetched_without_the_token(github, bot):
    path = "/user-attachments/files/1/run.log"
    github.files[path] = Response(200, GADGET)
    github.add_issue(REPO, "Help", f"[run.log]({github.url}{path})")
    bot()
    assert said(github) == ["gadget-broke"]
    assert not any("Authorization" in request.headers for request in github.requests if request.path == path)
