"""Decides which of the repairs that run are offered, and says what was tried."""

from jtriage.model.capture import Repair, Saying
from jtriage.replay.trace import Trace
from jtriage.upstream.problem import Problem
from jtriage.upstream.search import MARGIN, Candidate
from jtriage.upstream.sizes import is_data, is_feature
from jtriage.upstream.summary import saying

#: A repair that costs more is only a place to look.
CLEAR = 3.0
#: A repair that costs more is of no common slip, and may only happen to fit.
_PLAIN = 1.6
#: With so many rivals this close, no one change is clearly meant.
_CROWD, _TIE = 3, 0.1
_CHOICES = {
    "layer-size": "choose-consumer",
    "written-size": "choose-consumer",
    "reshape-size": "choose-consumer",
    "stale-width": "choose-consumer",
    "whole-map-pooling": "choose-consumer",
    "produced-size": "choose-producer",
    "size-as-before": "choose-producer",
    "unjoined-variable": "choose-producer",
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
            _choice(problem, each, has_rival=bool(rivals)),
            _further(each),
        )
        for each in offered
    )


def _choice(problem: Problem, candidate: Candidate, *, has_rival: bool) -> Saying | None:
    if has_rival:
        return Saying(_CHOICES.get(candidate.proposal.kind, "choose-layout"), {})
    is_of_data = any(is_data(each.tensor) and not is_feature(each.given) for each in problem.clashes)
    if candidate.proposal.kind == "layer-size" and is_of_data:
        return Saying("choose-data", {})
    return Saying("choose-if-meant", {}) if candidate.cost > _PLAIN else None


def _further(candidate: Candidate) -> tuple[Saying, ...]:
    return tuple(
        each
        for line, proposal in candidate.further
        for each in (Saying("further-edit", {"line": line}), saying(proposal.kind, proposal.values))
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
