"""Joins each capture to the failure that it is of, and settles its cause against the rules' candidates."""

from collections.abc import Callable, Sequence

from jtriage import engine
from jtriage.captured.records import from_json
from jtriage.catalogue import tables
from jtriage.engine.outcome import Refusal
from jtriage.model.capture import Capture
from jtriage.model.events import GpuError, Signal, Traceback
from jtriage.model.language import Text
from jtriage.model.observed import Failure, Remark, Run
from jtriage.model.report import Confidence, Evidence
from jtriage.rules.records import YOURS, Candidate, Rule

Resolve = Callable[[str], Rule | None]

_REFUSED_BY_PYTHON = "input-shapes-disagree"
_STRAY_INDEX = "index-out-of-range"
#: Jittor warns of these in healthy programs too, as for a replaced classifier or an unused layer.
_JUDGED_BY_THE_WATCH = ("load-parameters-mismatch", "parameter-without-gradient")
UNREADABLE = Remark(
    "capture-unreadable",
    Text(
        "The lines that begin with `jtriage|` are cut short, altered or from a later jtriage, so they were "
        "not used. Paste all of them, in a code block.",
        "以 `jtriage|` 开头的那几行不完整、被改动过，或者来自更新版本的 jtriage，所以没有用上。"
        "请把它们完整地贴在代码块里。",
    ),
)


def with_captures(
    candidates: list[Candidate], runs: Sequence[Run], resolve: Resolve
) -> tuple[list[Candidate], list[Remark]]:
    remarks = []
    for index, run in enumerate(runs):
        for captures in map(from_json, run.captures):
            remarks += [UNREADABLE] if captures is None else []
            for capture in captures or ():
                if capture.occasion == "watched":
                    candidates = _with_observation(candidates, capture, index, run, resolve)
                elif found := _failure_of(capture, runs[: index + 1]):
                    candidates = _settled(candidates, capture, runs, *found, resolve)
    return candidates, remarks


def _with_observation(
    candidates: list[Candidate], capture: Capture, index: int, run: Run, resolve: Resolve
) -> list[Candidate]:
    """The watch knows better what the output hints at. With no cause, it says that it saw no more."""
    if capture.cause is None:
        return [each for each in candidates if each.capture or each.rule.id not in _JUDGED_BY_THE_WATCH]
    rule = resolve(capture.cause)
    same = [each for each in candidates if each.rule is rule and each.run == index]
    if not rule or any(each.capture for each in same):
        return candidates
    found = same[0] if same else Candidate(rule, index, capture.confidence, "error")
    found = found._replace(
        capture=capture, confidence=capture.confidence, severity="error", match=None, survived=False, times=1
    )
    if rule.id == _STRAY_INDEX and (crashes := tuple(filter(_is_stray_access, run.failures))):
        evidence = (Evidence(crashes[0].line, crashes[0].text.strip()),)
        found = found._replace(failures=crashes, evidence=evidence)
        same += [each for each in candidates if not set(each.failures).isdisjoint(crashes)]
    return [*(each for each in candidates if each not in same), found]


def _is_stray_access(failure: Failure) -> bool:
    return any(
        (isinstance(event, Signal) and event.address)
        or (isinstance(event, GpuError) and "Address" in event.name)
        for event in failure.events
    )


def _failure_of(capture: Capture, runs: Sequence[Run]) -> tuple[int, Failure] | None:
    """The block stands at the log's end, and the ranks of one job may count as several runs."""
    failures = [(index, failure) for index, run in enumerate(runs) for failure in run.failures]
    for index, failure in reversed(failures):
        if capture.error in _raised(failure) and _passes(failure, capture):
            return index, failure
    # A crash names no exception, and a program that catches one may print anything of it, or nothing.
    is_crash = capture.occasion in ("crash", "hang")
    last = ((index, failure) for index, failure in failures if index == len(runs) - 1)
    return next((each for each in last if is_crash or not _raised(each[1])), None)


def _raised(failure: Failure) -> list[str]:
    names = (event.exception for event in failure.events if isinstance(event, Traceback))
    return [name.rpartition(".")[2] for name in names if name]


def _passes(failure: Failure, capture: Capture) -> bool:
    frames = [frame for event in failure.events if isinstance(event, Traceback) for frame in event.frames]
    return not (capture.at and frames) or any(frame.source_line == capture.at.line for frame in frames)


def _settled(
    candidates: list[Candidate],
    capture: Capture,
    runs: Sequence[Run],
    index: int,
    failure: Failure,
    resolve: Resolve,
) -> list[Candidate]:
    rivals = [each for each in candidates if each.severity == "error" and failure in each.failures]
    best = max(rivals, key=lambda each: each.strength, default=None)
    if best and best.capture:
        return candidates
    refusal = engine.infer(capture.op, runs[index].environment.jittor).refusal if capture.op else None
    rule = _cause(capture, refusal, best, resolve)
    if rule is None or (best and _outranks(best, capture)):
        if not best:
            return candidates
        # The call and the trail still help; what the capture concluded from them does not stand.
        facts = Capture(capture.occasion, call=capture.call, at=capture.at, trail=capture.trail)
        return [each._replace(capture=facts) if each is best else each for each in candidates]

    confidence: Confidence = "certain" if refusal else capture.confidence
    evidence = () if failure.closing else (Evidence(failure.line, failure.text.strip()),)
    found = Candidate(rule, index, confidence, "error", evidence=evidence, failures=(failure,))
    if agreeing := next((each for each in rivals if each.rule is rule), None):
        strongest = max(found, agreeing, key=lambda each: each.strength).confidence
        found = agreeing._replace(confidence=strongest, unknown=())
    found = found._replace(capture=capture, times=max(found.times, failure.count))
    return [found, *(each for each in candidates if each not in rivals)]


def _cause(
    capture: Capture, refusal: Refusal | None, best: Candidate | None, resolve: Resolve
) -> Rule | None:
    """The log's own cause stays where it is sure, so that a log gets one id with or without its capture."""
    if capture.cause:
        return resolve(capture.cause)
    if not (refusal or capture.replayed or capture.repairs):
        return None
    if best and best.confidence != "possible" and best.rule.area == "shapes":
        return best.rule
    return resolve(tables.row("refusals", refusal.flaw.name) if refusal else _REFUSED_BY_PYTHON)


def _outranks(rival: Candidate, capture: Capture) -> bool:
    """A user's rule, a bug or a broken set-up; or an edit that the capture has none to set against."""
    if rival.rule.area == YOURS:
        return True
    if rival.confidence == "possible":
        return False
    has_edit = rival.advice and any(each.edits for each in rival.advice.remedies)
    return rival.fault in ("setup", "jittor") or bool(
        has_edit and not any(each.edits for each in capture.repairs)
    )
