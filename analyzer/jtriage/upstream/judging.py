"""What speaks for or against an edit, besides that the program then runs."""

from collections import Counter
from collections.abc import Hashable, Iterator
from itertools import accumulate, pairwise
from math import prod
from operator import mul

from jtriage.engine.calls.functions import is_loss
from jtriage.replay.trace import Step, Trace
from jtriage.replay.values import Layer, Tensor, tensors
from jtriage.upstream.code import Code, references
from jtriage.upstream.problem import Problem, calls_round, integers, is_in_model
from jtriage.upstream.proposals import RARE, UNLIKELY, USUAL, Proposal
from jtriage.upstream.repairs.losses import takes_classes
from jtriage.upstream.sizes import RECURRENT, RESHAPES, are_kin, called

_ARITHMETIC = frozenset(
    f"__{i}{name}__" for name in ("add", "sub", "mul", "truediv", "eq") for i in ("", "i")
)
#: These are meant to rebuild more layers than one.
_OF_MANY_LAYERS = ("swapped-arguments", "stale-width")
_FILLED = ("zeros", "ones", "full", "arange", "eye", "empty")


def cost_of_names(code: Code, proposal: Proposal) -> float:
    """A slip leaves the name that was meant unread. A repair reads it, and leaves no other unread."""
    first = proposal.change[0]
    file = code[first.file]
    old = sum((references(code.old_text(splice)) for splice in proposal.change), Counter[str]())
    new = sum((references(splice.text) for splice in proposal.change), Counter[str]())
    known = {name for name in old + new if file.binds(name.partition(".")[0].partition("[")[0])}
    orphans = [
        name for name, count in (old - new).items() if name in known and file.reads(name, first.line) <= count
    ]
    adopted = [name for name in new - old if name in known and not file.reads(name, first.line)]
    adopted = [name for name in adopted if file.binds(name)]
    return 0.8 * (bool(orphans) and not proposal.deliberate) - 0.35 * bool(adopted)


def cost_of_effects(problem: Problem, proposal: Proposal, after: Trace) -> float:
    """Other layers that are rebuilt, data that is changed, and errors that are only silenced."""
    before = problem.trace
    built = {layer.path: layer for layer in after.layers}
    pairs = [(layer, built[layer.path]) for layer in before.layers if layer.path in built]
    rebuilt = {_line(old) for old, new in pairs if old.builtin and _sizes(old) != _sizes(new)}
    cost = min(0.3 * max(len(rebuilt) - 1, 0), USUAL) * (proposal.kind not in _OF_MANY_LAYERS)
    if not proposal.deliberate:
        changed = {name for (_, name, shape) in _data(before) - _data(after)}
        cost += 0.3 if changed and changed <= set(_FILLED) else 3 * USUAL * bool(changed)
    ran = {(step.file, step.line) for step in before.steps if not step.failed and _silences(step)}
    edited = {splice[:2] for splice in proposal.change} | {(problem.failure.file, problem.failure.line)}
    touched = [step for step in after.steps if (step.file, step.line) in edited - ran]
    return cost + 2 * UNLIKELY * (proposal.kind != "every-pair" and any(map(_silences, touched)))


def _line(layer: Layer) -> Hashable:
    return layer.made and (layer.made.file, layer.made.line)


def _sizes(layer: Layer) -> list[int]:
    return integers([each.value for each in layer.arguments])


def _data(trace: Trace) -> set[tuple[Hashable, str, tuple[int, ...]]]:
    """What the program makes from nothing, outside its models."""
    return {
        ((step.file, step.line), called(step), tensor.shape)
        for step in trace.steps
        if (step.kind == "batch" or not step.inputs) and not is_in_model(step)
        for tensor in step.outputs
    }


def _silences(step: Step) -> bool:
    """It runs, but broadcasts both ways, compares unlike things or cuts across axes."""
    given, gave = [each.shape for each in step.inputs], [each.shape for each in step.outputs]
    if not gave or not given:
        return False
    if step.applied and is_loss(step.applied.op) and len(given) > 1:
        if takes_classes(step):
            return prod(given[0]) != prod(given[1]) * given[0][min(1, len(given[0]) - 1)]
        return given[0] != given[1]
    if called(step) in RECURRENT:
        return any(len(shape) != len(given[0]) for shape in given)
    if called(step) in _ARITHMETIC:
        return prod(gave[0]) > max(map(prod, given))
    if called(step) in RESHAPES:
        cuts = sorted({*accumulate(given[0], mul), *accumulate(gave[0], mul)} - {0})
        return any(later % earlier for earlier, later in pairwise(cuts))
    return False


def oddities(trace: Trace) -> dict[Hashable, float]:
    """What a sound program seldom does, with costs. One counts only where another repair is free of it."""
    return dict((*_unread(trace), *_lost_batches(trace), *_batches_as_steps(trace), *_outer(trace)))


def _unread(trace: Trace) -> Iterator[tuple[Hashable, float]]:
    read = {id(each) for step in trace.steps for each in step.inputs}
    read |= {id(each) for call in trace.modules for each in tensors(call.result)}
    for step in trace.steps if trace.ending == "finished" else ():
        if step.within and step.outputs and step.layer and read.isdisjoint(map(id, step.outputs)):
            yield ("unread", step.file, step.line), USUAL


def _lost_batches(trace: Trace) -> Iterator[tuple[Hashable, float]]:
    # A recurrent layer may take its batch on the second axis, and on the CPU gives it there in any case.
    places = 1 + any(called(step) in RECURRENT for step in trace.steps)
    for call in trace.modules:
        given, gave = call.inputs, call.outputs
        if call.within is None and given and gave and not _keeps_batch(given[0], gave[0], places):
            yield (
                ("batch", call.file, call.line),
                0.3 if set(given[0].shape[:1]) & set(gave[0].shape) else RARE,
            )


def _keeps_batch(given: Tensor, gave: Tensor, places: int) -> bool:
    return given.shape[:1] == gave.shape[:1] or not set(given.shape[:places]).isdisjoint(gave.shape[:places])


def _batches_as_steps(trace: Trace) -> Iterator[tuple[Hashable, float]]:
    for step in trace.steps:
        if called(step) in RECURRENT and step.layer and not step.layer.attrs.get("batch_first"):
            top = [step, *calls_round(step)][-1]
            given = [each.inputs[0] for each in (top, step) if each.inputs and each.inputs[0].shape]
            if len(given) == 2 and are_kin(given[0].size(0), given[1].size(0)):
                yield ("steps", step.file, step.line), 0.3


def _outer(trace: Trace) -> Iterator[tuple[Hashable, float]]:
    return ((("silenced", step.file, step.line), RARE) for step in trace.steps if _silences(step))


def outline(trace: Trace) -> Hashable:
    """Two edits with the same outline are one repair, made in two places."""
    steps = [step for step in trace.steps if step.layer or len(step.inputs) > 1]
    return tuple((step.callee, *(each.shape for each in (*step.inputs, *step.outputs))) for step in steps)
