"""The fakes as fixtures, with the environment pointing at them and at nothing else."""

import pytest

from jtriage.forums.http import Patience
from tests.fakes.discourse import FakeDiscourse
from tests.fakes.github import FakeGitHub


@pytest.fixture
def discourse(monkeypatch):
    with FakeDiscourse() as fake:
        monkeypatch.setenv("JTRIAGE_DISCOURSE_URL", fake.url)
        monkeypatch.setenv("JTRIAGE_DISCOURSE_API_KEY", fake.api_key)
        monkeypatch.setenv("JTRIAGE_DISCOURSE_USER", "triage-bot")
        yield fake


@pytest.fixture
def github(monkeypatch):
    with FakeGitHub() as fake:
        monkeypatch.setenv("JTRIAGE_GITHUB_URL", fake.url)
        monkeypatch.setenv("JTRIAGE_GITHUB_TOKEN", fake.token)
        yield fake


@pytest.fixture
def waits():
    """The seconds that a client with `patience` would have slept."""
    return []


@pytest.fixture
def patience(waits):
    return Patience(sleep=waits.append)
