"""Validates rule files, runs their examples and finds rules that collide."""

from collections.abc import Collection, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from jtriage import paths
from jtriage.authoring.drafting import PLACEHOLDER_LOG, PLACEHOLDERS
from jtriage.conclusion.weighing import select
from jtriage.intake import limits
from jtriage.kb import rule_folder
from jtriage.model.errors import RuleError
from jtriage.model.language import Lang, Text, labelled, language_of, verbatim
from jtriage.model.observed import Measurement, Observed
from jtriage.model.report import Report
from jtriage.pipeline import Options, diagnose, observe
from jtriage.rules import Diagnosis, Rulebook, load_rulebook, match_rules
from jtriage.rules.records import Bundle, Example, Herring, Rule
from jtriage.rules.rule_files import add_rule, errors_at, is_herring, parse_rule, read_rule, rule_paths
from jtriage.rules.rulebook import bundled_rulebook

_NO_RULE = Text(
    "`{place}` names `{name}`, but no rule has that id.", "`{place}` 里写了 `{name}`，但是没有这条规则。"
)
_NO_SUCH_RULE = Text("No rule has the id `{name}`.", "没有标识为 `{name}` 的规则。")
_NO_QUESTION = Text(
    "`ask` names `{name}`, but `asks.toml` has no such question.",
    "`ask` 里写了 `{name}`，但是 `asks.toml` 里没有这个问题。",
)
_PLACEHOLDER = Text(
    "Replace the draft's placeholder `{words}` with your own text.",
    "请把草稿里的占位文字 `{words}` 换成你自己的内容。",
)
_NO_EXAMPLES = Text(
    "The rule needs an example that it fires on, and a near miss with `fires = false`.",
    "规则需要一个能命中的例子，还需要一个相似但不该命中的例子（写上 `fires = false`）。",
)
_UNEXAMPLED = Text(
    "Match {place} (`{test}`) holds in no example that should fire. Add such an example.",
    "第 {place} 个匹配条件（`{test}`）在所有应该命中的例子里都不成立，请补一个例子。",
)
_EXAMPLE = Text("In example {place}, {problem}", "在第 {place} 个例子里，{problem}")
_SILENT = Text("the rule does not fire.", "规则没有命中。")
_NEAR_MISS_FIRES = Text("the rule fires, although this is a near miss.", "规则不该命中，却命中了。")
_DISPLACED = Text(
    "the rule does not fire, or it collides with `{cause}`.", "规则没有命中，或者与 `{cause}` 冲突。"
)
_SECOND = Text(
    "the rule collides with `{cause}`, which comes first.", "规则与 `{cause}` 冲突，而且后者排在前面。"
)
_BOTH_CLAIM = Text(
    "the rule collides with `{cause}`, because both explain the same failure. "
    "Use `overrides` to let one of them win.",
    "规则与 `{cause}` 冲突，因为两者解释的是同一个报错。请用 `overrides` 让其中一个优先。",
)
_OTHER_CONFIDENCE = Text(
    "the confidence is `{found}`, not `{stated}`.", "结论的把握程度是 `{found}`，而不是 `{stated}`。"
)
_LOST = Text(
    "the rule does not fire in the middle of a large log. "
    "A pattern needs a plain phrase of the deciding line.",
    "如果报错出现在很大的日志中间，规则就不会命中。正则表达式里要有关键那一行的一段原文。",
)


class Checked(NamedTuple):
    files: int
    examples: int
    problems: list[str]


class Trial(NamedTuple):
    report: Report  # on the log, with the rule in force
    problems: list[str]  # that `jtriage rules check` would report


class OwnRule(NamedTuple):
    cause: str
    problem: Text | None  # that keeps the file out of force
    replaces_bundled: bool
    is_unfinished: bool


def own_rules() -> list[OwnRule]:
    """Each file of the user's, valid or not."""
    found = []
    for cause, path in sorted(rule_folder.files().items()):
        try:
            problem, is_unfinished = None, bool(_placeholders(read_rule(path)))
        except RuleError as error:
            problem, is_unfinished = error.text, False
        found.append(OwnRule(cause, problem, cause in bundled_rulebook().rules, is_unfinished))
    return found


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


def check_rules(only: Collection[str] = (), lang: Lang = "en") -> Checked:
    """Checks the rules with the ids in `only`, or all."""
    rulebook = load_rulebook()
    files = [path for path in rule_files() if not only or path.stem in only]
    known = {path.stem for path in files}
    problems = [_NO_SUCH_RULE.say(lang, name=name) for name in only if name not in known]
    problems += [] if only else [problem.say(lang) for problem in rulebook.problems]
    examples = 0
    for path in files:
        try:
            rule = read_rule(path)
        except RuleError as error:
            problems.append(error.text.say(lang))
        else:
            examples += len(rule.examples)
            found = (*_problems(rule, rulebook, lang), *_lost_examples(rule, rulebook))
            problems += (labelled(str(path), problem.say(lang), lang) for problem in found)
    return Checked(len(files), examples, list(dict.fromkeys(problems)))


def try_rule(cause: str, source: str, log: str, *, lang: str | None = None) -> Trial:
    """Tries the text of a rule on a log, without saving it. Raises RuleError if the rule is not valid.

    Its examples are not tried in a large log, since the sieve knows the phrases of saved rules only.
    """
    with errors_at(cause):
        rule = parse_rule(cause, source)
    rulebook, language = load_rulebook().extended(add_rule(Bundle(), rule)), language_of(lang)
    report = diagnose(observe(log), Options(language, use_labels=False, rulebook=rulebook))
    return Trial(report, [problem.say(language) for problem in _problems(rule, rulebook, language)])


