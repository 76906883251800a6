"""Tries the proposals on the replay, the likeliest first, and keeps those with which the program runs."""

from collections.abc import Callable, Hashable, Iterator
from typing import NamedTuple

from jtriage.model.capture import Saying
from jtriage.model.report import Edit
from jtriage.replay.trace import Trace
from jtriage.upstream import judging
from jtriage.upstream.code import Code
from jtriage.upstream.problem import Problem
from jtriage.upstream.proposals import CERTAIN, Proposal
from jtriage.upstream.repairs import PROPOSERS

#: The budget: replays, and the steps of all of them together.
MOST_REPLAYS, MOST_STEPS = 150, 12_000
#: A repair that costs this much more than the best is no rival to it.
MARGIN = 0.6
_DEAREST = 5.5
#: Of a repair after which the program fails further on.
_UNFINISHED = 2.2
_MOST_PARTS = 3
_MOST_FOLLOWED = 3
_TRIES_OF_A_PART = 12


class Candidate(NamedTuple):
    proposal: Proposal
    edits: tuple[Edit, ...]
    trace: Trace
    cost: float
    #: The repairs of the errors that would come next, each with the first line that it edits.
    further: tuple[tuple[int, Proposal], ...] = ()
    #: What was run, where that was not the replay.
    tried: Saying | None = None


def proposals(problem: Problem) -> list[tuple[Proposal, tuple[Edit, ...]]]:
    """The cheapest first, and each edit once."""
    found = [each for propose in PROPOSERS for each in propose(problem) if each.change]
    costed = [each._replace(cost=each.cost + judging.cost_of_names(problem.code, each)) for each in found]
    distinct: dict[tuple[Edit, ...], Proposal] = {}
    for each in sorted(costed, key=lambda each: each.cost):
        edits = problem.code.edits(each.change)
        if each.cost < _DEAREST and any(edit.old != edit.new for edit in edits):
            distinct.setdefault(edits, each)
    return [(proposal, edits) for edits, proposal in distinct.items()]


class Search:
    def __init__(self, run: Callable[[tuple[Edit, ...]], Trace]) -> None:
        self._run, self.replays, self._steps = run, 0, 0

    def repairs(self, problem: Problem) -> list[Candidate]:
        """The best first, and one of each that do the same."""
        found = list(self._tried(problem, (), MOST_REPLAYS - _TRIES_OF_A_PART * _MOST_FOLLOWED))
        best = min((each.cost for each in found if each.trace.ending == "finished"), default=_DEAREST)
        unfinished = sorted((each for each in found if each.trace.failure), key=lambda each: each.cost)
        for each in unfinished[:_MOST_FOLLOWED]:
            if each.cost + MARGIN < best and not any("\n" in edit.new for edit in each.edits):
                found += self._completed(problem, each)
        return _ranked(found)

    def _tried(self, problem: Problem, made: tuple[Edit, ...], most: int) -> Iterator[Candidate]:
        bound, taken = _DEAREST, {edit[:2] for edit in made}
        for proposal, edits in [
            each for each in proposals(problem) if taken.isdisjoint(e[:2] for e in each[1])
        ][:most]:
            if proposal.cost > bound or self.replays >= MOST_REPLAYS or self._steps > MOST_STEPS:
                return
            trace = self._run(made + edits)
            self.replays, self._steps = self.replays + 1, self._steps + len(trace.steps) + len(trace.layers)
            if _gets_further(problem, trace) or (proposal.cost <= CERTAIN and trace.ending == "moved"):
                cost = proposal.cost + judging.cost_of_effects(problem, proposal, trace)
                yield Candidate(proposal, made + edits, trace, cost)
                if trace.ending == "finished":
                    bound = min(bound, cost + max(judging.oddities(trace).values(), default=0) + MARGIN)

    def _completed(self, problem: Problem, start: Candidate) -> list[Candidate]:
        """One slip may stand on several lines, as a stale size in a reshape and in the next layer."""
        assert start.trace.failure
        rest = Problem(start.trace, start.trace.failure, Code(problem.code.read_source, start.edits))
        found = [
            start._replace(
                edits=each.edits,
                trace=each.trace,
                cost=start.cost + _share(start, each) * each.cost,
                further=(*start.further, (each.edits[len(start.edits)].line, each.proposal)),
            )
            for each in self._tried(rest, start.edits, _TRIES_OF_A_PART)
        ]
        finished = [each for each in found if each.trace.ending == "finished"]
        unfinished = [each for each in found if each.trace.failure]
        if finished or not unfinished or len(start.further) + 2 == _MOST_PARTS:
            return finished
        return self._completed(problem, min(unfinished, key=lambda each: each.cost))


def _share(start: Candidate, rest: Candidate) -> float:
    """The same slip again is likely; a second one is as unlikely as the first, and more."""
    kinds = {start.proposal.kind, rest.proposal.kind}
    return 0.5 if len(kinds) == 1 or kinds == {"reshape-size", "layer-size"} else 1.2


def _gets_further(problem: Problem, trace: Trace) -> bool:
    if trace.ending == "finished":
        return True
    failure, old = trace.failure, problem.failure
    if failure is None:
        return trace.passed and problem.trace.ending == "failed"
    is_elsewhere = (failure.file, failure.line, failure.callee) != (old.file, old.line, old.callee)
    return trace.passed and is_elsewhere and failure.index > old.index


def _ranked(found: list[Candidate]) -> list[Candidate]:
    odd = [judging.oddities(each.trace) for each in found]
    finished = [set(own) for own, each in zip(odd, found, strict=True) if each.trace.ending == "finished"]
    usual = set.intersection(*finished) if finished else set()
    costed = []
    for own, each in zip(odd, found, strict=True):
        cost = max((cost for oddity, cost in own.items() if oddity not in usual), default=0)
        is_open = each.trace.ending != "finished"
        costed.append(
            each._replace(cost=each.cost + cost + is_open * (_UNFINISHED if each.trace.failure else 0.3))
        )
    distinct: dict[Hashable, Candidate] = {}
    for each in sorted(costed, key=lambda each: each.cost):
        distinct.setdefault(judging.outline(each.trace), each)
    return list(distinct.values())
