"""Decides which of the repairs that run are offered, and says what was tried."""

from jtriage.model.capture import Repair, Saying
from jtriage.replay.trace import Trace
from jtriage.upstream.problem import Problem
from jtriage.upstream.search import MARGIN, Candidate
from jtriage.upstream.summary import saying

#: A repair that costs more is only a place to look.
CLEAR = 3.0
#: With so many rivals this close, no one change is clearly meant.
_CROWD, _TIE = 3, 0.1
_CHOICES = {
    "layer-size": "choose-consumer",
    "written-size": "choose-consumer",
    "produced-size": "choose-producer",
    "other-variable": "choose-variable",
    "swapped-operands": "choose-variable",
    "other-layer": "choose-layer",
    "uncalled-layer": "choose-layer",
    "stride": "choose-resolution",
    "padding": "choose-resolution",
    "kernel": "choose-resolution",
    "resize-to-match": "choose-any-size",
    "missing-pooling": "choose-average",
    "swapped-arguments": "choose-order",
}


def advise(problem: Problem, ranked: list[Candidate]) -> tuple[Repair, ...]:
    if not ranked:
        return ()
    best = ranked[0]
    if best.cost > CLEAR or sum(each.cost < best.cost + _TIE for each in ranked) > _CROWD:
        edit = best.edits[0]
        return (
            (Repair(saying("place-to-look", {"line": edit.line, "code": edit.new})),)
            if best.cost < 1.5 * CLEAR
            else ()
        )
    rivals = [
        each for each in ranked[1:] if each.cost < min(best.cost + MARGIN, CLEAR) and _differ(best, each)
    ]
    offered = [best, *rivals[:1]]
    return tuple(
        Repair(
            saying(each.proposal.kind, each.proposal.values),
            each.edits,
            each.tried or _tried(problem, each.trace),
            Saying(_CHOICES.get(each.proposal.kind, "choose-layout"), {}) if rivals else None,
        )
        for each in offered
    )


def _differ(one: Candidate, other: Candidate) -> bool:
    """Another way to the same size for the same layer is no choice worth a user's time."""
    first, second = one.proposal, other.proposal
    is_same = first.culprit is second.culprit and {first.kind, second.kind} <= {
        first.kind,
        "swapped-arguments",
    }
    return not is_same or first.kind in ("other-axis", "other-order", "other-variable", "line-up-axes")


def _given(problem: Problem, trace: Trace) -> tuple[int, ...] | None:
    """What the call that failed gives in that run."""
    old = problem.failure
    alike = [
        [
            step
            for step in each.steps
            if (step.file, step.line, step.callee) == (old.file, old.line, old.callee)
        ]
        for each in (problem.trace, trace)
    ]
    found = alike[1][len(alike[0]) - 1 :][:1]
    return found[0].outputs[0].shape if found and found[0].outputs else None


def _tried(problem: Problem, trace: Trace) -> Saying:
    shape, name = _given(problem, trace), problem.label(problem.failure)
    if trace.failure:
        return saying("tried-further", {"name": name, "line": trace.failure.line})
    is_whole = trace.reach == "program" and trace.ending == "finished"
    if shape is None:
        return Saying("tried-line", {})
    return saying("tried-program" if is_whole else "tried-part", {"name": name, "shape": shape})
