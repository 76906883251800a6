"""Repairs of a number: which size is wrong, and what it should be."""

import ast
from collections.abc import Iterator
from math import prod

from jtriage.model.ops import Flaw
from jtriage.replay.values import Number, Site, Tensor
from jtriage.upstream.code import Change, bracketed, references
from jtriage.upstream.expressions import Vocabulary
from jtriage.upstream.problem import Clash, Problem, calls_round, written_sizes
from jtriage.upstream.proposals import COMMON, FURTHER, RARE, UNLIKELY, USUAL, Proposal
from jtriage.upstream.reaching import Goal, reach
from jtriage.upstream.sizes import (
    JOINS,
    RESHAPES,
    Term,
    are_kin,
    called,
    divided_from,
    formula,
    history,
    is_data,
    is_feature,
    key,
    maker_of,
    origin,
    product,
    site_of,
    sources,
)

_IMAGE_CHANNELS = (1, 3, 4)


def consumed_size(problem: Problem) -> Iterator[Proposal]:
    """The failing layer or call asks for another size than it is given."""
    for clash in () if problem.is_layer and problem.has_worked else problem.clashes:
        if isinstance(clash.expected, Number) and not clash.expected.axis:
            kind = "layer-size" if problem.is_layer else "written-size"
            values = {"name": problem.label(problem.failure), "had": clash.expected, "wanted": clash.given}
            cost = _misreading(problem, clash) if problem.is_layer else 0
            yield from reach(problem, Goal(formula(clash.expected), formula(clash.given), kind, cost, values))


def _misreading(problem: Problem, clash: Clash) -> float:
    """A layer is built for features: not for a batch, a length or an image's side."""
    others = [size for size in clash.tensor.sizes()[1:] if key(size) != key(clash.given)]
    if problem.holds_batch(clash.given):
        return 2 * UNLIKELY
    if is_feature(clash.given):
        return USUAL * _is_share_of_expected(clash)
    if called(maker_of(clash.given)) in JOINS and clash.expected in sources(origin(clash.given)):
        return 0  # it was built for one of the parts
    if called(clash.tensor.step) in ("transpose", "permute") and clash.expected not in others:
        return 0.5  # that axis was put there on purpose
    is_unflattened = len(others) > 1 and prod(clash.tensor.shape[1:]) == clash.expected
    if is_unflattened or any(map(is_feature, others)):
        return 2 * UNLIKELY
    is_image = len(others) > 1 and clash.given in _IMAGE_CHANNELS and clash.expected not in _IMAGE_CHANNELS
    if clash.expected in others and not is_image:
        return UNLIKELY
    return 0.5 * (len(others) > 1 and clash.axis == 1 and clash.given not in _IMAGE_CHANNELS)


def _is_share_of_expected(clash: Clash) -> bool:
    """A layer was built from the very size that is wanted, with too little room for its division."""
    whole = divided_from(clash.given)
    return whole is not None and any(are_kin(term.size, clash.expected) for term, _ in formula(whole).walk())


def produced_size(problem: Problem) -> Iterator[Proposal]:
    """An earlier layer or call gives another size than is needed."""
    for position, clash in enumerate(problem.clashes):
        maker = maker_of(clash.given)
        cost = 0.6 if problem.is_layer and not (problem.has_worked or _is_share_of_expected(clash)) else 0.1
        if problem.flaw is Flaw.INNER_SIZE and not problem.is_layer:
            cost = 0.5 if position == 0 else 0
        elif not problem.is_layer and maker and (other := maker_of(clash.expected)):
            cost += 0.1 * (maker.index < other.index)
        if maker and maker.layer and problem.holds_batch(clash.expected):
            cost += 2 * UNLIKELY
        elif maker and maker.layer and not is_feature(clash.expected) and clash.given in _beside(clash):
            cost += UNLIKELY
        elif problem.is_loss and is_data(clash.tensor) and is_feature(clash.expected):
            cost += UNLIKELY  # a model is built to suit its targets
        values = {"name": problem.label(maker) if maker else "", "had": clash.given, "wanted": clash.expected}
        goal = Goal(formula(clash.given), formula(clash.expected), "produced-size", cost, values, maker)
        yield from reach(problem, goal) if maker else ()


def _beside(clash: Clash) -> tuple[int, ...]:
    expected = clash.expected
    return expected.axis[0].shape if isinstance(expected, Number) and expected.axis else ()


def size_as_before(problem: Problem) -> Iterator[Proposal]:
    """The model ran on data of another size, as when validation resizes otherwise than training."""
    top = [problem.failure, *calls_round(problem.failure)][-1]
    earlier = [each for each in problem.trace.modules if each.layer is top.layer and each.index < top.index]
    for before, now in zip(earlier[0].inputs if earlier else (), top.inputs, strict=False):
        values = {"name": problem.label(top), "had": now.shape, "wanted": before.shape}
        for had, wanted in list(zip(now.sizes(), before.sizes(), strict=False))[1:]:
            if had != wanted and len(now.shape) == len(before.shape):
                goal = Goal(formula(had), formula(wanted), "size-as-before", -0.1, values, maker_of(had))
                yield from (each._replace(deliberate=True) for each in reach(problem, goal))


