"""Repairs of a height or a width: the stride, padding or kernel of a layer, and resizing."""

import ast
from collections.abc import Iterator

from jtriage.model.ops import Flaw
from jtriage.replay.trace import Argument, Step
from jtriage.replay.values import Layer, Number, Site, Tensor
from jtriage.upstream.code import Change
from jtriage.upstream.expressions import Vocabulary
from jtriage.upstream.problem import Clash, Problem, integers, settings
from jtriage.upstream.proposals import COMMON, FURTHER, RARE, UNLIKELY, USUAL, Proposal
from jtriage.upstream.reaching import Goal, reach
from jtriage.upstream.sizes import JOINS, Term, ancestry, called, formula, key

_RESIZES = ("interpolate", "upsample", "resize")
_MOST_LAYERS = 6
_SHRUNK = (Flaw.OUTPUT_SIZE, Flaw.WINDOW)

#: A setting, its value, and the cost of that.
Option = tuple[str, int, float]


def window(problem: Problem) -> Iterator[Proposal]:
    """Two branches come out at different sizes, or a map has shrunk to nothing."""
    base = RARE if problem.is_layer and problem.flaw not in _SHRUNK else 0
    for step, distance in _resizing_steps(problem):
        layer = step.layer
        if layer and layer.made and layer.made.scope.users:
            for name, value, cost in _options(layer):
                values = {"name": layer.label, "setting": name, "had": _setting(layer, name), "wanted": value}
                goal = Goal(Term(0), Term(value), name, base + cost + FURTHER * distance, values, step)
                yield from _set(problem, layer, name, goal._replace(kind=_KINDS[name]))


def whole_map_pooling(problem: Problem) -> Iterator[Proposal]:
    """An average whose window was meant to be the whole map, of a larger image."""
    layer = problem.failure.layer
    if not (layer and layer.made and problem.flaw in _SHRUNK and layer.builtin == "AvgPool2d"):
        return
    if nn := problem.jittor(layer.made, "nn"):
        change = problem.code[layer.made.file].replace(layer.made.node, f"{nn}.AdaptiveAvgPool2d(1)")
        values = {"name": layer.label, "shape": problem.failure.inputs[0].shape}
        yield Proposal("whole-map-pooling", change, COMMON, values)


_KINDS = {
    "stride": "stride",
    "scale_factor": "stride",
    "padding": "padding",
    "output_padding": "padding",
    "kernel_size": "kernel",
}


def _resizing_steps(problem: Problem) -> list[tuple[Step, int]]:
    """On each side, the last layers that the clashing size passed through."""
    if problem.flaw in _SHRUNK:
        return [each for each in problem.steps if _has_window(each[0])][:_MOST_LAYERS]
    sides = [ancestry(clash.given) for clash in problem.clashes]
    shared = set(map(key, sides[0])) & set(map(key, sides[1])) if len(sides) == 2 else set()
    found = []
    for links in sides:
        axes = [link.axis for link in links if link.axis and link.axis[1] > 1 and key(link) not in shared]
        steps = dict.fromkeys(tensor.step for tensor, _ in axes if tensor.step and _has_window(tensor.step))
        found += [(step, distance) for distance, step in enumerate(steps)][:_MOST_LAYERS]
    return found


def _has_window(step: Step) -> bool:
    return step.layer is not None and any(word in called(step) for word in ("Conv", "Pool", "Upsampl"))


def _setting(layer: Layer, name: str) -> int:
    given = settings(layer).get(name)
    if found := integers(given.value if given else None):
        return int(found[0])
    if name == "stride" and "Pool" in layer.builtin:
        return _setting(layer, "kernel_size")
    return int(name in ("stride", "dilation", "scale_factor", "kernel_size"))


