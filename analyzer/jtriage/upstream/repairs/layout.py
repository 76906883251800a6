"""Repairs that add a missing step: a transpose, an axis, a flatten, a pooling or a slice."""

import ast
from collections.abc import Iterator
from itertools import combinations
from math import prod

from jtriage.model.ops import Flaw
from jtriage.replay.trace import Step
from jtriage.replay.values import Number, Site, Tensor
from jtriage.upstream.expressions import Vocabulary
from jtriage.upstream.problem import Clash, Problem, changes_shape, is_in_model
from jtriage.upstream.proposals import COMMON, FURTHER, RARE, UNLIKELY, USUAL, Proposal
from jtriage.upstream.sizes import (
    JOINS,
    RECURRENT,
    RESHAPES,
    ancestry,
    are_kin,
    called,
    history,
    is_data,
    is_feature,
    is_parameter,
    origin,
    sources,
)

_PRODUCTS = ("matmul", "bmm", "__matmul__")

_IMAGE_CHANNELS = (1, 3, 4)
_NEAR = 4
_AXES_OF_DATA: dict[tuple[int, ...], str] = {(0,): "batch-axis", (1,): "channel-axis"}


def _after(
    problem: Problem, tensor: Tensor, reader: Step, suffix: str, proposal: Proposal, *, early: bool = False
) -> Iterator[Proposal]:
    """The suffix at each expression that holds the Var. Data is best put right where it is made."""
    sites = problem.mentions(tensor, reader)
    is_unfinished = tensor.step is not None and tensor.step.layer is None and changes_shape(tensor.step)
    is_unfinished = is_unfinished and called(tensor.step) in (*RESHAPES, "flatten")
    for position, site in enumerate(reversed(sites) if early or is_unfinished else sites):
        change = problem.code[site.file].follow(site.node, suffix)
        values = {"name": _short(problem, site), "shape": tensor.shape, "code": suffix, **proposal.values}
        yield proposal._replace(change=change, cost=proposal.cost + 0.02 * position, values=values)


def _short(problem: Problem, site: Site) -> str:
    steps = [step for step, _ in problem.steps if step.node is site.node]
    return problem.label(steps[0]) if steps else problem.text(site)


def _sample(tensor: Tensor) -> tuple[Tensor, Step] | None:
    """The one of which a Dataset made this batch."""
    step = tensor.step
    while step and step.inputs and step.kind != "batch" and not changes_shape(step):
        step = step.inputs[0].step
    return (step.inputs[0], step) if step and step.kind == "batch" and step.inputs else None


def _reordering(tensor: Tensor, order: list[int]) -> str:
    moved, rank = [axis for axis, each in enumerate(order) if axis != each], len(order)
    if not tensor.is_var:
        return f".transpose({', '.join(map(str, order))})"
    if len(moved) > 2:
        return f".permute({', '.join(map(str, order))})"
    if moved == [rank - 2, rank - 1] and rank != 3:
        return ".transpose(-2, -1)" if rank > 2 else ".transpose(0, 1)"
    return f".transpose({moved[0]}, {moved[1]})"


def _moved(rank: int, source: int, target: int) -> list[int]:
    order = [axis for axis in range(rank) if axis != source]
    return [*order[:target], source, *order[target:]]


def missing_transpose(problem: Problem) -> Iterator[Proposal]:
    """The size that is needed stands on another axis, here or earlier."""
    readers = {id(flow.tensor): flow for flow in reversed(problem.flows)}
    for position, clash in enumerate(problem.clashes):
        links = _since_reordered(clash.given)
        for link in links:
            assert link.axis
            (tensor, axis), flow = link.axis, readers.get(id(link.axis[0]))
            if not flow or (link is not links[0] and _keeps_shape(tensor.step)):
                continue
            for source, size in enumerate(tensor.sizes()):
                if size == clash.expected and source != axis:
                    cost = _cost_of_moving(problem, clash, position, link, size) + FURTHER * flow.distance
                    cost += 0.45 * (link is not links[0] and not is_data(tensor))
                    yield from _transposed(problem, flow.tensor, flow.reader, source, axis, cost)
    yield from _transposed_upstream(problem)


def _keeps_shape(step: Step | None) -> bool:
    """Of something that the source names. A picture's pixels have no name before they are an array."""
    if step is None or changes_shape(step):
        return False
    return step.kind != "array" or step.arguments[0].node is not None


def _since_reordered(size: int) -> list[Number]:
    """The axes that had that size, back to a transpose. That one is better changed than undone."""
    found = []
    for link in history(size):
        if link.axis and not link.site:
            found.append(link)
            if called(link.axis[0].step) in ("transpose", "permute"):
                break
    return found


