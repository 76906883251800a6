"""The places from which a replay can start, from the top of the program down to the failing statement."""

import ast
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from jtriage.model.snapshot import LayerCall, LayerValue, LiveFrame
from jtriage.replay import imports, statements
from jtriage.replay.record import Record
from jtriage.replay.revival import frame_scope, placeholder
from jtriage.replay.run import FUEL, Call, Halt, OutOfBudgetError, Run
from jtriage.replay.sources import Sources, definition, nesting
from jtriage.replay.trace import Argument, Reach
from jtriage.replay.values import Site

#: How many of the statements before a frame's current one are tried as a start, besides its block's first.
_LOOK_BACK = 3


class Start(NamedTuple):
    reach: Reach
    begin: Callable[[Run], object]


def starts(record: Record, sources: Sources) -> Iterator[Start]:
    frames = record.frames
    if not frames:
        return
    if frames[0].function == "<module>":
        yield Start("program", lambda run: imports.load(run, frames[0].file))
    outside = next((i for i, frame in enumerate(frames) if _is_of_open_layer(record, frame)), len(frames))
    for frame in frames[:outside]:
        for line in _start_lines(sources, frame):
            is_bare = frame is frames[-1] and not record.open and line == _statement_line(sources, frame)
            if not is_bare:
                yield Start("step", partial(_resume, frame, line, True))
    yield from (Start("model", partial(_call, call, True)) for call in record.open if _is_users(record, call))
    for frame in frames[:outside][-1:]:
        yield from (
            Start("layer", partial(_resume, frame, line, False)) for line in _start_lines(sources, frame)[:-1]
        )
    yield from (
        Start("layer", partial(_call, call, False)) for call in record.open if _is_users(record, call)
    )
    for frame in frames[outside:]:
        yield from (
            Start("layer", partial(_resume, frame, line, False)) for line in _start_lines(sources, frame)[:-1]
        )
    yield Start("statement", partial(_resume, frames[-1], _statement_line(sources, frames[-1]), False))
    yield from (
        Start("statement", partial(_call, call, False)) for call in record.open if not _is_users(record, call)
    )


def _is_of_open_layer(record: Record, frame: LiveFrame) -> bool:
    return any(frame.variables.get("self") == LayerValue(call.layer) for call in record.open)


def _is_users(record: Record, call: LayerCall) -> bool:
    """Whether its own code is on the stack, or that of a layer inside it."""
    inner = record.open[record.open.index(call) :]
    return any(
        frame.variables.get("self") == LayerValue(each.layer) for each in inner for frame in record.frames
    )


def _statement_line(sources: Sources, frame: LiveFrame) -> int:
    tree = sources.tree(frame.file)
    around = nesting(tree, frame.line) if tree else []
    return around[-1].lineno if around else frame.line


def _start_lines(sources: Sources, frame: LiveFrame) -> list[int]:
    """In the innermost loop's body, or the function's. A name may have been rebound since an early one."""
    tree = sources.tree(frame.file)
    if tree is None or (frame.function.startswith("<") and frame.function != "<module>"):
        return []
    function = definition(tree, frame.line)
    loops = [node for node in nesting(function, frame.line)[:-1] if isinstance(node, ast.For | ast.While)]
    current = _statement_line(sources, frame)
    lines = [node.lineno for node in (loops[-1] if loops else function).body if node.lineno < current]
    first = lines[:1] if loops or function is not tree else []
    return list(dict.fromkeys([*first, *lines[-_LOOK_BACK:], current]))


def _prepare(run: Run, rebuilds: bool) -> None:
    """Runs up to the failure without calling a layer, for the definitions, the settings and the models."""
    run.is_muted, fuel = True, run.fuel
    for frame in run.record.frames:
        run.fuel = FUEL // 3
        with suppress(Halt, OutOfBudgetError):
            imports.load(run, frame.file)
    run.fuel = fuel
    run.is_muted, run.rebuilds = False, rebuilds
    if not rebuilds:
        run.twins.clear()
        run.layers.clear()


def _resume(frame: LiveFrame, line: int, rebuilds: bool, run: Run) -> None:
    _prepare(run, rebuilds)
    _revive_top(run)
    scope = frame_scope(run, frame)
    run.layer = scope.layer
    run.paired.clear()  # the statements that follow may build them again
    if isinstance(scope.node, ast.FunctionDef | ast.Module):
        statements.resume(run, scope.node.body, scope, line)


def _revive_top(run: Run) -> None:
    """The outermost model gives the layers below it their paths."""
    for frame in run.record.frames:
        if frame.function == "<module>":
            frame_scope(run, frame)
    for call in run.record.open:
        run.revive(LayerValue(call.layer))


def _call(call: LayerCall, rebuilds: bool, run: Run) -> None:
    _prepare(run, rebuilds)
    _revive_top(run)
    frames = run.record.frames
    inner = [LayerValue(each.layer) for each in run.record.open[run.record.open.index(call) :]]
    entered = next((i for i, frame in enumerate(frames) if frame.variables.get("self") in inner), len(frames))
    caller = frames[max(entered - 1, 0)]
    arguments = [Argument(run.revive(value)) for value in call.inputs]
    arguments += [Argument(run.revive(value), None, name) for name, value in call.keywords.items()]
    site = Site(placeholder(caller.line), frame_scope(run, caller))
    run.call(run.revive(LayerValue(call.layer)), Call(site, arguments))