def _problems(rule: Rule | Herring, rulebook: Rulebook, lang: Lang) -> Iterator[Text]:
    """`rulebook` holds the rule."""
    yield from _dangling_names(rule, rulebook)
    yield from (_PLACEHOLDER.filled(words=words) for words in _placeholders(rule))
    # A cause that only error sites give has no match to show.
    needs_examples = isinstance(rule, Herring) or rule.matches or rule.id not in bundled_rulebook().rules
    if needs_examples and {example.fires for example in rule.examples} != {True, False}:
        yield _NO_EXAMPLES
    held: set[int] = set()
    for place, example in enumerate(rule.examples, 1):
        observed = observed_in(example, example.log)
        report = diagnose(observed, Options(lang, use_sites=False, use_labels=False, rulebook=rulebook))
        problem = (_rule_problem if isinstance(rule, Rule) else _herring_problem)(rule.id, example, report)
        overran = (verbatim(notice.text) for notice in report.notices if notice.id == "rule-timed-out")
        yield from (_EXAMPLE.filled(place=place, problem=each) for each in (problem, *overran) if each)
        if example.fires:
            held |= _places_held(rule, match_rules(observed.measured_runs(), rulebook))
    for place, match in enumerate(rule.matches):
        if place not in held:
            test = ", ".join([match.event, *(f"{key} = '{each}'" for key, each in match.patterns.items())])
            yield _UNEXAMPLED.filled(place=place + 1, test=test)


def _places_held(rule: Rule | Herring, matched: Diagnosis) -> set[int]:
    if isinstance(rule, Rule):
        return {each.place for each in matched.candidates if each.rule.id == rule.id}
    return {each.place for each in matched.distractions if each.herring.id == rule.id}


def _lost_examples(rule: Rule | Herring, rulebook: Rulebook) -> Iterator[Text]:
    """A red herring is not tried: a line that the sieve drops misleads nobody."""

    def fires(example: Example, log: str) -> bool:
        matched = match_rules(observed_in(example, log).measured_runs(), rulebook)
        return any(each.rule.id == rule.id for each in select(matched.candidates))

    for place, example in enumerate(rule.examples if isinstance(rule, Rule) else (), 1):
        log, filler = example.log, _training_output()
        if example.fires and log and not fires(example, f"{filler}{log}\n{filler}") and fires(example, log):
            yield _EXAMPLE.filled(place=place, problem=_LOST)


@cache
def _training_output() -> str:
    """Twice this is a log too large to be kept whole."""
    line = "Epoch {:03} step {:05} loss 0.{:04} lr 0.0010 time 0.21s\n"
    steps = range(limits.WHOLE_BYTES // 2 // len(line.format(0, 0, 0)) + 1)
    return "".join(line.format(step // 500, step, step * 7919 % 10_000) for step in steps)


def _dangling_names(rule: Rule | Herring, rulebook: Rulebook) -> Iterator[Text]:
    for key in ("overrides", "only_for", "except_for"):
        missing = (name for name in getattr(rule, key, ()) if name not in rulebook.rules)
        yield from (_NO_RULE.filled(place=key, name=name) for name in missing)
    for match in rule.matches if isinstance(rule, Rule) else ():
        if match.ask and match.ask not in rulebook.questions:
            yield _NO_QUESTION.filled(name=match.ask)


def _placeholders(rule: Rule | Herring) -> list[str]:
    if isinstance(rule, Herring):
        return []
    texts = [rule.title, rule.explanation, *(remedy.text for remedy in rule.remedies)]
    written = {words.strip() for text in texts for words in text}
    written |= {example.log.strip() for example in rule.examples if example.log}
    drafted = [*(words for text in PLACEHOLDERS.values() for words in text), PLACEHOLDER_LOG]
    return [words for words in drafted if words in written]


def observed_in(example: Example, log: str | None) -> Observed:
    facts = dict(example.facts)
    if "arch" in facts:
        facts["arch"] = tuple(map(int, facts["arch"] if isinstance(facts["arch"], list) else [facts["arch"]]))
    if log is None:
        return Observed(measurements=(Measurement(verbatim(""), verbatim(""), facts),))
    runs = observe(log).runs
    return Observed(runs=tuple(replace(run, environment=run.environment.with_facts(facts)) for run in runs))


def _rule_problem(name: str, example: Example, report: Report) -> Text | None:
    own = next((each for each in report.findings if each.cause == name and each.basis == "rule"), None)
    by_rule = [each for each in report.findings if each.basis == "rule"]
    if not example.fires:
        return _NEAR_MISS_FIRES if own else None
    if own is None:
        return _DISPLACED.filled(cause=by_rule[0].cause) if by_rule else _SILENT
    if by_rule[0] is not own:
        return _SECOND.filled(cause=by_rule[0].cause)
    for other in by_rule[1:]:
        if own.confident and other.confident and set(own.fingerprints) & set(other.fingerprints):
            return _BOTH_CLAIM.filled(cause=other.cause)
    if example.confidence not in (None, own.confidence):
        return _OTHER_CONFIDENCE.filled(found=own.confidence, stated=example.confidence)
    return None


def _herring_problem(name: str, example: Example, report: Report) -> Text | None:
    fired = any(ignore.id == name for ignore in report.ignore)
    if fired == example.fires:
        return None
    return _NEAR_MISS_FIRES if fired else _SILENT
