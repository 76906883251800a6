import json

import pytest
from click.testing import CliRunner

from jtriage.cli import main
from tests.fakes.fixtures import discourse, github, patience, waits  # noqa: F401
from tests.kb.samples import add_rule


@pytest.fixture(autouse=True)
def rules(home):
    add_rule("gadget")
    add_rule("widget")


@pytest.fixture
def kb():
    """Runs `jtriage kb`."""

    def run(*arguments, status=0):
        result = CliRunner().invoke(main, ["kb", *map(str, arguments)], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run


@pytest.fixture
def kb_json(kb):
    def run(*arguments, status=0):
        return [
            json.loads(line) for line in kb(*arguments, "--format", "json", status=status).stdout.splitlines()
        ]

    return run
