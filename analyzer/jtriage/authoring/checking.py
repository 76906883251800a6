"""Validates rule files, runs their examples and finds rules that collide."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from jtriage import paths
from jtriage.model.errors import RuleError
from jtriage.model.language import verbatim
from jtriage.model.observed import Measurement, Observed
from jtriage.model.report import Report
from jtriage.pipeline import Options, diagnose, observe
from jtriage.rules import Rulebook, load_rulebook
from jtriage.rules.rule_files import is_herring, read_rule, rule_paths


class Checked(NamedTuple):
    files: int
    examples: int
    problems: list[str]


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
    problems += [] if only else rulebook.problems
    examples = 0
    for path in files:
        try:
            data = read_rule(path)
        except RuleError as error:
            problems.append(str(error))
        else:
            examples += len(data.get("example", ()))
            found = check_rule(path.stem, data, rulebook, herring=is_herring(path))
            problems += (f"{path}: {problem}" for problem in found)
    return Checked(len(files), examples, list(dict.fromkeys(problems)))


def check_rule(
    name: str, data: dict[str, Any], rulebook: Rulebook, *, herring: bool = False
) -> Iterator[str]:
    """The problems of one validated rule, which `rulebook` holds."""
    yield from _dangling_names(data, rulebook)
    examples = data.get("example", [])
    if {example.get("fires", True) for example in examples} != {True, False}:
        yield "needs an example that fires and a near miss (fires = false)"
    for place, example in enumerate(examples, 1):
        report = diagnose(_observed(example), Options("en", use_labels=False, rulebook=rulebook))
        problem = (_herring_problem if herring else _rule_problem)(name, example, report)
        overran = (notice.text for notice in report.notices if notice.id == "rule-timed-out")
        yield from (f"example #{place}: {each}" for each in (problem, *overran) if each)


def _dangling_names(data: dict[str, Any], rulebook: Rulebook) -> Iterator[str]:
    for key in ("overrides", "only_for", "except_for"):
        yield from (f"{key}: no rule {cause!r}" for cause in data.get(key, ()) if cause not in rulebook.rules)
    for match in data["match"]:
        if "ask" in match and match["ask"] not in rulebook.questions:
            yield f"ask: no question {match['ask']!r} in asks.toml"


def _observed(example: dict[str, Any]) -> Observed:
    facts = dict(example.get("facts", {}))
    if "arch" in facts:
        facts["arch"] = tuple(map(int, facts["arch"] if isinstance(facts["arch"], list) else [facts["arch"]]))
    if "log" not in example:
        return Observed(measurements=(Measurement(verbatim(""), verbatim(""), facts),))
    runs = observe(example["log"]).runs
    return Observed(runs=tuple(replace(run, environment=run.environment.with_facts(facts)) for run in runs))


def _rule_problem(name: str, example: dict[str, Any], report: Report) -> str | None:
    own = next((each for each in report.findings if each.cause == name and each.basis == "rule"), None)
    by_rule = [each for each in report.findings if each.basis == "rule"]
    if not example.get("fires", True):
        return f"the near miss fires, as {own.confidence}" if own else None
    if own is None:
        return f"collides with {by_rule[0].cause}, or does not fire" if by_rule else "does not fire"
    if by_rule[0] is not own:
        return f"collides with {by_rule[0].cause}, which comes first"
    for other in by_rule[1:]:
        if own.confident and other.confident and set(own.fingerprints) & set(other.fingerprints):
            return f"collides with {other.cause}: both claim the same failure; let one override the other"
    if example.get("confidence", own.confidence) != own.confidence:
        return f"is {own.confidence}, not {example['confidence']}"
    return None


def _herring_problem(name: str, example: dict[str, Any], report: Report) -> str | None:
    fired = any(ignore.id == name for ignore in report.ignore)
    if fired == example.get("fires", True):
        return None
    return "the near miss fires" if fired else "does not fire"
