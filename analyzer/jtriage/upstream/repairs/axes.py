"""Repairs of a call that is there: its axis, its keepdims, its subscript, or that it is there at all."""

import ast
from collections.abc import Iterator
from itertools import combinations, permutations

from jtriage.replay.trace import Argument, Step
from jtriage.replay.values import Tensor
from jtriage.upstream.code import Change, File
from jtriage.upstream.problem import Problem, integers, written_sizes
from jtriage.upstream.proposals import CERTAIN, COMMON, FURTHER, RARE, UNLIKELY, USUAL, Proposal
from jtriage.upstream.sizes import JOINS, RECURRENT, called

REDUCTIONS = ("sum", "mean", "max", "min", "prod", "norm", "std", "var", "argmax", "argmin")
_REORDERINGS = ("permute", "transpose", "swapaxes")
_ADDING = ("unsqueeze", "expand_dims", "stack")
_WITH_AXIS = (
    *REDUCTIONS,
    *JOINS,
    *_ADDING,
    "squeeze",
    "flatten",
    "Flatten",
    "chunk",
    "split",
    "softmax",
    "gather",
)
_AXIS_NAMES = ("dim", "dims", "axis", "start_dim")
_NEAR = 8


def _near(problem: Problem, names: tuple[str, ...]) -> Iterator[tuple[Step, File, float]]:
    for step, distance in problem.steps:
        if called(step) in names and step.inputs and step.scope.users and distance <= _NEAR:
            yield step, problem.code[step.file], FURTHER * distance


def _axis_argument(step: Step) -> Argument | None:
    given = step.layer.arguments if step.layer else step.arguments[1:]
    named = [each for each in given if each.keyword in _AXIS_NAMES]
    unnamed = [each for each in given if each.keyword is None and integers(each.value)]
    return next(iter(named or unnamed[called(step) in ("chunk", "split") :]), None)


def other_axis(problem: Problem) -> Iterator[Proposal]:
    for step, file, cost in _near(problem, _WITH_AXIS):
        name, given = called(step), _axis_argument(step)
        rank = len(step.inputs[0].shape) + (name in _ADDING)
        site = step.layer.made if step.layer else step.site
        if (
            not site
            or not isinstance(site.node, ast.Call)
            or (name == "softmax" and step is not problem.failure)
        ):
            continue
        file, cost = (
            problem.code[site.file],
            cost + (COMMON + 0.1 if step is problem.failure else USUAL + 0.1),
        )
        for change, axis, more in _axis_changes(step, file, site.node, given, rank):
            values = {"name": problem.label(step), "axis": axis}
            yield Proposal("other-axis", change, cost + more, values, step)


def _axis_changes(
    step: Step, file: File, call: ast.Call, given: Argument | None, rank: int
) -> Iterator[tuple[Change, str, float]]:
    name = called(step)
    had = sorted(axis % rank for axis in integers(given.value)) if given else []
    for axis in range(rank):
        text = "-1" if axis == rank - 1 > 1 and given and integers(given.value)[:1] < [0] else str(axis)
        cost = 0.5 * (axis == 0 and name in (*REDUCTIONS, *JOINS)) + 0.01 * axis
        if given is None:
            keyword = "axis=" if step.kind == "array" else "dim=" if name in (*JOINS, "stack") else ""
            yield file.add_argument(call, keyword + text), text, cost - 0.2
        elif given.node and len(had) == 1 and had != [axis] and not isinstance(given.value, list | tuple):
            yield file.replace(given.node, text), text, cost
    if given and given.node and name in REDUCTIONS[:4] and rank > 2:
        for pair in combinations(range(1, rank), 2):
            text = str(pair if isinstance(given.node, ast.Tuple) or step.kind == "array" else list(pair))
            yield file.replace(given.node, text) if list(pair) != had else (), text, 0.1 * (len(had) == 1)


