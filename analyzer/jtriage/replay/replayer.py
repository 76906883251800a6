"""Finds the widest replay that fails as the program did, and repeats it with edits."""

import ast
from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress

from jtriage.model.report import Edit
from jtriage.model.snapshot import Snapshot
from jtriage.replay.interpreter import Interpreter
from jtriage.replay.record import Record
from jtriage.replay.run import MISFITS, Halt, OutOfBudgetError, ProgramError, Run, Visit
from jtriage.replay.sources import ReadSource, Sources
from jtriage.replay.starts import Start, starts
from jtriage.replay.trace import Ending, Step, Trace

#: Jittor says this of an op that failed long after the line that made it.
_DEFERRED = ("Execute fused operator", "Async error")


class Replayer:
    def __init__(self, snapshot: Snapshot, read_source: ReadSource) -> None:
        self._sources = Sources(snapshot, read_source)
        self._record = Record(snapshot, self._sources)
        self._memo: dict[Hashable, object] = {}
        self._forgiven: set[Hashable] = set()
        self._start, self._first, self._agrees = self._search()
        self._record.is_settled = True
        self._unedited = self._trace(self._first, is_unedited=True)

    def run(self, edits: Sequence[Edit] = ()) -> Trace:
        """An edit that does not apply, or that breaks the syntax, gives a `lost` run without steps."""
        if not edits:
            return self._unedited
        trees = self._sources.edited(edits)
        if trees is None:
            return Trace(self._start.reach, "lost", False, self._agrees)
        return self._trace(self._follow(self._start, trees, is_searching=False))

    def tree(self, file: str) -> ast.Module | None:
        """The unedited file, of which the unedited run's nodes are part."""
        return self._sources.tree(file)

    def _search(self) -> tuple[Start, Run, bool]:
        tried, exhausted = [], 0
        for start in starts(self._record, self._sources):
            if exhausted >= 2 and start.reach != "statement":
                continue
            run = self._afresh(start)
            exhausted += run.fuel < 0
            if run.failure:
                return start, run, True
            tried.append((start, _sight(run)))
        snapshot = self._record.snapshot
        is_deferred = snapshot.occasion in ("crash", "hang") or any(
            text in snapshot.message for text in _DEFERRED
        )
        if tried and is_deferred and (run := self._afresh(tried[0][0], is_searching=False)).failure:
            return tried[0][0], run, False
        start = max(tried, key=lambda each: each[1])[0] if tried else Start("statement", lambda run: None)
        return start, self._afresh(start), False

    def _afresh(self, start: Start, *, is_searching: bool = True) -> Run:
        self._record.forget()
        self._forgiven = set()
        return self._follow(start, {}, is_searching=is_searching)

    def _follow(self, start: Start, trees: Mapping[str, ast.Module], *, is_searching: bool) -> Run:
        run = Interpreter(self._record, self._sources, trees, self._memo, self._forgiven, is_searching)
        try:
            with suppress(Halt):
                start.begin(run)
        except (OutOfBudgetError, RecursionError, ProgramError, *MISFITS):
            run.fuel = -1
        return run

    def _trace(self, run: Run, *, is_unedited: bool = False) -> Trace:
        original = self._first.failure
        ending: Ending
        if run.failure and original and _identity(run.failure) == _identity(original):
            ending, passed = "failed", False
        else:
            passed = not is_unedited and self._passed(run)
            ending = "moved" if run.failure else "finished" if passed and run.fuel >= 0 else "lost"
        visits = [visit for visit in run.visits if visit.is_moment and not run.failure] or run.visits
        at_point = tuple(run.steps[index] for index in visits[-1].steps) if visits else ()
        steps, modules, layers = tuple(run.steps), tuple(run.modules), tuple(run.layers)
        return Trace(
            self._start.reach, ending, passed, self._agrees, steps, modules, layers, run.failure, at_point
        )

    def _passed(self, run: Run) -> bool:
        """Whether the call that failed ran, as often as it had before; or else what replaced it."""
        is_over = run.failure is None and run.fuel >= 0
        original = self._first.failure
        if original and (alike := _alike(run, original)):
            needed = len(_alike(self._first, original))
            ran = [step for step in alike if not step.failed]
            return all(step.followed for step in ran[:needed]) and (is_over or len(ran) >= needed)
        if not self._first.visits:
            # The failing line heads a loop or a branch.
            return is_over and original is not None and run.unknowns <= self._first.unknowns
        before, now = (_own(each.visits, self._first.visits[-1].owner) for each in (self._first, run))
        if run.failure and now and run.failure.index in now[-1].steps:
            now.pop()
        known = [visit for visit in now[: len(before)] if visit.is_known]
        return bool(now) and known[-1:] == now[: len(before)][-1:] and (is_over or len(now) >= len(before))


def _own(visits: list[Visit], owner: str) -> list[Visit]:
    return [visit for visit in visits if visit.owner == owner]


def _identity(step: Step) -> Hashable:
    return step.file, step.line, step.callee, step.scope.layer and step.scope.layer.path


def _alike(run: Run, original: Step) -> list[Step]:
    if original.kind == "python":
        return []
    return [
        step
        for step in run.steps
        if step.callee == original.callee and _identity(step) == _identity(original)
    ]


def _sight(run: Run) -> int:
    """How well a run that did not fail saw the failing statement."""
    steps = [run.steps[index] for visit in run.visits if visit.is_moment for index in visit.steps]
    return bool(run.visits) + any(step.inputs for step in steps)