def _cost_of_moving(problem: Problem, clash: Clash, position: int, present: Number, size: Number) -> float:
    assert present.axis
    assert size.axis
    (tensor, axis), source = present.axis, size.axis[1]
    if called(problem.failure) in _PRODUCTS:
        is_last_two = {axis, source} == {len(tensor.shape) - 2, len(tensor.shape) - 1}
        is_weight = tensor.owner is not None or is_parameter(tensor.step)
        return (COMMON + 0.2 if position else RARE) + 0.4 * is_weight + 0.6 * (not is_last_two)
    if is_feature(present) and (problem.is_layer or not is_feature(size)):
        return UNLIKELY if is_feature(size) else 2 * UNLIKELY
    if problem.is_loss and is_feature(size) and not is_feature(clash.expected):
        return 2 * UNLIKELY  # the classes only happen to be as many as the labels
    cost = COMMON if problem.is_layer else USUAL + 0.1
    if (
        0 in (axis, source)
        and problem.holds_batch(tensor.size(0))
        and not _takes_steps_first(problem.failure)
    ):
        is_declared = called(problem.failure) in RECURRENT  # by its `batch_first`
        cost += 2 * UNLIKELY if is_declared else USUAL if problem.is_layer else 0.3
    if problem.is_layer and len(tensor.shape) > 3 and called(problem.failure) != "Linear":
        is_channels_last = source == len(tensor.shape) - 1 and (size in _IMAGE_CHANNELS or is_feature(size))
        cost += 0 if is_channels_last or (source == 2 and size in _IMAGE_CHANNELS) else UNLIKELY
    return cost


def _takes_steps_first(step: Step) -> bool:
    is_recurrent = called(step) in (*RECURRENT, "MultiheadAttention")
    return is_recurrent and step.layer is not None and not step.layer.attrs.get("batch_first")


def _transposed(
    problem: Problem, tensor: Tensor, reader: Step, source: int, target: int, cost: float
) -> Iterator[Proposal]:
    rank, failure = len(tensor.shape), problem.failure
    order = _moved(rank, source, target)
    cost += 0.5 * (called(tensor.step) in ("unsqueeze", "transpose", "permute"))  # that call is the slip
    is_image = is_data(tensor) and (rank == 4 or (not tensor.is_var and rank == 3 and target == 0))
    kind = "channels-first" if is_image and source == rank - 1 else "missing-transpose"
    proposal = Proposal(kind, (), cost, {}, tensor.step, deliberate=True)
    suffix = _reordering(tensor, order)
    if tensor.is_var and is_image and _sample(tensor):
        proposal = proposal._replace(cost=cost + 0.15)
    is_plain = called(failure).endswith(("Linear", "Norm", "Norm1d", "Norm2d", "Conv1d"))
    if reader is failure and is_plain and isinstance(failure.node, ast.Call):
        back = _reordering(tensor, [order.index(axis) for axis in range(rank)])
        sites = problem.mentions(tensor, reader)[:1]
        for site in (site for site in sites if site.node is failure.arguments[0].node):
            file = problem.code[site.file]
            change = file.follow(site.node, suffix) + file.follow(failure.node, back)
            values = {"name": problem.label(failure), "shape": tensor.shape, "code": suffix}
            more = -0.05 if "Norm" in called(failure) else 0.3
            yield proposal._replace(
                kind="transpose-round", change=change, cost=proposal.cost + more, values=values
            )
    if not is_image and not is_in_model(reader) and problem.is_layer:
        proposal = proposal._replace(cost=proposal.cost + 0.1)
    yield from _after(problem, tensor, reader, suffix, proposal, early=is_image)


def _transposed_upstream(problem: Problem) -> Iterator[Proposal]:
    """After a flatten or a split into heads, whose axes are seldom wanted in that order."""
    for flow in problem.flows:
        tensor = flow.tensor
        is_regrouped = called(tensor.step) in (*RESHAPES, "flatten") and len(tensor.shape) > 2
        if is_regrouped and flow.distance <= _NEAR and called(flow.reader) not in ("transpose", "permute"):
            proposal = Proposal("missing-transpose", (), USUAL + FURTHER * flow.distance, {}, tensor.step)
            yield from _after(problem, tensor, flow.reader, ".transpose(1, 2)", proposal, early=True)


def _expanded(tensor: Tensor, added: tuple[int, ...]) -> str:
    if len(added) == 1 and tensor.is_var:
        return f".unsqueeze({added[0]})"
    items = ["None" if axis in added else ":" for axis in range(len(tensor.shape) + len(added))]
    return f"[{', '.join(items[: added[-1] + 1] if len(added) == 1 else items)}]"


