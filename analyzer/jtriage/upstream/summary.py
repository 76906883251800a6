"""What is wrong, in the program's own names and numbers."""

from collections.abc import Iterator, Mapping
from math import prod
from pathlib import PurePath

from jtriage.engine.calls import layers
from jtriage.model.capture import Saying
from jtriage.model.ops import Flaw
from jtriage.replay.settings_files import holds_settings, key_of
from jtriage.replay.values import Tensor
from jtriage.upstream.failing import OpenCall
from jtriage.upstream.problem import Clash, Problem, written_sizes
from jtriage.upstream.sizes import JOINS, RECURRENT, RESHAPES, called, history, maker_of, origin, sources

_OF_TWO_OPERANDS = {Flaw.INNER_SIZE: "product-sizes", Flaw.CONCAT_SIZE: "join-sizes"}


def saying(id: str, values: Mapping[str, object]) -> Saying:
    """With values that JSON can hold."""
    return Saying(id, {name: _plain(value) for name, value in values.items()})


def _plain(value: object) -> object:
    if isinstance(value, tuple | list):
        return [_plain(each) for each in value]
    return int(value) if isinstance(value, int) else value


def summary(problem: Problem, clash: Clash | None) -> tuple[Saying, ...]:
    return tuple(saying(*each) for each in (*_fault(problem), *_history(problem, clash), *_settings(problem)))


def summary_of_layer(found: OpenCall) -> tuple[Saying, ...]:
    """From the snapshot alone."""
    misfit = layers.misfit(found.layer.type, found.attrs, found.applied) if found.applied else None
    if not misfit or not found.applied:
        return ()
    shape = found.applied.op.inputs[misfit.input].shape
    values = {"name": found.name, "setting": f"{misfit.argument}={misfit.value}", "shape": shape}
    return (saying("built-for-other", {**values, "given": misfit.fitting}),)


def _fault(problem: Problem) -> Iterator[tuple[str, Mapping[str, object]]]:
    failure, clashes = problem.failure, problem.clashes
    given, name = failure.inputs, problem.label(failure)
    shapes = [each.shape for each in given]
    if problem.is_loss and len(given) > 1:
        yield "loss-shapes", {"name": name, "output": shapes[0], "target": shapes[1]}
    elif len(clashes) == 2:
        one, other = (each.tensor.shape for each in clashes)
        id = _OF_TWO_OPERANDS.get(problem.flaw or Flaw.BROADCAST, "operand-sizes")
        yield id, {"name": name, "one": one, "other": other, "a": clashes[0].given, "b": clashes[1].given}
    elif clashes:
        clash = clashes[0]
        values = {"name": name, "expected": clash.expected, "given": clash.given, "shape": clash.tensor.shape}
        yield _takes(problem, clash), {**values, "axis": clash.axis}
    elif called(failure) in RESHAPES and given:
        yield (
            "reshape-sizes",
            {"name": name, "shape": shapes[0], "count": prod(shapes[0]), "sizes": written_sizes(failure)},
        )
    elif failure.callee == "unpack":
        value, names = (each.value for each in failure.arguments)
        unpacked = value.shape if isinstance(value, Tensor) else tuple(value)
        yield "unpacked-rows" if given else "unpacked-shape", {"shape": unpacked, "count": names}
    elif failure.callee in ("assert", "raise") and len(sizes := written_sizes(failure)) == 2:
        yield "checked-sizes", {"line": failure.line, "a": sizes[0], "b": sizes[1]}
    elif problem.flaw is Flaw.RANK and len(given) == 1 and problem.refusal:
        ranks = [each for each in problem.refusal.numbers if each != len(shapes[0])]
        yield from [("takes-rank", {"name": name, "shape": shapes[0], "expected": ranks[0]})] if ranks else []
    elif given:
        is_small = problem.flaw in (Flaw.OUTPUT_SIZE, Flaw.WINDOW)
        yield (
            ("too-small", {"name": name, "shape": shapes[0]})
            if is_small
            else ("refuses", {"name": name, "shapes": shapes[:2]})
        )


def _takes(problem: Problem, clash: Clash) -> str:
    if not problem.is_layer or clash.tensor is not problem.failure.inputs[0]:
        return "takes-size"
    if called(problem.failure).startswith(("Conv", "BatchNorm", "InstanceNorm", "GroupNorm")):
        return "takes-channels"
    return "takes-features" if clash.axis == len(clash.tensor.shape) - 1 else "takes-size"


def _history(problem: Problem, clash: Clash | None) -> Iterator[tuple[str, Mapping[str, object]]]:
    step = maker_of(clash.given) if clash else None
    if not (clash and step and step.inputs):
        return
    parts = sources(origin(clash.given))
    values = {"size": clash.given, "name": problem.label(step), "shape": step.inputs[0].shape}
    if called(step) in JOINS and sum(parts) == clash.given:
        yield "from-join", {**values, "parts": " + ".join(str(int(each)) for each in parts)}
    elif (
        called(step) in (*RESHAPES, "flatten", "Flatten")
        and len(parts) > 1
        and all(each.axis for each in parts)
    ):
        yield "from-flatten", values
    elif called(step) in RECURRENT and len(parts) == 1 and clash.given == 2 * parts[0]:
        yield "from-both-directions", {**values, "half": parts[0]}
    elif step.layer and problem.is_layer:
        yield "from-layer", values


def _settings(problem: Problem) -> Iterator[tuple[str, Mapping[str, object]]]:
    """The clashing sizes that stand in a JSON or YAML file."""
    for size in (size for clash in problem.clashes[:1] for size in clash):
        for site in (link.site for link in history(size) if link.site and holds_settings(link.site.file)):
            if site.scope.node and (key := key_of(site.scope.node, site.node)):
                yield "from-settings", {"size": size, "key": key, "file": PurePath(site.file).name}