def reshaped_size(problem: Problem) -> Iterator[Proposal]:
    """A reshape's sizes are not those of its input. With a -1 among them it may not have failed itself."""
    for step, distance in problem.steps:
        if called(step) in RESHAPES and step.inputs:
            given, sizes = step.inputs[0], written_sizes(step)
            for had, wanted in _reshapings(given, sizes, step is problem.failure):
                values = {"name": problem.label(step), "shape": given.shape}
                goal = Goal(had, wanted, "reshape-size", FURTHER * distance, values, step)
                yield from reach(problem, goal) if had.size != wanted.size else ()


def _reshapings(given: Tensor, sizes: list[int], failed: bool) -> Iterator[tuple[Term, Term]]:
    """Written sizes, and the input's axes that they should amount to."""
    axes = given.sizes()
    if not sizes or not axes:
        return
    if sizes[0] != -1 and len(sizes) > 1:
        yield formula(sizes[0]), formula(axes[0])
    if -1 not in sizes and failed:
        while len(sizes) > 1 and len(axes) > 1 and sizes[0] == axes[0]:
            sizes, axes = sizes[1:], axes[1:]
        yield product(sizes), product(axes)
    elif -1 in sizes and (after := sizes[sizes.index(-1) + 1 :]):
        kept = max(sizes.index(-1), 1)
        for first in dict.fromkeys((kept, len(axes) - 1)):
            if 0 < first < len(axes):
                yield product(after), product(axes[first:])


def size_before_reshape(problem: Problem) -> Iterator[Proposal]:
    """The reshape is right, and the layer before it gives too much or too little."""
    step = problem.failure
    if called(step) not in RESHAPES or not step.inputs:
        return
    given, sizes = step.inputs[0], written_sizes(step)
    for axis, size in enumerate(given.sizes()):
        maker, rest = maker_of(size), list(sizes)
        others = [each for at, each in enumerate(given.shape) if at != axis]
        for each in others:
            if each in rest or -1 in rest:
                rest.remove(each if each in rest else -1)
        if not (maker and is_feature(size) and rest) or -1 in rest:
            continue
        if len(rest) + len(others) == len(sizes):
            wanted = product(rest)
        elif -1 not in sizes and all(others) and prod(sizes) % prod(others) == 0:
            wanted = Term(prod(sizes) // prod(others))  # the other axes are merged
        else:
            continue
        values = {"name": problem.label(maker), "had": size, "wanted": wanted.size}
        yield from reach(problem, Goal(formula(size), wanted, "produced-size", 0.25, values, maker))


def asserted_size(problem: Problem) -> Iterator[Proposal]:
    """The program's own check compares two numbers."""
    step = problem.failure
    sizes = written_sizes(step) if step.kind == "python" and step.callee in ("assert", "raise") else []
    if len(sizes) == 2 and sizes[0] != sizes[1]:
        for had, wanted in (sizes, sizes[::-1]):
            values = {"name": problem.label(step), "had": had, "wanted": wanted}
            for each in reach(problem, Goal(formula(had), formula(wanted), "written-size", 0.3, values)):
                if all(splice[:2] != (step.file, step.line) for splice in each.change):
                    yield each  # the check itself is not to be silenced


def stale_width(problem: Problem) -> Iterator[Proposal]:
    """A variable holds the width so far, and is not brought up to date after the layer that changes it."""
    for clash in problem.clashes if problem.is_layer else ():
        maker = maker_of(clash.given)
        widths = [term for term, _ in formula(clash.expected).walk() if term.size == clash.expected]
        for site in filter(None, map(site_of, widths)):
            built = maker.layer.made if maker and maker.layer else None
            while built and built.scope.node is not site.scope.node:
                built = built.scope.call
            if built and isinstance(site.node, ast.Name | ast.Attribute):
                name = problem.text(site)
                cost = USUAL - 0.1 if site.line == built.line or name.startswith("self.") else RARE
                change = _updated(problem, name, built, clash.given)
                yield Proposal("stale-width", change, cost, {"name": name, "wanted": clash.given}, maker)


def _updated(problem: Problem, name: str, built: Site, size: int) -> Change:
    """An assignment after the statement that built a layer from that name."""
    file = problem.code[built.file]
    statement = next(each for each in file.ancestors(built.node) if isinstance(each, ast.stmt))
    written = [link.site for link in history(size) if link.site and link.site.scope is built.scope]
    text = problem.text(written[0]) if written else Vocabulary(problem, built).phrase(formula(size)).text
    is_read = name in references(file.text(statement)) and not text.isdigit()
    return file.add_statement(statement, f"{name} = {text}") if is_read else ()


def unsquared_factor(problem: Problem) -> Iterator[Proposal]:
    """A pixel shuffle divides the channels by the square of its factor."""
    step = problem.failure
    if called(step) != "PixelShuffle" or not step.layer or problem.flaw is not Flaw.INDIVISIBLE:
        return
    size, factor = step.inputs[0].size(1), step.layer.arguments[0].value
    maker, site = maker_of(size), site_of(formula(size))
    if not maker or not site:
        return
    for power in (1, 2):
        values = {"name": problem.label(maker), "had": size, "wanted": size * factor**power}
        text = Vocabulary(problem, site).kin(factor) or str(int(factor))
        text = f"{bracketed(problem.text(site), 2)} * {text}{' ** 2' if power > 1 else ''}"
        change = problem.code[site.file].replace(site.node, text)
        yield Proposal("produced-size", change, COMMON + 0.3 * power, values, maker)
