import time
from datetime import UTC, datetime

import pytest

from jtriage.configuration import SettingsError
from jtriage.forums import errors
from jtriage.forums.github import GitHub, GitHubSettings
from jtriage.forums.http import Patience
from tests.fakes.github import INVALID, SECONDARY_LIMIT, FakeGitHub, primary_limit
from tests.fakes.server import Response

REPO = "owner/project"
ISSUES = f"/repos/{REPO}/issues"


@pytest.fixture
def client(github, patience):
    github.add_issue(REPO, "first", "text")
    with GitHub(GitHubSettings.load(), REPO, patience) as client:
        yield client


def numbers(issues):
    return [issue.listing.number for issue in issues]


def test_follows_links_through_open_and_closed_issues_and_skips_pull_requests(github, client):
    github.page_size = 2
    github.add_issue(REPO, "pull", "text", pull_request={})
    github.add_issue(REPO, "closed", "text", state="closed")
    github.add_issue(REPO, "pull", "text", pull_request={"url": "x"})
    github.add_issue(REPO, "last", "text")
    assert numbers(client.issues()) == [1, 3, 5]


def test_lists_only_what_changed(github, client):
    github.add_issue(REPO, "old", "text", at=datetime(2020, 1, 1, tzinfo=UTC))
    assert numbers(client.issues(since=datetime(2021, 1, 1, tzinfo=UTC))) == [1]


def test_reads_comments_with_null_bodies_and_deleted_users(github, client):
    github.page_size = 2
    number = github.add_issue(REPO, "title", None)
    github.add_comment(REPO, number, "one", user=None)
    github.add_comment(REPO, number, None)
    github.add_comment(REPO, number, "stale", "stale[bot]")
    posts = client.thread(client.issue(number)).posts
    assert [(post.author, post.text, post.by_bot) for post in posts] == [
        ("asker", "", False),
        ("", "one", False),
        ("helper", "", False),
        ("stale[bot]", "stale", True),
    ]


def test_an_issue_without_comments_costs_no_request(github, client):
    assert len(client.thread(next(client.issues())).posts) == 1
    assert github.paths() == [ISSUES]


@pytest.mark.parametrize(
    ("fault", "expected"),
    [
        (Response(403, {}, {"retry-after": "5"}), [6, 6]),
        (Response(429, {}), [60, 120]),
        (SECONDARY_LIMIT, [60, 120]),
        (primary_limit(reset=0), [1, 1]),
        (primary_limit(reset=0, status=429), [1, 1]),
    ],
)
def test_waits_out_a_limit(github, client, waits, fault, expected):
    github.fail(ISSUES, fault, fault)
    assert numbers(client.issues()) == [1]
    assert waits == expected


def test_a_long_wait_is_left_to_the_caller(github, client, waits):
    github.fail(ISSUES, primary_limit(reset=time.time() + 3600))
    with pytest.raises(errors.RateLimitedError) as raised:
        list(client.issues())
    assert raised.value.wait > 900
    assert waits == []


def test_a_403_that_is_no_limit_is_not_repeated(github, client):
    github.fail(ISSUES, Response(403, {"message": "Resource not accessible"}, {"x-ratelimit-remaining": "9"}))
    with pytest.raises(errors.DeniedError, match=r"Resource not accessible.*JTRIAGE_GITHUB_TOKEN"):
        list(client.issues())
    assert len(github.requests) == 1


def test_a_link_to_another_host_is_refused(github, client):
    with FakeGitHub() as other:
        github.fail(ISSUES, Response(200, [], {"link": f'<{other.url}{ISSUES}>; rel="next"'}))
        with pytest.raises(errors.RedirectedError, match="another host"):
            list(client.issues())
        assert other.requests == []


def test_a_renamed_repository_is_read_and_written_at_its_new_address(github, client):
    github.rename(REPO, "other/name")
    comment = client.comment(1, "text")
    client.edit(client.thread(client.issue(1)).posts[1], "new text")
    assert [(one["id"], one["body"]) for one in github.comments["other/name", 1]] == [(comment, "new text")]
    assert (numbers(client.issues()), client.details()["full_name"]) == ([1], "other/name")
    assert sum(path.startswith("/repos/") for path in github.paths()) == 2


@pytest.mark.parametrize("renamed", [False, True])
def test_a_transferred_issue_is_gone_and_gets_no_comment(github, client, renamed):
    name = "new/name" if renamed else REPO
    if renamed:
        github.rename(REPO, name)
    github.transfer(name, 1, "other/name")
    for request in (lambda: client.issue(1), lambda: client.comment(1, "text")):
        with pytest.raises(errors.NotFoundError, match="transferred"):
            request()
    assert github.comments["other/name", 1] == []


@pytest.mark.parametrize("target", ["{other}" + ISSUES, "{own}@{other_host}" + ISSUES, "/login"])
def test_any_other_redirect_is_not_followed(github, client, target):
    with FakeGitHub() as other:
        location = target.format(own=github.url, other=other.url, other_host=other.url.partition("//")[2])
        github.fail(ISSUES, *[Response(301, {}, {"location": location})] * 2)
        with pytest.raises(errors.RedirectedError):
            list(client.issues())
        assert (other.requests, set(github.paths())) == ([], {ISSUES})


def test_redirects_in_a_circle_end(github, client):
    github.fail(ISSUES, *[Response(301, {}, {"location": ISSUES})] * 20)
    with pytest.raises(errors.RedirectedError):
        list(client.issues())


@pytest.mark.parametrize(
    ("listed", "shown"),
    [
        ([{"code": "custom", "message": "Too long."}], "Validation Failed; Too long."),
        ([{"code": "missing_field", "field": "body"}], "Validation Failed; body missing_field"),
        (["Not allowed for fake-github-token."], "Validation Failed; Not allowed for <key>."),
        (None, "Validation Failed"),
    ],
)
def test_a_refusal_gives_its_reason(github, client, listed, shown):
    github.fail(f"{ISSUES}/1/comments", Response(422, INVALID | {"errors": listed}), method="POST")
    with pytest.raises(errors.RejectedError) as raised:
        client.comment(1, "text")
    assert str(raised.value).endswith(shown)


def test_pages_that_lead_in_a_circle_end(github, client):
    github.fail(ISSUES, *[Response(200, [], {"link": f'<{github.url}{ISSUES}>; rel="next"'})] * 3)
    with pytest.raises(errors.BadAnswerError):
        list(client.issues())


@pytest.mark.parametrize("name", ["project", "owner/..", "../name", "a/b/c", "a/b?c"])
def test_refuses_what_is_no_repository_name(github, name):
    with pytest.raises(SettingsError):
        GitHub(GitHubSettings.load(), name, Patience())
