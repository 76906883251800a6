"""The real `jtriage`, as a process, against the real Gitea that .ci/gitea starts."""

import os

import pytest

from tests.gitea.project import Community, Project
from tests.gitea.relay import Relay


@pytest.fixture(scope="session")
def provided():
    """The value of a variable that .ci/gitea sets."""

    def value(name):
        if name not in os.environ:
            (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(
                f"{name} is not set: run the tests through .ci/gitea"
            )
        return os.environ[name]

    return value


@pytest.fixture(scope="session")
def community(provided):
    url = provided("GITEA_TEST_URL")
    assert url.startswith("http://127.0.0.1:"), "these tests create accounts, so only on loopback"
    community = Community(url)
    yield community
    community.api.close()


@pytest.fixture
def project(community, request):
    return Project(community, **getattr(request, "param", {}))


@pytest.fixture
def relay(community, project, monkeypatch):
    for name in [name for name in os.environ if name.startswith("JTRIAGE_") and name != "JTRIAGE_HOME"]:
        monkeypatch.delenv(name)
    with Relay(community.url) as relay:
        monkeypatch.setenv("JTRIAGE_GITEA_URL", relay.url)
        monkeypatch.setenv("JTRIAGE_GITEA_TOKEN", community.token)
        monkeypatch.setenv("JTRIAGE_GITEA_REPO", project.name)
        monkeypatch.setenv("JTRIAGE_BOT_PER_HOUR", "10000")
        # The relay has passed a request on before the next process starts, so there is nothing to wait for.
        monkeypatch.setenv("JTRIAGE_BOT_SETTLE_SECONDS", "0")
        yield relay


@pytest.fixture
def bot(relay):
    return lambda **options: relay.run("bot", "--once", "--post", "--since", "2020-01-01", **options)


@pytest.fixture
def importer(relay, project):
    """It keeps the name that the repository had at first."""
    return lambda name=project.name, **options: relay.run("kb", "import", f"gitea:{name}", **options)
