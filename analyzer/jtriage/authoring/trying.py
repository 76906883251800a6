"""Tries the text of a rule on a log, without saving it."""

import tomllib
from typing import NamedTuple

from jtriage.authoring.checking import check_rule
from jtriage.model.errors import RuleError
from jtriage.model.report import Report
from jtriage.pipeline import Options, diagnose, observe
from jtriage.rules import load_rulebook
from jtriage.rules.rule_files import add_rule, empty_bundle
from jtriage.rules.schema import CAUSE_ID, validate_rule


class Trial(NamedTuple):
    report: Report  # on the log, with the rule in force
    problems: list[str]  # that `jtriage rules check` would report


def try_rule(cause: str, source: str, log: str, *, lang: str | None = None) -> Trial:
    """Raises RuleError if the rule is not valid."""
    if not CAUSE_ID.fullmatch(cause):
        raise RuleError(f"{cause!r} cannot be a cause id: use a-z, 0-9 and single hyphens")
    try:
        data = tomllib.loads(source)
        validate_rule(data)
    except (ValueError, RecursionError) as error:
        raise RuleError(f"{cause}: {error}") from None
    layer = empty_bundle()
    add_rule(layer, "rules", cause, data | {"area": "yours"})
    rulebook = load_rulebook().extended(layer)
    report = diagnose(observe(log), Options(lang, use_labels=False, rulebook=rulebook))
    return Trial(report, list(check_rule(cause, data, rulebook)))
