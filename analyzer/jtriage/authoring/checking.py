"""Validates rule files, runs their examples and finds rules that collide."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from jtriage import paths
from jtriage.model.errors import RuleError
from jtriage.model.language import verbatim
from jtriage.model.observed import Measurement, Observed
from jtriage.model.report import Report
from jtriage.pipeline import Options, diagnose, observe
from jtriage.rules import Rulebook, load_rulebook
from jtriage.rules.records import Bundle, Example, Herring, Rule
from jtriage.rules.rule_files import add_rule, errors_at, is_herring, parse_rule, read_rule, rule_paths


class Checked(NamedTuple):
    files: int
    examples: int
    problems: list[str]


class Trial(NamedTuple):
    report: Report  # on the log, with the rule in force
    problems: list[str]  # that `jtriage rules check` would report


def rule_files() -> list[Path]:
    """The files in force: a bundled one that the user has replaced is left out."""
    folders = paths.bundled("rules"), paths.user_rules()
    return list(
        {(is_herring(path), path.stem): path for folder in folders for path in rule_paths(folder)}.values()
    )


def rule_source(cause: str) -> str:
    return next(path for path in rule_files() if path.stem == cause and not is_herring(path)).read_text(
        "utf-8-sig"
    )


def check_rules(only: Collection[str] = ()) -> Checked:
    """Checks the rules with the ids in `only`, or all."""
    rulebook = load_rulebook()
    files = [path for path in rule_files() if not only or path.stem in only]
    problems = [f"{name}: no such rule" for name in only if name not in {path.stem for path in files}]
    problems += [] if only else [problem.en for problem in rulebook.problems]
    examples = 0
    for path in files:
        try:
            rule = read_rule(path)
        except RuleError as error:
            problems.append(str(error))
        else:
            examples += len(rule.examples)
            found = _problems(rule, rulebook)
            problems += (f"{path}: {problem}" for problem in found)
    return Checked(len(files), examples, list(dict.fromkeys(problems)))


def try_rule(cause: str, source: str, log: str, *, lang: str | None = None) -> Trial:
    """Tries the text of a rule on a log, without saving it. Raises RuleError if the rule is not valid."""
    with errors_at(cause):
        rule = parse_rule(cause, source)
    rulebook = load_rulebook().extended(add_rule(Bundle(), rule))
    report = diagnose(observe(log), Options(lang, use_labels=False, rulebook=rulebook))
    return Trial(report, list(_problems(rule, rulebook)))


def _problems(rule: Rule | Herring, rulebook: Rulebook) -> Iterator[str]:
    """`rulebook` holds the rule."""
    yield from _dangling_names(rule, rulebook)
    if {example.fires for example in rule.examples} != {True, False}:
        yield "needs an example that fires and a near miss (fires = false)"
    for place, example in enumerate(rule.examples, 1):
        report = diagnose(_observed(example), Options("en", use_labels=False, rulebook=rulebook))
        problem = (_rule_problem if isinstance(rule, Rule) else _herring_problem)(rule.id, example, report)
        overran = (notice.text for notice in report.notices if notice.id == "rule-timed-out")
        yield from (f"example #{place}: {each}" for each in (problem, *overran) if each)


def _dangling_names(rule: Rule | Herring, rulebook: Rulebook) -> Iterator[str]:
    for key in ("overrides", "only_for", "except_for"):
        yield from (
            f"{key}: no rule {name!r}" for name in getattr(rule, key, ()) if name not in rulebook.rules
        )
    for match in rule.matches if isinstance(rule, Rule) else ():
        if match.ask and match.ask not in rulebook.questions:
            yield f"ask: no question {match.ask!r} in asks.toml"


def _observed(example: Example) -> Observed:
    facts = dict(example.facts)
    if "arch" in facts:
        facts["arch"] = tuple(map(int, facts["arch"] if isinstance(facts["arch"], list) else [facts["arch"]]))
    if example.log is None:
        return Observed(measurements=(Measurement(verbatim(""), verbatim(""), facts),))
    runs = observe(example.log).runs
    return Observed(runs=tuple(replace(run, environment=run.environment.with_facts(facts)) for run in runs))


def _rule_problem(name: str, example: Example, report: Report) -> str | None:
    own = next((each for each in report.findings if each.cause == name and each.basis == "rule"), None)
    by_rule = [each for each in report.findings if each.basis == "rule"]
    if not example.fires:
        return f"the near miss fires, as {own.confidence}" if own else None
    if own is None:
        return f"collides with {by_rule[0].cause}, or does not fire" if by_rule else "does not fire"
    if by_rule[0] is not own:
        return f"collides with {by_rule[0].cause}, which comes first"
    for other in by_rule[1:]:
        if own.confident and other.confident and set(own.fingerprints) & set(other.fingerprints):
            return f"collides with {other.cause}: both claim the same failure; let one override the other"
    if example.confidence not in (None, own.confidence):
        return f"is {own.confidence}, not {example.confidence}"
    return None


def _herring_problem(name: str, example: Example, report: Report) -> str | None:
    fired = any(ignore.id == name for ignore in report.ignore)
    if fired == example.fires:
        return None
    return "the near miss fires" if fired else "does not fire"