def missing_axis(problem: Problem) -> Iterator[Proposal]:
    """A layer's input lacks its batch or its channels."""
    failure = problem.failure
    if not (problem.flaw is Flaw.RANK or failure.callee == "unpack") or problem.is_loss:
        return
    for tensor in failure.inputs[: 1 if problem.is_layer else 2] or _measured(failure):
        is_raw, rank = is_data(tensor), len(tensor.shape)
        for added in [*((axis,) for axis in range(rank + 1)), (0, 1), (rank, rank + 1)]:
            kind = _AXES_OF_DATA.get(added, "missing-axis") if is_raw else "missing-axis"
            cost = COMMON if is_raw and added[0] < 2 else RARE - 0.2
            proposal = Proposal(kind, (), cost, {}, tensor.step, deliberate=True)
            if added == (1,) and (sample := _sample(tensor)):
                yield from _after(
                    problem, *sample, _expanded(sample[0], (0,)), proposal._replace(cost=cost - 0.05)
                )
            for source, reader in _unchanged(problem, tensor):
                yield from _after(problem, source, reader, _expanded(source, added), proposal, early=is_raw)
        if is_raw and rank == 3 and tensor.shape[-1] in _IMAGE_CHANNELS:
            proposal = Proposal("batch-axis", (), USUAL, {}, tensor.step, deliberate=True)
            yield from _after(
                problem, tensor, failure, ".permute(2, 0, 1).unsqueeze(0)", proposal, early=True
            )


def _measured(step: Step) -> list[Tensor]:
    """The Var whose shape is unpacked."""
    sizes = step.arguments[0].value if step.arguments else ()
    links = ancestry(*sizes[:1]) if isinstance(sizes, tuple) else []
    return [link.axis[0] for link in links if link.axis][:1]


def _unchanged(problem: Problem, tensor: Tensor) -> list[tuple[Tensor, Step]]:
    """For data, the earliest Var of that shape; and the Var itself."""
    found = [(tensor, problem.failure)]
    while (
        (step := found[-1][0].step) and is_data(tensor) and not changes_shape(step) and step.inputs[0].is_var
    ):
        found.append((step.inputs[0], step))
    return [found[-1], found[0]] if len(found) > 1 else found


def unaligned_axes(problem: Problem) -> Iterator[Proposal]:
    """An operand has fewer axes than the other, and broadcasting lines them up from the right."""
    failure = problem.failure
    if problem.is_layer or problem.is_loss or len(failure.inputs) < 2:
        return
    small, large = (choose(failure.inputs, key=lambda each: len(each.shape)) for choose in (min, max))
    rank = len(large.shape)
    for kept in combinations(range(rank), len(small.shape)) if len(small.shape) < rank else ():
        pairs = [(size, large.size(axis)) for size, axis in zip(small.sizes(), kept, strict=True)]
        is_joined = called(failure) in JOINS
        if sum(size not in (1, other) for size, other in pairs) > is_joined:
            continue
        added = tuple(axis for axis in range(rank) if axis not in kept)
        strangers = sum(not are_kin(*pair) and is_feature(pair[0]) != is_feature(pair[1]) for pair in pairs)
        cost = USUAL - 0.1 + 0.4 * strangers + 0.3 * (kept[0] != 0) + 0.01 * (rank - 1 - kept[-1])
        proposal = Proposal("line-up-axes", (), cost, {"other": large.shape}, small.step)
        yield from _after(problem, small, failure, _expanded(small, added), proposal)
        # Where it is made, for a Var that is used more than once.
        proposal = proposal._replace(cost=cost + 0.05)
        yield from _after(
            problem, *_first_of_shape(small, failure), _expanded(small, added), proposal, early=True
        )


def every_pair(problem: Problem) -> Iterator[Proposal]:
    """Each sample against each row of a table: an outer product, or distances to centres."""
    failure, given = problem.failure, problem.failure.inputs
    if len(problem.clashes) != 2 or called(failure) not in ("__mul__", "__sub__") or not failure.scope.layer:
        return
    is_batch = [problem.holds_batch(each.size(0)) for each in given]
    sites = [problem.mentions(each, failure)[:1] for each in given]
    if given[0].shape[1:] == given[1].shape[1:] and is_batch[0] != is_batch[1] and all(sites):
        file, axes = problem.code[failure.file], map(int, is_batch)
        change = [
            each
            for (site,), axis in zip(sites, axes, strict=True)
            for each in file.follow(site.node, f".unsqueeze({axis})")
        ]
        values = {"name": problem.label(failure)}
        yield Proposal("every-pair", tuple(change), RARE + 0.3, values, deliberate=True)


