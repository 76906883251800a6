"""`jtriage rules check` leaves the sites out, so this is where a site that contradicts a rule shows."""

from pathlib import Path

import pytest

from jtriage.authoring.checking import observed_in
from jtriage.catalogue.sites import by_message, locate
from jtriage.paths import bundled
from jtriage.pipeline import Options, diagnose
from jtriage.rules.rule_files import is_herring, read_rule, rule_paths

RULES = [path for path in rule_paths(bundled("rules")) if not is_herring(path)]


@pytest.mark.parametrize("path", RULES, ids=lambda path: path.stem)
def test_no_site_gives_an_example_another_cause(path: Path) -> None:
    contradicted = {}
    for place, example in enumerate(read_rule(path).examples, 1):
        if not (example.fires and example.log):
            continue
        observed = observed_in(example, example.log)
        sightings = [
            sighting.ids
            for run in observed.runs
            for failure in run.failures
            if (sighting := locate(failure, run.environment.jittor) or by_message(failure))
        ]
        if sightings:
            cause = diagnose(observed, Options("en", use_labels=False)).findings[0].cause
            if cause != path.stem:
                contradicted[place] = (cause, sightings)
    assert contradicted == {}