def _options(layer: Layer) -> Iterator[Option]:
    """The values with which such a layer keeps a size, or scales it exactly."""
    if "Upsampl" in layer.builtin:
        yield from (("scale_factor", value, 0.3) for value in (2, 4, 8))
        return
    if "Adaptive" in layer.builtin:
        return
    kernel, stride, padding = (_setting(layer, name) for name in ("kernel_size", "stride", "padding"))
    if "Transpose" in layer.builtin:
        left_over = stride + 2 * padding - kernel
        yield from [("output_padding", left_over, 0)] if 0 <= left_over < stride else []
        yield from [("padding", (kernel - stride + 1) // 2, 0)] if kernel >= stride else []
        yield "kernel_size", stride + 2 * padding, 0.3
    else:
        same = _setting(layer, "dilation") * (kernel - 1) // 2
        yield "padding", same, -0.1
        yield "kernel_size", 2 * padding + 1, 0.5
    yield from (("stride", value, 0.1 + 0.2 * (value == 1 and kernel == 1)) for value in (1, 2))
    yield "stride", 4, 0.1 + COMMON * (kernel < 4)  # a smaller kernel would skip most of the map
    strides = [
        value for name, value in layer.variables.items() if "stride" in name and value not in (1, 2, 4)
    ]
    yield from (("stride", value, 0.1) for value in integers(strides))


def _set(problem: Problem, layer: Layer, name: str, goal: Goal) -> Iterator[Proposal]:
    site, given, value = layer.made, settings(layer).get(name), goal.wanted.size
    if not site or not isinstance(site.node, ast.Call) or _setting(layer, name) == value:
        return
    file, (text, cost) = problem.code[site.file], _named(problem, layer, site, name, value)
    if given is None:
        yield _proposal(goal, file.add_argument(site.node, f"{name}={text}"), cost - 0.1)
    elif given.node is not None:
        is_pair = isinstance(given.node, ast.Tuple | ast.List)
        is_literal = is_pair or isinstance(given.node, ast.Constant)
        change = file.replace(given.node, f"({text}, {text})" if is_pair else text)
        if given.keyword == "stride" and text == "1" and "Conv" in layer.builtin:
            change = file.drop_keyword(site.node, name)
        yield _proposal(goal, change, cost + 0.3 * (not is_literal))
        if isinstance(given.value, Number) and not is_literal:
            yield from reach(problem, goal._replace(had=formula(given.value), cost=goal.cost + 0.3))


def _proposal(goal: Goal, change: Change, cost: float) -> Proposal:
    return Proposal(goal.kind, change, goal.cost + cost, goal.values, goal.culprit)


def _named(problem: Problem, layer: Layer, site: Site, name: str, value: int) -> tuple[str, float]:
    """By the block's own `stride`, or by the kernel or the dilation that a padding follows from."""
    for each in Vocabulary(problem, site).names:
        if each.value == value and name.split("_")[0] in each.text:
            return each.text, COMMON
    if name == "padding" and "Transpose" not in layer.builtin:
        kernel, dilation = (
            _variable(problem, site, settings(layer).get(each)) for each in ("kernel_size", "dilation")
        )
        if dilation and _setting(layer, "kernel_size") == 3:
            return dilation, COMMON
        if kernel and _setting(layer, "dilation") == 1:
            return f"{kernel} // 2", COMMON
    return str(value), USUAL


def _variable(problem: Problem, site: Site, given: Argument | None) -> str | None:
    node = given.node if given and isinstance(given.value, int) else None
    return (
        problem.code[site.file].text(node)
        if isinstance(node, ast.Name | ast.Attribute | ast.Subscript)
        else None
    )


def resize(problem: Problem) -> Iterator[Proposal]:
    """A map that was scaled up misses the size of the one that it is joined to."""
    for clash in problem.clashes:
        other = clash.expected.axis[0] if isinstance(clash.expected, Number) and clash.expected.axis else None
        step = _scaled_by(clash)
        is_map = other and len(other.shape) in (4, 4 - problem.is_loss)  # a map of labels has no channels
        if not (other and step and is_map and clash.axis > 1 and len(clash.tensor.shape) == 4):
            continue
        is_odd = abs(clash.given - clash.expected) < clash.given / 2 and clash.given < clash.expected
        values = {"name": problem.label(step), "had": clash.given, "wanted": clash.expected}
        names = [name for name, value in step.variables.items() if value is other]
        file = problem.code[step.file]
        if called(step) in _RESIZES and isinstance(step.node, ast.Call):
            for name in names[:1]:
                change = file.replace_keyword(step.node, "scale_factor", f"size={_sides(name, other)}")
                yield Proposal("resize-to-match", change, COMMON if is_odd else USUAL, values, step)
            for given in step.arguments:
                if given.keyword == "scale_factor" and isinstance(given.value, Number) and not is_odd:
                    scale = Term(given.value * clash.expected // clash.given)
                    yield from reach(
                        problem, Goal(formula(given.value), scale, "produced-size", -0.1, values, step)
                    )
        for change in _resized(problem, clash.tensor, other):
            yield Proposal("resize-to-match", change, RARE - 0.2 if is_odd else UNLIKELY + 0.3, values, step)


def _sides(name: str, tensor: Tensor) -> str:
    return f"{name}.shape[{len(tensor.shape) - 2}:]"


def _scaled_by(clash: Clash) -> Step | None:
    for link in ancestry(clash.given):
        step = link.axis[0].step if link.axis else None
        if step and step.inputs and step.inputs[0].shape[2:] != step.outputs[0].shape[2:]:
            return (
                step
                if step.inputs[0].shape[2:] < step.outputs[0].shape[2:] and called(step) not in JOINS
                else None
            )
    return None


def _resized(problem: Problem, tensor: Tensor, other: Tensor) -> Iterator[Change]:
    failure = problem.failure
    names = [name for name, value in failure.variables.items() if value is other]
    nn = problem.jittor(failure.site, "nn")
    for site in problem.mentions(tensor, failure)[: len(names) and bool(nn)]:
        after = f', size={_sides(names[0], other)}, mode="bilinear")'
        yield problem.code[site.file].wrap(site.node, f"{nn}.interpolate(", after)
