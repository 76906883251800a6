"""Repairs of what is handed to what: the wrong variable, the wrong layer, a layer that is never called."""

import ast
from collections.abc import Iterator
from itertools import combinations, pairwise

from jtriage.replay.trace import Step
from jtriage.replay.values import Function, Layer, Site, Tensor
from jtriage.upstream.expressions import Vocabulary
from jtriage.upstream.problem import Flow, Problem, calls_round
from jtriage.upstream.proposals import COMMON, FURTHER, RARE, UNLIKELY, USUAL, Proposal
from jtriage.upstream.sizes import JOINS, are_kin, called, formula, is_data

_NEAR = 3
_MOST_OTHERS = 6


def _near(problem: Problem) -> list[Flow]:
    return [flow for flow in problem.flows if flow.distance <= _NEAR]


def other_variable(problem: Problem) -> Iterator[Proposal]:
    """Likeliest where a result was computed and then never read."""
    read = {id(tensor) for step in problem.trace.steps for tensor in step.inputs}
    for flow in problem.flows:
        for site in problem.mentions(flow.tensor, flow.reader):
            if not isinstance(site.node, ast.Name):
                continue
            variables = problem.variables(site).items()
            named = {id(each): (name, each) for name, each in reversed(variables) if isinstance(each, Tensor)}
            others = [each for each in named.values() if each[1].is_var == flow.tensor.is_var]
            others = [
                each
                for each in others
                if each[0] in site.scope.variables and each[1].shape != flow.tensor.shape
            ]
            for name, other in sorted(others, key=lambda each: id(each[1]) in read)[:_MOST_OTHERS]:
                calls = [
                    flow.reader,
                    *(call for call in calls_round(flow.reader) if call.scope is site.scope),
                ]
                is_beside = any(each is other for call in calls for each in call.inputs)
                if name == "_" or other.shape == (1,) or (flow.distance > _NEAR and id(other) in read):
                    continue
                is_built_for = any(
                    are_kin(size, clash.expected) for size in other.sizes() for clash in problem.clashes
                )
                cost = USUAL - 0.1 if id(other) not in read else RARE + 0.2 * (not is_built_for)
                cost += 2 * UNLIKELY * (is_beside or _is_of_another_sort(problem, flow.tensor, other))
                values = {
                    "name": site.node.id,
                    "shape": flow.tensor.shape,
                    "other": name,
                    "wanted": other.shape,
                }
                change = problem.code[site.file].replace(site.node, name)
                yield Proposal(
                    "other-variable", change, cost + 5 * FURTHER * min(flow.distance, _NEAR), values
                )


def _is_of_another_sort(problem: Problem, tensor: Tensor, other: Tensor) -> bool:
    """Data where a loss has the model's output; elsewhere, indices for values or the reverse."""
    if problem.is_loss:
        return is_data(other) and not is_data(tensor)
    return ("float" in tensor.dtype) != ("float" in other.dtype)


def unjoined_variable(problem: Problem) -> Iterator[Proposal]:
    """A result that nothing reads was left out of a concatenation."""
    for step, distance in _calls(problem):
        items = step.arguments[0].node if called(step) in JOINS and step.arguments else None
        if not isinstance(items, ast.List | ast.Tuple) or not items.elts:
            continue
        file = problem.code[step.file]
        for name, value in step.variables.items():
            if isinstance(value, Tensor) and name != "_" and not file.reads(name, step.line):
                change = file.wrap(items.elts[-1], "", f", {name}")
                values = {"name": problem.label(step), "other": name}
                yield Proposal("unjoined-variable", change, USUAL + FURTHER * distance, values, step)


def _calls(problem: Problem) -> Iterator[tuple[Step, int]]:
    """The steps near the failure, and the calls of the layers that they are in."""
    found: dict[Step, int] = {}
    for step, distance in problem.steps:
        for call in (step, *calls_round(step)) if distance <= _NEAR else ():
            found.setdefault(call, distance)
    return ((call, distance) for call, distance in found.items() if call.scope.users)


def _siblings(problem: Problem, site: Site) -> Iterator[tuple[str, Layer, bool]]:
    """The layers of `self`, and whether the class ever names each."""
    owner = site.scope.variables.get("self")
    for name, layer in owner.attrs.items() if isinstance(owner, Layer) else ():
        if isinstance(layer, Layer) and name.isidentifier():
            yield f"self.{name}", layer, bool(problem.code[site.file].reads(f"self.{name}", site.line))


def other_layer(problem: Problem) -> Iterator[Proposal]:
    for step, distance in _calls(problem):
        node = step.node
        if step.layer and isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
            file = problem.code[step.file]
            for name, layer, is_named in _siblings(problem, step.site):
                if (
                    layer is not step.layer
                    and layer.type == step.layer.type
                    and node.func.attr == step.layer.key
                ):
                    cost = (UNLIKELY + 0.2 if is_named else USUAL) + FURTHER * distance
                    values = {"name": file.text(node.func), "other": name}
                    yield Proposal("other-layer", file.replace(node.func, name), cost, values, step)


def uncalled_layer(problem: Problem) -> Iterator[Proposal]:
    """A pooling, a projection or a flatten that was built and then forgotten."""
    for flow in _near(problem):
        for site in problem.mentions(flow.tensor, flow.reader)[:2]:
            for name, layer, is_named in _siblings(problem, site):
                if not is_named or "Pool" in layer.builtin or "Upsampl" in layer.builtin:
                    change = problem.code[site.file].wrap(site.node, f"{name}(", ")")
                    cost = (RARE + 0.2 if is_named else USUAL) + FURTHER * flow.distance
                    values = {"name": problem.text(site), "other": name}
                    yield Proposal("uncalled-layer", change, cost, values, flow.tensor.step)


