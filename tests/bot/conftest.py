import os

import pytest
from click.testing import CliRunner

from jtriage.bot import reading, settings
from jtriage.bot.loop import Bot
from jtriage.bot.sites import open_sites
from jtriage.cli import main
from tests.bot.samples import LONG_AGO
from tests.fakes.fixtures import discourse, github, patience, waits  # noqa: F401
from tests.kb.samples import add_rule


@pytest.fixture(autouse=True)
def isolated(home, monkeypatch):
    """No forum but a fake is configured, and there are rules for the made-up failures."""
    prefixes = tuple(f"JTRIAGE_{section.upper()}" for section in settings.NAMES)
    for name in [name for name in os.environ if name.startswith(prefixes)]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("JTRIAGE_BOT_SETTLE_SECONDS", "0")
    monkeypatch.setenv("JTRIAGE_DISCOURSE_REQUESTS_PER_MINUTE", "100000")
    reading._text_of.cache_clear()
    for word in ("gadget", "widget", "gizmo"):
        add_rule(word)


@pytest.fixture
def bot(patience):  # noqa: F811
    """Makes one pass that never sleeps, and returns the problems that it told of."""

    def run(*, post=True, since=LONG_AGO, look_back=None, require_approval=False, **policy):
        chosen, entries = settings.load(), []
        policy = settings.Policy.load(chosen, post=post, require_approval=require_approval)._replace(**policy)
        with open_sites(chosen, writing=post, patience=patience._replace(attempts=2)) as sites:
            Bot(
                sites, policy, entries.append, since=since, look_back=look_back, sleep=patience.sleep
            ).run_once()
        return [entry.en for entry in entries if hasattr(entry, "en")]

    return run


@pytest.fixture
def cli():
    def run(*arguments, status=0):
        result = CliRunner().invoke(main, ["bot", *map(str, arguments)], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run