def other_order(problem: Problem) -> Iterator[Proposal]:
    """A transpose or a permutation of the wrong axes."""
    for step, file, cost in _near(problem, _REORDERINGS):
        had, rank = written_sizes(step), len(step.inputs[0].shape)
        nodes = [each.node for each in step.arguments[1:] if each.node]
        if len(nodes) == 1 and isinstance(nodes[0], ast.Tuple | ast.List):
            nodes = nodes[0].elts
        if not nodes or not had:
            continue
        is_swap = len(had) == 2 and (step.kind == "function" or called(step) == "swapaxes")
        for order, more in _swaps(had, rank) if is_swap else _orders(had, rank):
            text = ", ".join(map(str, order))
            values = {"name": problem.label(step), "axis": text}
            yield Proposal("other-order", file.replace_all(nodes, text), COMMON + cost + more, values, step)
        if is_swap and rank == 4:
            yield from _as_permutation(problem, step, file, cost)


def _as_permutation(problem: Problem, step: Step, file: File, cost: float) -> Iterator[Proposal]:
    """A swap where the channels had to move past both sides of an image."""
    if (inner := _receiver(step)) and sorted(axis % 4 for axis in written_sizes(step)) != [1, 3]:
        change = file.cut_after(inner, step.node, ".permute(0, 3, 1, 2)")
        values = {"name": problem.label(step), "axis": "0, 3, 1, 2"}
        yield Proposal("other-order", change if problem.is_layer else (), COMMON + cost + 0.05, values, step)


def _swaps(had: list[int], rank: int) -> Iterator[tuple[tuple[int, ...], float]]:
    for pair in combinations(range(rank), 2):
        if set(pair) != {axis % rank for axis in had}:
            is_last = pair == (rank - 2, rank - 1) and (rank > 3 or min(had) < 0)
            yield (-2, -1) if is_last else pair, 0.1 + 0.2 * (pair[0] == 0) + 0.2 * (pair[1] - pair[0] > 1)


def _orders(had: list[int], rank: int) -> Iterator[tuple[tuple[int, ...], float]]:
    """Those that move one axis, those one swap away, and the usual splits into heads."""
    for order in permutations(range(rank)) if rank <= 5 else ():
        moved = sum(a != b for a, b in zip(order, had, strict=False))
        is_one_move = any([a for a in order if a != axis] == sorted(set(order) - {axis}) for axis in order)
        is_plain = (is_one_move and rank < 5) or order in ((2, 0, 3, 1, 4), (1, 2, 0, 3), (2, 0, 1, 3))
        if list(order) not in (had, sorted(order)) and (is_plain or moved == 2):
            yield order, 0.1 + 0.3 * (not is_plain) + 0.2 * (order[0] != 0 and had[0] == 0)


def _receiver(step: Step) -> ast.expr | None:
    """What the method or the subscript is written after."""
    node = step.node.func if isinstance(step.node, ast.Call) else step.node
    is_on_it = isinstance(node, ast.Attribute | ast.Subscript) and step.arguments[0].node is node.value
    return step.arguments[0].node if is_on_it else None


def needless_call(problem: Problem) -> Iterator[Proposal]:
    names = (*_REORDERINGS, "t", "T", "unsqueeze", "squeeze", "flatten", "view", "reshape", "argmax")
    for step, file, cost in _near(problem, names):
        if inner := _receiver(step):
            cost += UNLIKELY if called(step) in ("flatten", "view", "reshape") else USUAL + 0.05
            change = _without(file, step, inner)
            yield Proposal("needless-call", change, cost, {"name": problem.label(step)}, step)


def _without(file: File, step: Step, inner: ast.expr) -> Change:
    statement = file.parent(step.node)
    if isinstance(statement, ast.Assign) and file.text(statement.targets[0]) == file.text(inner):
        block = getattr(file.parent(statement), "body", ())
        return file.wrap(statement, "# ", "") if len(block) > 1 and file.is_alone(statement) else ()
    return file.cut_after(inner, step.node)


def kept_axis(problem: Problem) -> Iterator[Proposal]:
    """A reduction that drops its axis, or keeps it, against what follows."""
    for step, file, cost in _near(problem, REDUCTIONS):
        if not isinstance(step.node, ast.Call) or not _axis_argument(step):
            continue
        values = {"name": problem.label(step)}
        given = next((each for each in step.arguments if each.keyword in ("keepdim", "keepdims")), None)
        if given and given.value and given.keyword:
            yield Proposal(
                "drop-axis", file.drop_keyword(step.node, given.keyword), USUAL + cost, values, step
            )
        elif given and given.node:
            yield Proposal("keep-axis", file.replace(given.node, "True"), COMMON + cost, values, step)
        else:
            yield Proposal(
                "keep-axis", file.add_argument(step.node, "keepdims=True"), COMMON + cost, values, step
            )