def swapped_operands(problem: Problem) -> Iterator[Proposal]:
    for step, distance in _calls(problem):
        given = [each for each in step.arguments if isinstance(each.value, Tensor) and each.node]
        is_ordered = step.layer or step.kind == "module" or called(step) in ("matmul", "bmm", "__matmul__")
        if not is_ordered and not (step is problem.failure and problem.is_loss):
            continue
        for one, other in pairwise(given):
            if one.node and other.node and one.value.shape != other.value.shape:
                file = problem.code[step.file]
                values = {"name": file.text(one.node), "other": file.text(other.node)}
                yield Proposal(
                    "swapped-operands",
                    file.swap(one.node, other.node),
                    USUAL + 0.1 + FURTHER * distance,
                    values,
                )


def swapped_targets(problem: Problem) -> Iterator[Proposal]:
    """Results, or the sizes of a shape, are unpacked in the wrong order."""
    for step, distance in _calls(problem):
        file, named = (
            problem.code[step.file],
            {each.id for each in ast.walk(step.node) if isinstance(each, ast.Name)},
        )
        for node in ast.walk(step.scope.node) if step.scope.node else ():
            targets = node.targets[0] if isinstance(node, ast.Assign) and node.lineno < step.line else None
            if not isinstance(targets, ast.Tuple) or isinstance(getattr(node, "value", None), ast.Tuple):
                continue
            if len(names := [file.text(each) for each in targets.elts]) == 4 and named & set(names):
                for order in ((0, 3, 1, 2), (0, 2, 3, 1)):
                    text = ", ".join(names[at] for at in order)
                    yield Proposal(
                        "unpacked-order", file.replace_all(targets.elts, text), RARE - 0.3, {"code": text}
                    )
            for one, other in combinations(targets.elts[:_MOST_OTHERS], 2):
                values = {"name": file.text(one), "other": file.text(other)}
                if named & set(values.values()):
                    yield Proposal(
                        "swapped-operands", file.swap(one, other), RARE - 0.2 + FURTHER * distance, values
                    )


def other_product(problem: Problem) -> Iterator[Proposal]:
    """`*` for a matrix product."""
    node = problem.failure.node
    if isinstance(node, ast.BinOp) and called(problem.failure) in ("__mul__", "__matmul__"):
        file, sign = problem.code[problem.failure.file], "@" if isinstance(node.op, ast.Mult) else "*"
        values = {"name": problem.label(problem.failure), "other": sign}
        yield Proposal("other-function", file.between(node.left, node.right, "*@", sign), RARE - 0.2, values)


def unpassed_argument(problem: Problem) -> Iterator[Proposal]:
    """A block is built without the `stride` or the `downsample` that was made for it."""
    blocks = dict.fromkeys(call.layer for step, _ in _calls(problem) for call in calls_round(step))
    for layer in filter(None, blocks):
        site, constructor = layer.made, getattr(layer.cls, "attrs", {}).get("__init__")
        if site and isinstance(site.node, ast.Call) and isinstance(constructor, Function):
            names = [each.arg for each in constructor.node.args.args[1 + len(site.node.args) :]]
            passed = {each.arg for each in site.node.keywords}
            for name in (name for name in names if name in layer.variables and name not in passed):
                change = problem.code[site.file].add_argument(site.node, f"{name}={name}")
                yield Proposal("unpassed-argument", change, USUAL, {"name": layer.label, "other": name})


def shortcut_condition(problem: Problem) -> Iterator[Proposal]:
    """A block has a projection for its shortcut, but builds it for only one of the two reasons."""
    block = problem.failure.scope.layer
    if not block or len(problem.clashes) != 2:
        return
    inner = [step.layer.made for step, _ in problem.steps if step.layer and step.scope.layer is block]
    own = next(filter(None, inner), None)
    while own and own.scope.function != "__init__":
        own = own.scope.call
    for site in filter(None, (own, block.made)):
        file, names = problem.code[site.file], _compared(problem, site)
        for node in ast.walk(site.scope.node) if site.scope.node and names else ():
            if isinstance(node, ast.If | ast.IfExp) and "conv" in ast.unparse(node).lower():
                body = node.body if isinstance(node, ast.If) else [node.body]
                builds = any("conv" in ast.unparse(each).lower() for each in body)
                added = f" or {' != '.join(names)}" if builds else f" and {' == '.join(names)}"
                yield Proposal(
                    "shortcut-condition", file.wrap(node.test, "", added), COMMON, {"name": block.label}
                )


def _compared(problem: Problem, site: Site) -> list[str]:
    """The two widths, or the stride and 1."""
    words, clash = Vocabulary(problem, site), problem.clashes[0]
    if clash.axis != 1:
        return next(([name.text, "1"] for name in words.names if "stride" in name.text), [])
    sizes = (clash.expected, clash.given)
    block = problem.failure.scope.layer
    passed = (
        {each.value: each.node for each in block.arguments[:1] if isinstance(each.value, int)}
        if block and site is block.made
        else {}
    )
    names = [
        problem.code[site.file].text(node) if (node := passed.get(size)) else _named(words, size)
        for size in sizes
    ]
    return [] if any(name.isdigit() for name in names) else names


def _named(words: Vocabulary, size: int) -> str:
    text = words.phrase(formula(size)).text
    return (text.isdigit() and words.equal(size)) or text
