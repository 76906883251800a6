import os

import pytest

from jtriage.configuration import SettingsError
from jtriage.forums import http
from jtriage.forums.errors import UnavailableError
from jtriage.forums.github import GitHub, GitHubSettings
from jtriage.forums.uploads import Uploads
from tests.fakes.server import Response
from tests.fakes.socks import FakeSocks

REPO = "owner/project"
FILE = "/user-attachments/files/1/run.log"


@pytest.fixture
def proxy(github, monkeypatch):
    """The fake GitHub counts as a remote host, which is reached through the proxy."""
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setattr(http, "_LOOPBACK", ())
    github.add_issue(REPO, "title", "text")
    github.files[FILE] = Response(200, "a log")
    with FakeSocks(github.url) as proxy:
        monkeypatch.setenv("ALL_PROXY", f"socks5://{proxy.address}")
        yield proxy


@pytest.fixture
def requests(github, patience):
    def title():
        with GitHub(GitHubSettings.load(), REPO, patience) as client:
            return client.issue(1).opening.title

    uploads = Uploads.of_github(GitHubSettings.load(), REPO)
    return title, lambda: uploads.fetch(uploads.locate(FILE))


@pytest.mark.parametrize("scheme", ["socks5", "socks5h"])
def test_requests_and_downloads_go_through_a_socks_proxy(proxy, requests, monkeypatch, scheme):
    monkeypatch.setenv("ALL_PROXY", f"{scheme}://{proxy.address}")
    assert [request() for request in requests] == ["title", b"a log"]
    assert proxy.asked_for == [proxy.target] * 2


def test_a_proxy_that_speaks_something_else_is_a_failed_request(proxy, requests):
    proxy.greeting = b"HTTP/1.1 400 Bad Request\r\n\r\n"
    for request in requests:
        with pytest.raises(UnavailableError):
            request()


@pytest.mark.parametrize("address", ["socks://me:hunter2@{}", "socks4://me:hunter2@{}", "http://{}:hunter2"])
def test_an_unusable_proxy_is_named_but_not_quoted(github, proxy, requests, monkeypatch, address):
    monkeypatch.setenv("ALL_PROXY", address.format(proxy.address))
    with pytest.raises(SettingsError, match=r"ALL_PROXY.*socks5://") as raised:
        requests[0]()
    assert ("hunter2" in str(raised.value), github.requests) == (False, [])
