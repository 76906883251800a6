"""Answers that the real Gitea of tests/gitea cannot be made to give, from a fake."""

import pytest

from jtriage.forums.errors import BadAnswerError
from jtriage.forums.gitea import Gitea, GiteaSettings
from jtriage.forums.uploads import Uploads
from tests.fakes.server import FakeServer, Response

ISSUES = "/git/api/v1/repos/owner/name/issues"
ISSUE = {"id": 1, "number": 1, "user": {"id": 5, "login": "asker"}}


@pytest.fixture
def server():
    with FakeServer() as server:
        server.files[f"{ISSUES}/1"] = Response(200, ISSUE)
        yield server


@pytest.fixture
def settings(server):
    return GiteaSettings(f"{server.url}/git/api/v1", "fake-gitea-token")


@pytest.fixture
def client(settings, patience):
    with Gitea(settings, "owner/name", patience) as client:
        yield client


def test_deleted_migrated_and_workflow_accounts(server, client):
    comments = [
        {"id": 1, "user": {"id": -1, "login": "Ghost"}},
        {"id": 2, "user": {"id": -1, "login": "Ghost"}, "original_author": "elsewhere"},
        {"id": 3, "user": {"id": -2, "login": "gitea-actions"}},
    ]
    server.files[f"{ISSUES}/1/comments"] = Response(200, comments)
    assert [(post.author, post.by_bot) for post in client.thread(client.issue(1)).posts] == [
        ("asker", False),
        ("", False),
        ("elsewhere", False),
        ("gitea-actions", True),
    ]


@pytest.mark.parametrize(
    "written", ["[a]({})", '[a]({} "title")', '<img width="9" src="{}">'], ids=["link", "titled", "picture"]
)
@pytest.mark.parametrize("start", ["", "/", "/owner/name/", "https://public.example/git/"])
def test_a_link_to_an_attachment_leads_to_the_server_in_use(server, settings, client, written, start):
    body, assets = written.format(f"{start}attachments/ab-12"), [{"uuid": "ab-12", "name": "a b.png"}]
    server.files[f"{ISSUES}/1"] = Response(200, ISSUE | {"body": body, "assets": assets})
    address = f"{server.url}/git/attachments/ab-12#a%20b.png"
    assert client.issue(1).opening.posts[0].text == written.format(address)
    uploads = Uploads.of_gitea(settings, "owner/name")
    assert uploads.locate(address)
    assert not uploads.locate(f"{server.url}/git/api/v1/user")


def test_a_server_that_ignores_the_page_ends_the_listing(server, client):
    server.files[ISSUES] = Response(200, [ISSUE], {"x-total-count": "9"})
    with pytest.raises(BadAnswerError, match="circle"):
        list(client.issues())


def test_a_proxys_limit_is_waited_out(server, client, waits):
    server.fail(f"{ISSUES}/1", Response(429), Response(429, "", {"Retry-After": "3"}))
    assert (client.issue(1).listing.number, waits) == (1, [10, 4])
