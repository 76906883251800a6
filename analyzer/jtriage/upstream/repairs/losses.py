"""Repairs of what a loss is given. None lets it broadcast."""

import ast
from collections.abc import Iterator
from math import prod

from jtriage.replay.trace import Step
from jtriage.replay.values import Tensor
from jtriage.upstream.expressions import Vocabulary
from jtriage.upstream.problem import Problem
from jtriage.upstream.proposals import COMMON, RARE, USUAL, Proposal
from jtriage.upstream.sizes import RECURRENT, called, formula, is_feature, maker_of


def takes_classes(step: Step) -> bool:
    return bool(step.applied and step.applied.op.name in ("cross_entropy_loss", "nll_loss"))


def _pair(problem: Problem) -> tuple[Tensor, Tensor] | None:
    """The output and the target of a loss, or of a difference that serves as one."""
    failure = problem.failure
    is_difference = called(failure) in ("__sub__", "__eq__") and failure.scope.layer is None
    given = failure.inputs
    return (given[0], given[1]) if (problem.is_loss or is_difference) and len(given) > 1 else None


def _on(
    problem: Problem, tensor: Tensor, kind: str, cost: float, suffix: str, prefix: str = ""
) -> list[Proposal]:
    output, target = problem.failure.inputs[:2]
    found = []
    for site in problem.mentions(tensor, problem.failure)[:1]:
        file = problem.code[site.file]
        change = file.wrap(site.node, prefix, suffix) if prefix else file.follow(site.node, suffix)
        values = {"name": problem.text(site), "output": output.shape, "target": target.shape}
        found.append(Proposal(kind, change, cost, values))
    return found


def label_form(problem: Problem) -> Iterator[Proposal]:
    """One-hot rows where class indices are wanted, or the reverse."""
    if not (pair := _pair(problem)):
        return
    output, target = pair
    if takes_classes(problem.failure) and output.shape == target.shape:
        yield from _on(problem, target, "class-indices", RARE + 0.3, ".argmax(1)[0]")
    elif output.shape[:-1] == target.shape and output.shape[-1] > 1 and "int" in target.dtype:
        if called(problem.failure) == "__eq__":
            yield from _on(problem, output, "class-indices", USUAL, ".argmax(-1)[0]")
        elif not takes_classes(problem.failure) and (nn := problem.jittor(problem.failure.site, "nn")):
            count = _size(problem, output, len(output.shape) - 1)
            yield from _on(problem, target, "one-hot", RARE + 0.3, f", {count}).float32()", f"{nn}.one_hot(")


def _size(problem: Problem, tensor: Tensor, axis: int) -> str:
    return Vocabulary(problem, problem.failure.site).phrase(formula(tensor.size(axis))).text


def matching_shapes(problem: Problem) -> Iterator[Proposal]:
    """Output and target hold the same things, in other shapes."""
    if not (pair := _pair(problem)):
        return
    output, target = pair
    if takes_classes(problem.failure):
        if len(output.shape) == 3 and prod(output.shape[:2]) == prod(target.shape):
            yield from _on(
                problem, output, "row-per-label", COMMON, f".reshape(-1, {_size(problem, output, 2)})"
            )
    elif prod(output.shape) == prod(target.shape) and len(output.shape) != len(target.shape):
        for cost, tensor, other in ((COMMON + 0.1, target, output), (COMMON + 0.15, output, target)):
            sites = problem.mentions(other, problem.failure)
            if sites and isinstance(sites[0].node, ast.Name):
                yield from _on(problem, tensor, "reshape-alike", cost, f".reshape({sites[0].node.id}.shape)")
            elif len(other.shape) == 2:
                yield from _on(problem, tensor, "reshape-alike", cost, ".flatten(1)")


def same_selection(problem: Problem) -> Iterator[Proposal]:
    """Some rows are picked from the output and not from the target, or the reverse."""
    pair = _pair(problem)
    for picked, whole in (pair, pair[::-1]) if pair else ():
        if suffix := _selection(problem, picked.step, whole):
            yield from _on(problem, whole, "same-selection", COMMON, suffix)
        elif picked.shape and (suffix := _selection(problem, maker_of(picked.size(0)), whole)):
            # The model's input was picked, so the rest is picked where it is made.
            for site in problem.mentions(whole, problem.failure)[-1:]:
                change = problem.code[site.file].follow(site.node, suffix)
                yield Proposal("same-selection", change, COMMON, {"name": problem.text(site)})


def _selection(problem: Problem, step: Step | None, whole: Tensor) -> str | None:
    """Its subscript, if it picks from as many rows as `whole` has."""
    if step and isinstance(step.node, ast.Subscript) and step.inputs[0].shape[:1] == whole.shape[:1]:
        return f"[{problem.code[step.file].text(step.node.slice)}]"
    return None


def unshifted_input(problem: Problem) -> Iterator[Proposal]:
    """The targets are a sequence without its first step, and the model reads all of it."""
    for step, _ in problem.steps if _pair(problem) else ():
        index = step.arguments[1].value if called(step) == "__getitem__" else ()
        items = list(index) if isinstance(index, tuple) else [index]
        if slice(1, None) not in items:
            continue
        suffix = f"[{':, ' * items.index(slice(1, None))}:-1]"
        for flow in problem.flows:
            if flow.tensor is step.inputs[0] and flow.reader is not step:
                for site in problem.mentions(flow.tensor, flow.reader):
                    if site.scope is step.scope and isinstance(site.node, ast.Name):
                        change = problem.code[site.file].follow(site.node, suffix)
                        yield Proposal(
                            "unshifted-input", change, RARE - 0.2, {"name": site.node.id, "code": suffix}
                        )


def one_step(problem: Problem) -> Iterator[Proposal]:
    """There is one target for each sequence, and an output for each of its steps."""
    pair = _pair(problem)
    if not pair or len(pair[0].shape) != 3 or len(pair[1].shape) > 2 or not is_feature(pair[0].size(2)):
        return
    axis = next((1 - axis for axis in (0, 1) if pair[0].shape[axis] == pair[1].shape[0]), None)
    is_recurrent = any(called(step) in RECURRENT for step, _ in problem.steps)
    heads = [step for step, _ in problem.steps if called(step) == "Linear"]
    if axis is None or not heads:
        return
    suffix = ("[:, -1]" if axis else "[-1]") if is_recurrent else f".mean({axis})"
    for site in problem.mentions(heads[0].inputs[0], heads[0])[:1]:
        values = {
            "name": problem.text(site),
            "code": suffix,
            "output": pair[0].shape,
            "target": pair[1].shape,
        }
        change = problem.code[site.file].follow(site.node, suffix)
        yield Proposal("one-step", change, USUAL if is_recurrent else RARE, values, heads[0])
