"""What holds of every real log."""

import pytest

from jtriage.intake import read
from jtriage.model.versions import satisfies
from jtriage.parsing import parse
from jtriage.parsing.environment.dating import release_range


@pytest.fixture(scope="module")
def runs(real_logs):
    return [(name, run) for name, log in real_logs.items() for run in parse(read(log))]


def test_healthy_runs_show_work_and_no_failure(runs):
    healthy = [run for name, run in runs if name.startswith("healthy-")]
    assert [(run.is_log, run.cut, run.failures) for run in healthy] == [(True, False, ())] * 7


@pytest.mark.parametrize("failure_only", [False, True], ids=["whole log", "failure only"])
def test_no_dated_range_misses_the_printed_version(runs, failure_only):
    """Prints its coverage under `pytest -s`."""
    dated = []
    for name, run in runs:
        events = (
            [event for failure in run.failures for event in failure.events] if failure_only else run.events
        )
        if run.environment.jittor and "jittor" not in run.environment.inferred and events:
            dated.append((name, run.environment.jittor, release_range(events, None)))
    ranges = [entry for entry in dated if entry[2]]
    print(f"dated {len(ranges)} of {len(dated)}")
    assert [entry for entry in ranges if not satisfies(entry[1], entry[2])] == []
    assert len(ranges) > len(dated) / 2