def missing_repeat(problem: Problem) -> Iterator[Proposal]:
    """A concatenation does not broadcast."""
    for clash in problem.clashes if called(problem.failure) in JOINS else ():
        size = Vocabulary(problem, problem.failure.site).kin(clash.expected)
        if clash.given == 1 and size:
            counts = [size if axis == clash.axis else "1" for axis in range(len(clash.tensor.shape))]
            proposal = Proposal(
                "missing-repeat", (), COMMON + 0.05, {"wanted": clash.expected}, clash.tensor.step
            )
            yield from _after(
                problem, clash.tensor, problem.failure, f".repeat({', '.join(counts)})", proposal
            )


def spare_axis(problem: Problem) -> Iterator[Proposal]:
    for flow in problem.flows:
        tensor = flow.tensor
        if flow.reader is problem.failure or called(tensor.step) in RECURRENT:
            for axis in (
                axis for axis, size in enumerate(tensor.shape) if size == 1 and len(tensor.shape) > 1
            ):
                cost = USUAL + 0.2 + USUAL * (axis == 0 and problem.holds_batch(tensor.size(0)))
                proposal = Proposal("spare-axis", (), cost + FURTHER * flow.distance, {}, tensor.step)
                yield from _after(problem, tensor, flow.reader, f".squeeze({axis})", proposal)


def missing_flatten(problem: Problem) -> Iterator[Proposal]:
    """A dense layer gets a map, and was built for all of it or for its channels."""
    failure = problem.failure
    for clash in problem.clashes[:1] if called(failure) in ("Linear", "linear", *_PRODUCTS) else ():
        tensor, shape = clash.tensor, clash.tensor.shape
        values = {"layer": problem.label(failure), "wanted": clash.expected}
        for first in range(1, len(shape) - 1):
            if prod(shape[first:]) == clash.expected:
                proposal = Proposal("missing-flatten", (), COMMON - 0.1, values, tensor.step, deliberate=True)
                yield from _after(problem, tensor, failure, f".flatten({first})", proposal)
                yield from _layer_before(problem, proposal, f"Flatten({first if first > 1 else ''})", tensor)
        if len(shape) > 2 and shape[1] == clash.expected and is_feature(tensor.size(1)):
            proposal = Proposal("missing-pooling", (), USUAL + 0.1, values, tensor.step)
            axes = list(range(2, len(shape)))
            yield from _after(problem, tensor, failure, f".mean({axes if axes[1:] else axes[0]})", proposal)


def _layer_before(problem: Problem, proposal: Proposal, layer: str, tensor: Tensor) -> Iterator[Proposal]:
    """In a Sequential."""
    site = problem.failure.layer.made if problem.failure.layer else None
    if site and problem.failure.arguments[0].node is None and (nn := problem.jittor(site, "nn")):
        file = problem.code[site.file]
        if isinstance(file.parent(site.node), ast.Call | ast.List):
            values = {**proposal.values, "shape": tensor.shape, "code": f"{nn}.{layer}"}
            yield proposal._replace(
                change=file.wrap(site.node, f"{nn}.{layer}, ", ""), cost=proposal.cost - 0.02, values=values
            )


def missing_slice(problem: Problem) -> Iterator[Proposal]:
    """A table that is built for the longest input is cut to the length of this one."""
    for clash in problem.clashes if problem.flaw is Flaw.BROADCAST and not problem.is_layer else ():
        table, size = clash.tensor, Vocabulary(problem, problem.failure.site).kin(clash.expected)
        makers = [link.axis[0].step for link in history(clash.given) if link.axis]
        is_table = all(step is None or step.layer is None for step in makers) and any(
            step is None or is_parameter(step) for step in makers
        )
        if is_table and size and clash.given > clash.expected and _is_length(problem, clash.expected):
            cut = [
                axis
                for axis, each in enumerate(table.shape)
                if each == clash.given and axis <= clash.axis + 1
            ]
            for axes in dict.fromkeys([(clash.axis,), tuple(cut)]):
                index = ", ".join(f":{size}" if axis in axes else ":" for axis in range(axes[-1] + 1))
                is_computed = bool(sources(origin(clash.given)))  # so it was meant to be exact
                cost = COMMON + 0.1 + USUAL * is_computed
                cost += USUAL * (called(table.step) == "__getitem__" and not is_parameter(table.step))
                proposal = Proposal("missing-slice", (), cost, {"had": clash.given, "wanted": clash.expected})
                yield from _after(problem, *_first_of_shape(table, problem.failure), f"[{index}]", proposal)


def _is_length(problem: Problem, size: int) -> bool:
    return not is_feature(size) and not problem.holds_batch(size)


def _first_of_shape(tensor: Tensor, reader: Step) -> tuple[Tensor, Step]:
    """Before the arithmetic that was done on it while the model ran."""
    while (
        (step := tensor.step) and len(step.inputs) == 1 and not changes_shape(step) and not is_parameter(step)
    ):
        tensor, reader = step.inputs[0], step
    return tensor, reader
