"""Sends a complaint to the module that answers its kind."""

import re
from collections.abc import Callable, Sequence

from jtriage.model.language import Text
from jtriage.model.observed import Run, SourceReader
from jtriage.porting.answers import calls, conventions, habits, imports, names, results
from jtriage.porting.answers.case import ARGUMENT, HABIT, STAND_IN, TOO_OLD, Answer, Case
from jtriage.porting.answers.complaints import Complaint, Kind
from jtriage.porting.answers.settling import AREA, NOT_JITTOR
from jtriage.porting.rewriter import Finding
from jtriage.rules.records import Advice, Candidate, Suggestion

ITEM = "item-on-non-scalar"
ANSWERS: dict[Kind, Callable[[Case], Answer | None]] = {
    "attribute": names.attribute_answer,
    "import": imports.import_answer,
    "call": calls.call_answer,
    "pair": results.pair_answer,
    "unpacking": results.unpacking_answer,
    "array": results.array_answer,
    "item": results.item_answer,
    "saving": conventions.pth_answer,
    "rate": conventions.rate_answer,
    "other": conventions.forward_answer,
}
PYTORCHS_GLOBALS = r"name '(?:torch\w*|F|Variable|Tensor|device|transforms|DataLoader)'"
JITTORS_WORDS = r"(?i:jittor)|\bjt\.|\bVar\b|\bNano[A-Z]|\.(?:cc|h):\d"
METHOD_OR_FIELD = r"(?<!'NoneType') object is not callable|method'|'function'"
AS_IN_PYTORCH = Text(
    "The failing statement is written the PyTorch way.", "报错的这条语句用的是 PyTorch 的写法。"
)


def answer_for(
    complaint: Complaint, run: Run, rivals: Sequence[Candidate], read_source: SourceReader | None
) -> Answer | None:
    try:
        case = Case(complaint, run, read_source)
        answer = _answer(case, rivals)
    except RecursionError:  # an expression nested more deeply than any that a person writes
        return None
    if answer and (rival := next((each for each in rivals if each.rule.id == STAND_IN), None)):
        if rival.confidence != "possible":
            return _in_a_library(answer, rival)
        # What lacks the name may be the real PyTorch.
        return None if complaint.owner.startswith("torch") else answer
    if answer and answer.cause == HABIT:
        answer = answer._replace(cause=_cause_of_habit(complaint, rivals))
    # A Var is jtorch's tensor too, and without the line there is no telling whose code made the call.
    if answer and answer.cause == HABIT and complaint.owner == "Var" and not case.code:
        return answer._replace(confidence="possible")
    return answer


def _cause_of_habit(complaint: Complaint, rivals: Sequence[Candidate]) -> str:
    """A refused argument keeps the cause that it has with no row, so that labels and counts stay together."""
    firm = {each.rule.id for each in rivals if each.confidence != "possible"}
    is_refused = ARGUMENT in firm or (complaint.kind == "call" and HABIT not in firm)
    return ARGUMENT if is_refused else ITEM if ITEM in firm else HABIT


def _answer(case: Case, rivals: Sequence[Candidate]) -> Answer | None:
    kind = case.complaint.kind
    if any(each.rule.id == TOO_OLD and each.confidence != "possible" for each in rivals):
        return None
    if conventions.lacks_an_option(case):
        return conventions.unbuilt_answer(case)
    answer = ANSWERS[kind](case)
    if answer and (kind != "pair" or answer.advice.remedies[0].edits):
        return answer
    found = calls.inside_answer(case) if kind not in ("attribute", "import", "call") else None
    if (
        not (found or answer)
        and case.shows_jittor
        and all(each.rule.area == AREA or each.rule.id == NOT_JITTOR for each in rivals)
    ):
        found = _any_fault(case) if kind not in ("attribute", "import") else None
    if not (found or answer) and any(each.rule.area == "shapes" for each in rivals):
        return results.shape_answer(case)
    if not (found or answer) and kind == "other" and any(each.rule.id == ARGUMENT for each in rivals):
        return results.whole_pair_answer(case)
    return found or answer


def _any_fault(case: Case) -> Answer | None:
    """A statement that is sure to fail in Jittor, unless another part of it failed first."""
    if not _may_be_jittors(case.complaint):
        return None
    is_operator = re.search(r"operand type.*Var'", case.complaint.message) is not None

    def raises(finding: Finding) -> bool:
        return not finding.rewrite.silent and (not is_operator or hasattr(finding.node, "op"))

    return habits.habit_answer(case, raises, AS_IN_PYTORCH, "likely", guessing=is_operator)


def _may_be_jittors(complaint: Complaint) -> bool:
    """A missing key or file, or a None, is the error whatever else is wrong with the statement."""
    if complaint.entered:
        return True
    if complaint.frame and re.match(r"(?:assert|raise)\b", complaint.frame.code.strip()):
        return False  # it ran, and raised the error itself
    if complaint.exception == "NameError":
        return re.match(PYTORCHS_GLOBALS, complaint.message) is not None
    return re.search(f"{JITTORS_WORDS}|{METHOD_OR_FIELD}", complaint.message) is not None


def _in_a_library(answer: Answer, rival: Candidate) -> Answer | None:
    """The line is a library's, so changing it is a workaround, and the project's own versions come first."""
    if answer.cause != HABIT:
        return None
    usual = [Suggestion(each.text, each.basis, each.kind) for each in rival.rule.remedies]
    own = [each._replace(kind="workaround") for each in answer.advice.remedies]
    explanation = Text(
        *(re.sub(r"\[\?.*?\?\]", "", text) for text in (rival.rule.explanation.en, rival.rule.explanation.zh))
    )
    advice = Advice(answer.advice.title, explanation, (*usual[:1], *own, *usual[1:]))
    return Answer(STAND_IN, rival.confidence, advice)
