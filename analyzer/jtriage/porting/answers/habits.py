"""Finds the porting row that accounts for an error, on the failing line or on one that feeds it."""

import ast
import re
from collections.abc import Callable, Iterator

from jtriage.model.language import Text
from jtriage.model.report import Confidence
from jtriage.porting.answers.case import HABIT, Answer, Case, change_of
from jtriage.porting.answers.code import Code, code_at
from jtriage.porting.rewriter import Finding
from jtriage.porting.rows import Rewrite, Row, after_title, describe, kind_of
from jtriage.rules.records import Advice, Suggestion

STEPS_BACK = 3
MOST_CALLERS = 3

TITLES = {
    "none": Text("Jittor has nothing like PyTorch's `{name}`", "Jittor 没有 PyTorch 的 `{name}`"),
    "keywords": Text(
        "`{name}` takes different arguments than in PyTorch", "`{name}` 的参数和 PyTorch 不一样"
    ),
    "result": Text("`{name}` gives a different result than in PyTorch", "`{name}` 的返回值和 PyTorch 不一样"),
}
WRITTEN_OTHERWISE = Text(
    "PyTorch's `{name}` is written differently in Jittor", "PyTorch 的 `{name}` 在 Jittor 里写法不同"
)
EARLIER = Text(
    "The fault is on line {line} of `{file}`, but the error appears only here.",
    "问题出在 `{file}` 第 {line} 行，到这里才报错。",
)

Suspicion = Callable[[Finding], bool]


def title_of(row: Row, rewrite: Rewrite | None = None) -> Text:
    return TITLES.get(kind_of(row, rewrite), WRITTEN_OTHERWISE).filled(name=row.name)


def row_answer(row: Row, explanation: Text, confidence: Confidence) -> Answer:
    """For a failure whose line is not known, or is of a form that the row has no edit for."""
    remedy = Suggestion(describe(row), "verified" if row.verified else "untested", trial=row.trial)
    return Answer(HABIT, confidence, Advice(title_of(row), explanation, (remedy,)))


def habit_answer(
    case: Case,
    is_suspect: Suspicion,
    explanation: Text,
    confidence: Confidence,
    *,
    upstream: bool = False,
    anywhere: bool = False,
    guessing: bool = True,
) -> Answer | None:
    searched: dict[Code, list[Finding]] = {}
    for code, nodes in _files(case) if anywhere else _places(case, upstream):
        if code not in searched:
            searched[code] = [each for each in case.findings(code, guessing=guessing) if is_suspect(each)]
        if culprits := [each for each in searched[code] if each.node in nodes]:
            culprits.sort(key=lambda each: not each.splices)
            first = culprits[0]
            change = change_of([*culprits, *_repeats(case, code, culprits)])
            remedy = case.remedy(
                change._replace(message=after_title(first.row, first.rewrite, change.message)), code
            )
            if code is not case.code or first.node not in code.failing:
                line = first.line if code.is_whole else code.frame.source_line
                place = EARLIER.filled(line=line, file=re.split(r"[\\/]", code.frame.file)[-1])
                explanation = Text(f"{explanation.en} {place.en}", explanation.zh + place.zh)
            return Answer(
                HABIT, confidence, Advice(title_of(first.row, first.rewrite), explanation, (remedy,))
            )
    return None


def _repeats(case: Case, code: Code, culprits: list[Finding]) -> list[Finding]:
    """The same fault elsewhere in the file would be the next run's error."""
    done = {each.node for each in culprits}
    rewrites = [each.rewrite for each in culprits if not each.rewrite.silent or each.safe]
    others = case.findings(code) if code.is_whole else []
    return [each for each in others if each.rewrite in rewrites and each.node not in done and each.splices]


def _files(case: Case) -> Iterator[tuple[Code, set[ast.AST]]]:
    callers = (code_at(frame, case.read_source) for frame in case.complaint.callers[:MOST_CALLERS])
    return ((code, set(code.parents)) for code in (case.code, *callers) if code)


def _places(case: Case, upstream: bool) -> Iterator[tuple[Code, set[ast.AST]]]:
    """The failing statement, then ever earlier ones that its values came from, through the callers too."""
    code, callers = case.code, iter(case.complaint.callers[:MOST_CALLERS])
    while code:
        nodes, is_passed_in = code.failing, False
        for _ in range(STEPS_BACK + 1 if upstream else 1):
            yield code, set(nodes)
            is_passed_in |= not code.is_whole or bool(code.parameters(nodes))
            nodes = code.feeding(nodes)
        caller = next(callers, None) if upstream and is_passed_in else None
        code = code_at(caller, case.read_source) if caller else None
