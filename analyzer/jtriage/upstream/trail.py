"""The few steps that show how a wrong shape reached the failing call."""

from collections.abc import Hashable, Iterator

from jtriage.model.capture import Saying, Stage
from jtriage.model.report import SourceLine
from jtriage.replay.trace import Step
from jtriage.replay.values import Number, Tensor
from jtriage.upstream.failing import MOST_STAGES
from jtriage.upstream.problem import Clash, Problem, changes_shape, settings
from jtriage.upstream.sizes import JOINS, ancestry, called, key, maker_of, origin, sources

_MOST_SHAPES = 4
_BEFORE_ENTRY = 2


def trail(problem: Problem, clash: Clash | None, culprit: Step | None) -> tuple[Stage, ...]:
    failure = problem.failure
    entry = culprit or (maker_of(clash.given) if clash else None)
    if not any(step is entry for step, _ in problem.steps):
        entry = None
    marked = {key(link) for link in ancestry(*(each.given for each in problem.clashes))}
    stages = [
        Stage(
            problem.label(step),
            tuple(tensor.shape for tensor in step.outputs[:1]),
            _place(step),
            _marks(step.outputs[:1], marked),
            _entry_note(step, clash) if step is entry else None,
            entered=step is entry,
        )
        for step in _shown(problem, clash, entry)
    ]
    given = failure.inputs[:_MOST_SHAPES]
    shapes, note = tuple(each.shape for each in given), _built_note(problem)
    last = Stage(problem.label(failure), shapes, _place(failure), _marks(given, marked), note, failing=True)
    return (*stages, last) if shapes else tuple(stages)


def _place(step: Step) -> SourceLine | None:
    return SourceLine(step.file, step.line) if step.scope.users else None


def _marks(tensors: list[Tensor], marked: set[Hashable]) -> tuple[tuple[int, int], ...]:
    return tuple(
        (position, axis)
        for position, tensor in enumerate(tensors)
        for axis, size in enumerate(tensor.sizes())
        if key(size) in marked
    )


def _behind(step: Step | None) -> Iterator[Step]:
    """Back along first operands, the steps that gave a new shape. A Var's array is no step of its own."""
    while step:
        if changes_shape(step) and step.outputs:
            yield step
        step = step.inputs[0].step if step.inputs else None


def _shown(problem: Problem, clash: Clash | None, entry: Step | None) -> list[Step]:
    """By importance: where it entered, what made each operand, the way between, and what came before."""
    failure, readers = problem.failure, {flow.tensor.step: flow.reader for flow in reversed(problem.flows)}
    between, step = [], entry
    while step and (step := readers.get(step)) and step is not failure:
        between += [step] if changes_shape(step) else []
    operands = [each.tensor for each in problem.clashes] or failure.inputs[:2]
    operands = operands or [flow.tensor for flow in problem.flows[:1]]  # whose shape Python refused
    makers = [step for each in operands for step in list(_behind(each.step))[:1]]
    start = (
        entry
        if entry and entry is not failure
        else (clash.tensor.step if clash else next(iter(makers), None))
    )
    parts = [
        step
        for each in (start.inputs if called(start) in JOINS and start else ())
        for step in list(_behind(each.step))[:1]
    ]
    before = [step for step in _behind(start) if step is not start][:_BEFORE_ENTRY]
    wanted = dict.fromkeys(
        step for step in (entry, *makers, *parts, *between, *before) if step and step is not failure
    )
    return sorted(list(wanted)[: MOST_STAGES - 1], key=lambda step: step.index)


def _entry_note(step: Step, clash: Clash | None) -> Saying:
    if clash is None or maker_of(clash.given) is not step:
        return Saying("note-entered", {})
    parts = [int(each) for each in sources(origin_axis(clash.given))]
    if len(parts) > 1:
        sign = " + " if called(step) in JOINS else " * "
        return Saying("note-made-of", {"parts": sign.join(map(str, parts)), "size": int(clash.given)})
    return Saying("note-size", {"size": int(clash.given)})


def origin_axis(size: int) -> int:
    """The earliest axis that has it, or the size itself."""
    found = origin(size)
    return found if isinstance(found, Number) and found.axis else size


def built_with(problem: Problem) -> str | None:
    """The constructor's argument that the input is at odds with, as `in_channels=16`."""
    layer = problem.failure.layer
    for name, argument in settings(layer).items() if layer and problem.clashes else ():
        if argument.value == problem.clashes[0].expected and not name.isdigit():
            return f"{name}={int(argument.value)}"
    return None


def _built_note(problem: Problem) -> Saying | None:
    setting = built_with(problem) if problem.is_layer and len(problem.clashes) == 1 else None
    return Saying("note-built", {"setting": setting}) if setting else None
