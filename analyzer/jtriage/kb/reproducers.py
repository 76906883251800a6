"""Logs that show one of Jittor's bugs, each with the best program there is to bring it about."""

import re
import tomllib
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import msgspec

from jtriage import paths, pipeline
from jtriage.conclusion import weighing
from jtriage.intake.redaction import masked_report
from jtriage.kb import queue, reports
from jtriage.kb.cases import case_text
from jtriage.kb.ids import UnknownNameError
from jtriage.model.errors import JtriageError
from jtriage.model.events import Traceback
from jtriage.model.language import Lang, Text
from jtriage.model.observed import Environment, Observed
from jtriage.model.report import Finding
from jtriage.model.versions import satisfies
from jtriage.rerun.reproducer import first_scriptable, script_for
from jtriage.rules import load_rulebook, match_rules

_MOST_CASES = 200
_MOST_SCANNED = 6
_MOST_FORMS = 3
_IMPORTS_JITTOR = re.compile(r"(?:import|from) jittor\b")
#: A trial compiles one of these in place of the whole first import.
_BUILT_ON_IMPORT = re.compile(r"compile-part (?:--cuda )?(data\.cc|(?:src|extern)/\S+)")

_RECORDED = Text(
    "This program was run in Jittor {release}, where it failed with the same cause.",
    "这段程序在 Jittor {release} 里实际运行过，因为同一个原因而失败。",
)
_GENERATED = Text(
    "This program was written from the shapes in the log. "
    "It has not been run, so run it before you report the bug.",
    "这段程序是根据日志里的形状生成的，还没有运行过，请先运行一遍再提交。",
)
_BUILT = Text(
    "In a recorded trial, Jittor's own file `{file}` did not compile, for the same cause. "
    "With such a set-up, the first import compiles that file.",
    "在一次有记录的试验里，Jittor 自己的文件 `{file}` 因为同一个原因编译失败。"
    "在这样的环境里，第一次导入就会编译这个文件。",
)
_ON_IMPORT = Text(
    "In the log, importing Jittor is enough to fail. It needs the same set-up, and has not been run.",
    "在这份日志里，只要导入 Jittor 就会失败。复现需要相同的环境，这条命令还没有运行过。",
)


class Reproducer(NamedTuple):
    program: str
    origin: Text
    setup: str = ""  # shell lines to run first


class Showing(NamedTuple):
    """One form of a bug. Some causes gather several, which their rule tags."""

    finding: Finding  # masked
    environment: Environment
    links: list[str]  # to public reports, and never to a share
    is_whole_cause: bool  # so the rule's sources are about this form
    reproducer: Reproducer | None


class _Recipe(msgspec.Struct):
    program: str = ""
    setup: str = ""
    run: str = ""
    stand_in: str = ""
    tools: dict[str, object] = {}


class _Log(NamedTuple):
    text: str
    url: str | None = None
    recipe: _Recipe | None = None


class _Scanned(NamedTuple):
    log: _Log
    observed: Observed
    finding: Finding
    environment: Environment


class _Record(msgspec.Struct):
    trial: str
    before: str = ""


def showings(cause: str, release: str, lang: Lang) -> list[Showing]:
    """People's logs lead, from that release if there are any. Recorded trials supply programs."""
    forms: dict[str | None, list[_Scanned]] = {}
    options = pipeline.Options(lang, use_similar=False, use_plans=False, use_questions=False)
    for log in (*_reported(cause, release), *_recorded(cause)):
        observed = pipeline.observe(log.text)
        report = masked_report(pipeline.diagnose(observed, options))
        finding = next((each for each in report.findings if each.cause == cause), None)
        if finding and finding.confident:
            scanned = _Scanned(log, observed, finding, report.runs[finding.run].environment)
            forms.setdefault(_tag(observed, cause), []).append(scanned)
    return [
        Showing(
            logs[0].finding,
            logs[0].environment,
            list(dict.fromkeys(each.log.url for each in logs if each.log.url)),
            tag is None,
            _reproducer(logs),
        )
        for tag, logs in list(forms.items())[:_MOST_FORMS]
    ]


def _reported(cause: str, release: str) -> list[_Log]:
    """One log for each of the commonest symptoms."""
    cases = queue.row_cases("bugs", cause, None, limit=_MOST_CASES)
    people = Counter(case.diagnosis.symptom for case in cases)
    cases.sort(
        key=lambda case: (not satisfies(case.diagnosis.release, release), -people[case.diagnosis.symptom])
    )
    logs: dict[str, _Log] = {}
    for case in cases:
        if case.diagnosis.symptom not in logs and len(logs) < _MOST_SCANNED:
            with suppress(UnknownNameError):  # deleted meanwhile
                logs[case.diagnosis.symptom] = _Log(case_text(case.id), None if case.share else case.url)
    known = [_Log(one.log, one.url) for one in reports.of_cause(cause, limit=_MOST_SCANNED) if one.log]
    return [*logs.values(), *known][:_MOST_SCANNED]


def _recorded(cause: str) -> Iterator[_Log]:
    folder = paths.bundled("rules") / "trials"
    if not (records := folder / f"{cause}.jsonl").is_file():
        return
    recipes = msgspec.convert(
        tomllib.loads((folder / f"{cause}.toml").read_text("utf-8")), dict[str, _Recipe]
    )
    for record in msgspec.json.Decoder(_Record).decode_lines(records.read_bytes()):
        yield _Log(record.before, recipe=recipes[record.trial])


def _tag(observed: Observed, cause: str) -> str | None:
    candidates = weighing.select(match_rules(observed.measured_runs(), load_rulebook()).candidates)
    return next((each.match.tag for each in candidates if each.rule.id == cause and each.match), None)


def _reproducer(logs: list[_Scanned]) -> Reproducer | None:
    for each in logs:
        if each.log.recipe and (tried := _from_trial(each.log.recipe, each.environment)):
            return tried
    _, observed, finding, environment = logs[0]
    entries = pipeline.rerun_failures(observed, pipeline.Options("en"))
    with suppress(JtriageError):
        _, op = first_scriptable([entry for entry in entries if entry.cause == finding.cause])
        return Reproducer(script_for(op, environment).strip(), _GENERATED)
    tracebacks = (each for each in observed.runs[finding.run].events if isinstance(each, Traceback))
    if any(_IMPORTS_JITTOR.match(frame.code) for each in tracebacks for frame in each.frames):
        return Reproducer("import jittor", _ON_IMPORT)
    return None


def _from_trial(recipe: _Recipe, environment: Environment) -> Reproducer | None:
    if built := _BUILT_ON_IMPORT.search(recipe.run):
        return Reproducer("import jittor", _BUILT.filled(file=built[1]))
    needs_trial_tools = recipe.run or recipe.stand_in or recipe.tools or "use-jittor" in recipe.setup
    if needs_trial_tools or not (recipe.program and environment.jittor):
        return None
    return Reproducer(
        recipe.program.strip(), _RECORDED.filled(release=environment.jittor), recipe.setup.strip()
    )
