"""Puts an answer that was worked out for the very line in place of the rules' general ones."""

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

from jtriage.model.events import Traceback
from jtriage.model.observed import Failure, Run, SourceReader
from jtriage.model.report import Evidence
from jtriage.porting.answers.complaints import Complaint, complaint_of, quoted_complaint
from jtriage.rules.records import YOURS, Candidate, Rule

if TYPE_CHECKING:
    from jtriage.porting.answers.case import Answer

MOST_FAILURES = 10
AREA = "api"
#: Given to any error with no frame in Jittor, as one that comes of a differing result has.
NOT_JITTOR = "not-jittor"


def with_api_answers(
    candidates: list[Candidate],
    runs: Sequence[Run],
    resolve: Callable[[str], Rule | None],
    read_source: SourceReader | None = None,
) -> list[Candidate]:
    for index, run in enumerate(runs):
        for complaint, failure, evidence in list(_complaints(run, [c for c in candidates if c.run == index])):
            rivals = [each for each in candidates if each.run == index and _explains(each, failure)]
            if not _is_open(complaint, rivals, has_source=read_source is not None):
                continue
            from jtriage.porting.answers.choosing import answer_for

            answer = answer_for(complaint, run, rivals, read_source)
            if answer and (rule := resolve(answer.cause)):
                found = Candidate(rule, index, answer.confidence, "error", evidence=evidence)
                candidates = _replaced(candidates, rivals, found, answer, failure)
    return candidates


def _complaints(
    run: Run, candidates: list[Candidate]
) -> Iterator[tuple[Complaint, Failure | None, tuple[Evidence, ...]]]:
    has_traceback = False
    for failure in run.failures[:MOST_FAILURES]:
        tracebacks = [each for each in failure.events if isinstance(each, Traceback) and each.exception]
        if tracebacks and failure.phase not in ("compile", "execute", "signal"):
            has_traceback = True
            complaint = complaint_of(next((t for t in tracebacks if t.line == failure.line), tracebacks[-1]))
            evidence = [Evidence(failure.line, failure.text.strip())]
            if complaint.frame and complaint.frame.code:
                evidence.append(Evidence(complaint.frame.line, complaint.frame.code))
            yield complaint, failure, tuple(evidence)
    for each in () if has_traceback else candidates:
        if each.rule.area == AREA and each.evidence:
            yield quoted_complaint(each.evidence[0].text), next(iter(each.failures), None), each.evidence


def _explains(candidate: Candidate, failure: Failure | None) -> bool:
    is_unattached = not candidate.failures and candidate.rule.area == AREA
    return candidate.severity == "error" and (is_unattached or failure in candidate.failures)


def _is_open(complaint: Complaint, rivals: list[Candidate], *, has_source: bool) -> bool:
    """Whether a look at the line could add to what the rules say. A bug or a broken set-up outranks it."""
    if any(each.rule.area == YOURS for each in rivals):
        return False
    if complaint.kind == "saving":
        return True
    if complaint.exception == "KeyboardInterrupt":
        return False
    others = [each for each in rivals if each.rule.area != AREA and each.rule.id != NOT_JITTOR]
    firm = [each for each in others if each.confidence != "possible"]
    # With no frame, the failing line may be Jittor's own.
    outranking = (
        firm if complaint.frame else [each for each in others if each in firm or each.rule.fault == "jittor"]
    )
    if any(((each.match and each.match.fault) or each.rule.fault) != "code" for each in outranking):
        return False
    if complaint.kind != "other":
        return True
    frame = complaint.frame
    return frame is not None and frame.owner == "user" and (has_source or bool(frame.code and not firm))


def _replaced(
    candidates: list[Candidate],
    rivals: list[Candidate],
    found: Candidate,
    answer: "Answer",
    failure: Failure | None,
) -> list[Candidate]:
    if found.confidence == "possible" and any(each.confidence != "possible" for each in rivals):
        return candidates
    if agreeing := next((each for each in rivals if each.rule is found.rule), None):
        found = found._replace(confidence=max(found, agreeing, key=lambda each: each.strength).confidence)
    failures = (failure,) if failure else ()
    found = found._replace(
        advice=answer.advice, unknown=answer.unknown, failures=failures, times=failure.count if failure else 1
    )
    kept = []
    for each in candidates:
        others = tuple(one for one in each.failures if one is not failure)
        if each not in rivals:
            kept.append(each)
        elif others and each.rule is not found.rule:
            kept.append(each._replace(failures=others, times=sum(one.count for one in others)))
    return [*kept, found]