def _values_only(tensor: Tensor) -> Step | None:
    """In PyTorch, that call gives the values and their indices."""
    step = tensor.step
    is_extreme = step and step.kind == "function" and called(step) in ("max", "min") and len(step.inputs) == 1
    return step if step and is_extreme and _axis_argument(step) else None


def indexed_extreme(problem: Problem) -> Iterator[Proposal]:
    """`x.max(1)[0]`, `x.max(1)[1]` and `values, _ = x.max(1)`."""
    unpacked = [step for step in problem.trace.steps if step.callee == "unpack"]
    for step in dict.fromkeys([*(step for step, _ in problem.steps), *unpacked[-2:]]):
        source = _values_only(step.inputs[0]) if step.inputs and step.scope.users else None
        if not source:
            continue
        file, values = problem.code[step.file], {"name": problem.label(source)}
        if called(step) == "__getitem__" and step.arguments[1].value == 0 and (inner := _receiver(step)):
            yield Proposal(
                "max-values", file.cut_after(inner, step.node), CERTAIN, values, step, deliberate=True
            )
        elif step.callee == "unpack" and (targets := _targets(file, source)):
            is_unread = not file.reads(file.text(targets.elts[1]), targets.lineno)
            change = file.replace(targets, file.text(targets.elts[0])) if is_unread else ()
            yield Proposal("max-unpacked", change, CERTAIN, values, source, deliberate=True)


def _targets(file: File, step: Step) -> ast.Tuple | None:
    statement = file.parent(step.node)
    targets = statement.targets[0] if isinstance(statement, ast.Assign) else None
    return targets if isinstance(targets, ast.Tuple) and len(targets.elts) == 2 else None


def other_subscript(problem: Problem) -> Iterator[Proposal]:
    """`out[-1]` for `out[:, -1]`, `w[None]` for `w[:, None]`, and the like."""
    for step, file, cost in _near(problem, ("__getitem__",)):
        node = step.node
        if not isinstance(node, ast.Subscript) or _values_only(step.inputs[0]) or len(step.inputs) > 1:
            continue
        items = [
            file.text(each)
            for each in (node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice])
        ]
        for index in _subscripts(items, len(step.inputs[0].shape)):
            values = {"name": problem.label(step), "index": index}
            yield Proposal(
                "other-subscript", file.replace(node.slice, index), USUAL + 0.1 + cost, values, step
            )


def _subscripts(items: list[str], rank: int) -> Iterator[str]:
    length = rank + items.count("None")
    whole = [*items, *[":"] * (length - len(items))]
    found = [[":", *items]] if len(items) < length else []
    found += [items[1:]] if items[0] == ":" else []
    for one, other in combinations(range(len(whole)), 2) if "..." not in items else ():
        if (whole[one] == ":") != (whole[other] == ":"):
            swapped = list(whole)
            swapped[one], swapped[other] = whole[other], whole[one]
            found.append(swapped)
    for each in found:
        while len(each) > len(items) and each[-1] == ":":
            each.pop()
    return iter(dict.fromkeys(", ".join(each) for each in found if each))


def batch_first(problem: Problem) -> Iterator[Proposal]:
    for step, _ in problem.steps:
        layer = step.layer
        if layer and layer.made and layer.builtin in (*RECURRENT, "MultiheadAttention"):
            call = layer.made.node
            if isinstance(call, ast.Call) and all(each.keyword != "batch_first" for each in layer.arguments):
                change = problem.code[layer.made.file].add_argument(call, "batch_first=True")
                yield Proposal("batch-first", change, USUAL - 0.25, {"name": layer.label}, step)


def other_join(problem: Problem) -> Iterator[Proposal]:
    """`stack` for `concat`, or the reverse."""
    for step, file, cost in _near(problem, (*JOINS, "stack")):
        if isinstance(step.node, ast.Call) and isinstance(step.node.func, ast.Attribute):
            name = "stack" if called(step) in JOINS else "concatenate" if step.kind == "array" else "concat"
            change = file.replace(step.node.func, f"{file.text(step.node.func.value)}.{name}")
            yield Proposal(
                "other-function",
                change,
                RARE - 0.2 + cost,
                {"name": problem.label(step), "other": name},
                step,
            )
