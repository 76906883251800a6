"""Repairs of a number: in a constructor, in a reshape, or anywhere that it came from."""

import ast
import re
from collections.abc import Hashable, Iterator, Mapping
from itertools import pairwise
from math import prod
from typing import NamedTuple

from jtriage.model.ops import Flaw
from jtriage.replay.trace import Step
from jtriage.replay.values import Number, Site, Tensor
from jtriage.upstream.code import Change, binding, bracketed
from jtriage.upstream.expressions import Name, Vocabulary, is_measured
from jtriage.upstream.problem import RESHAPES, Clash, Problem, is_in_model, written_sizes
from jtriage.upstream.proposals import COMMON, FURTHER, RARE, UNLIKELY, USUAL, Proposal
from jtriage.upstream.sizes import (
    Term,
    ancestry,
    called,
    formula,
    history,
    is_feature,
    key,
    maker_of,
    origin,
    product,
)

_BATCH = re.compile(r"batch|\bbsz?\b", re.IGNORECASE)
_BARE = 2.6
_MOST_NAMES = 4
_COSTS_OF_SIGNS = {"*": 1.3, "//": 1.3, "+": 1.35, "-": 1.5}
_IMAGE_CHANNELS = (1, 3, 4)


class Goal(NamedTuple):
    """`had` should come to what `wanted` is."""

    had: Term
    wanted: Term
    kind: str
    cost: float
    values: Mapping[str, object]
    culprit: Step | None = None


def consumed_size(problem: Problem) -> Iterator[Proposal]:
    """The failing layer or call asks for another size than it is given."""
    for clash in problem.clashes:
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
        return 0
    if any(map(is_feature, others)):
        return 2 * UNLIKELY
    is_image = len(others) > 1 and clash.given in _IMAGE_CHANNELS and clash.expected not in _IMAGE_CHANNELS
    if clash.expected in others and not is_image:
        return UNLIKELY
    return 0.5 * (len(others) > 1 and clash.axis == 1 and clash.given not in _IMAGE_CHANNELS)


def produced_size(problem: Problem) -> Iterator[Proposal]:
    """An earlier layer or call gives another size than is needed."""
    for position, clash in enumerate(problem.clashes):
        maker = maker_of(clash.given)
        cost = 0.6 if problem.is_layer else 0.1
        if problem.flaw is Flaw.INNER_SIZE and not problem.is_layer:
            cost = 0.5 if position == 0 else 0
        elif not problem.is_layer and maker and (other := maker_of(clash.expected)):
            cost += 0.1 * (maker.index < other.index)
        if maker and maker.layer and problem.holds_batch(clash.expected):
            cost += 2 * UNLIKELY
        elif maker and maker.layer and not is_feature(clash.expected) and clash.given in _beside(clash):
            cost += UNLIKELY
        values = {"name": problem.label(maker) if maker else "", "had": clash.given, "wanted": clash.expected}
        goal = Goal(formula(clash.given), formula(clash.expected), "produced-size", cost, values, maker)
        yield from reach(problem, goal) if maker else ()


def _beside(clash: Clash) -> tuple[int, ...]:
    expected = clash.expected
    return expected.axis[0].shape if isinstance(expected, Number) and expected.axis else ()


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
        if maker and is_feature(size) and rest and len(rest) + len(others) == len(sizes) and -1 not in rest:
            values = {"name": problem.label(maker), "had": size, "wanted": prod(rest)}
            yield from reach(
                problem, Goal(formula(size), product(rest), "produced-size", 0.25, values, maker)
            )


def asserted_size(problem: Problem) -> Iterator[Proposal]:
    """The program's own check compares two numbers."""
    step = problem.failure
    sizes = written_sizes(step) if step.kind == "python" and step.callee in ("assert", "raise") else []
    if len(sizes) == 2 and sizes[0] != sizes[1]:
        for had, wanted in (sizes, sizes[::-1]):
            values = {"name": problem.label(step), "had": had, "wanted": wanted}
            yield from reach(problem, Goal(formula(had), formula(wanted), "written-size", 0.3, values))


def reach(problem: Problem, goal: Goal) -> Iterator[Proposal]:
    """An edit at each place that the size passed through."""
    terms = [(term, depth) for term, depth in goal.had.walk() if _site(term)]
    parts = _Parts(problem, goal)
    for term, depth in {key(term.size): (term, depth) for term, depth in reversed(terms)}.values():
        if key(term.size) in parts.shared:
            continue
        is_whole = any(term is each for each in _spine(goal.had))
        for value in [goal.wanted.size] if is_whole else _solutions(goal, [term]):
            wanted = goal.wanted if is_whole else _like(value, goal.wanted)
            for change, cost, kind in _rewritings(problem, term, wanted, goal):
                cost += goal.cost + 0.02 * depth + (0 if is_whole else parts.cost(term, value, change))
                yield Proposal(kind, change, cost, goal.values, goal.culprit, kind == "follow-batch")
    yield from _twins(problem, goal, [term for term, _ in terms])


class _Parts:
    """Which part of a formula is the wrong one, to judge by how the wanted size came about."""

    def __init__(self, problem: Problem, goal: Goal) -> None:
        self._problem, self._had = problem, goal.had
        links = ancestry(*(term.size for term, _ in goal.wanted.walk()))
        self.shared = set(map(key, links))
        self._of_data = {int(link) for link in links if link.axis and not is_in_model(link.axis[0].step)}
        self._wanted = [part.size for part in _unwrapped(goal.wanted).parts]
        self._right: set[Hashable] = set()
        whole = _unwrapped(goal.had)
        named = [term for term, _ in whole.walk() if term is not whole and self._is_shared(term)]
        for part in (*named, *_factors(goal.had)):
            if part.size in self._wanted and key(part.size) not in self._right:
                self._wanted.remove(part.size)
                self._right |= {key(each.size) for each, _ in part.walk()}

    def _is_shared(self, term: Term) -> bool:
        """It is a number of the wanted size's own making, or a multiple of one."""
        whole = _unwrapped(term)
        if whole.operator == "*" and not all(part.parts for part in whole.parts):
            return any(map(self._is_shared, whole.parts))
        return key(origin(term.size)) in self.shared

    def cost(self, term: Term, value: int, change: Change) -> float:
        site = _site(term)
        assert site
        parent = self._problem.code[site.file].parent(site.node)
        is_kept = bool(change) and self._problem.text(site) in change[0].text
        is_right = key(term.size) in self._right or key(origin(term.size)) in self.shared
        cost = (
            USUAL * (is_right and not is_kept) + 0.8 * (value == 1) + 0.2 * isinstance(site.node, ast.BinOp)
        )
        if term.parts:
            return cost
        if isinstance(parent, ast.BinOp):
            is_exponent = isinstance(parent.op, ast.Pow) and parent.right.col_offset == site.node.col_offset
            cost += USUAL * is_exponent
        elif not any(term is each for each in self._had.parts) and value not in self._of_data:
            cost += 0.8  # a setting is not bent until a formula happens to fit
        changed = frozenset([key(term.size)])
        factors = [(part.size, part.value(changed, value)) for part in _factors(self._had)]
        return cost - 0.25 * any(old != new and new in self._wanted for old, new in factors)


def _site(term: Term) -> Site | None:
    site = term.size.site if isinstance(term.size, Number) else None
    return site if site and site.scope.users and isinstance(site.node, ast.expr) else None


def _spine(term: Term) -> Iterator[Term]:
    yield term
    if term.operator == "=":
        yield from _spine(term.parts[0])


def _unwrapped(term: Term) -> Term:
    return list(_spine(term))[-1]


def _factors(term: Term) -> Iterator[Term]:
    """Of a product, with a square as its base; of a sum, its terms."""
    whole = _unwrapped(term)
    if whole.operator not in ("*", "+", "**"):
        yield term
        return
    for part in whole.parts[: 1 if whole.operator == "**" else None]:
        is_named = part.operator == "=" or _unwrapped(part).operator not in (whole.operator, "**")
        yield from [part] if is_named else _factors(part)


def _solutions(goal: Goal, terms: list[Term]) -> list[int]:
    """Of several divisors that round to the same, the one that leaves nothing over, or a power of two."""
    found = goal.had.solve(frozenset(key(term.size) for term in terms), goal.wanted.size)
    found = [value for value in found if value > 0]
    return sorted(found, key=lambda value: (value & (value - 1) != 0, value))[:1]


def _like(value: int, wanted: Term) -> Term:
    """That value as a part of the wanted size, so that it keeps its names."""
    return next((term for term, _ in wanted.walk() if term.size == value), Term(value))


def _twins(problem: Problem, goal: Goal, terms: list[Term]) -> Iterator[Proposal]:
    """A height and a width change together, as in `16 * 5 * 5`."""
    literals = [
        (term, site) for term in terms if (site := _site(term)) and isinstance(site.node, ast.Constant)
    ]
    for (one, first), (other, second) in pairwise(literals):
        if one.size == other.size and first.node is not second.node and first.line == second.line:
            for value in _solutions(goal, [one, other]):
                file = problem.code[first.file]
                change = file.replace(first.node, str(value)) + file.replace(second.node, str(value))
                yield Proposal(goal.kind, change, goal.cost + 0.9, goal.values, goal.culprit)


def _rewritings(
    problem: Problem, term: Term, wanted: Term, goal: Goal
) -> Iterator[tuple[Change, float, str]]:
    site, kind = _site(term), goal.kind
    assert site
    file, words, old = problem.code[site.file], Vocabulary(problem, site), problem.text(site)
    follows = site.scope.function != "__init__" and problem.holds_batch(wanted.size)
    follows = follows and not any(link.axis for link in ancestry(term.size))
    follows = follows and (problem.ran_before or _is_named_batch(problem, term))
    for text, cost in _spellings(problem, term, wanted, words, goal):
        if text != old:
            if follows and _measures(words, text):
                yield file.replace(site.node, text), COMMON - 0.2, "follow-batch"
            else:
                yield file.replace(site.node, text), cost + RARE * follows, kind
    yield from ((change, cost, kind) for change, cost in _passed(problem, site, term, wanted))
    takers = [each for each, _ in goal.had.walk() if each.operator == "=" and each.parts[0] is term]
    parameter = next((problem.text(taken) for each in takers if (taken := _site(each))), "")
    for change, cost in _swaps(problem, site, wanted, words, parameter):
        yield change, cost, "swapped-arguments"


def _is_named_batch(problem: Problem, term: Term) -> bool:
    return any(_BATCH.search(problem.text(site)) for each in _spine(term) if (site := _site(each)))


def _measures(words: Vocabulary, text: str) -> bool:
    return any(name.text in text and any(link.axis for link in history(name.value)) for name in words.names)


def _spellings(
    problem: Problem, term: Term, wanted: Term, words: Vocabulary, goal: Goal
) -> Iterator[tuple[str, float]]:
    site = _site(term)
    assert site
    value, phrase = int(wanted.size), words.phrase(wanted)
    is_named = not re.fullmatch(r"[\d\s*+/()-]+", phrase.text)
    equal = [name.text for name in words.names if name.value == value][:_MOST_NAMES]
    if isinstance(site.node, ast.Constant):
        is_operand = isinstance(problem.code[site.file].parent(site.node), ast.BinOp)
        yield str(value), USUAL + 0.1 * is_operand + 0.5 * (is_operand and value > 16)
        if is_named and not phrase.bare and not (is_measured(phrase.text) and site.scope.call is None):
            yield phrase.text, RARE if is_operand else USUAL - 0.1
        elif "*" in phrase.text and not is_operand:
            yield phrase.text, USUAL - 0.05
        return
    if is_named:
        yield phrase.text, USUAL + 0.15 * (" " in phrase.text) + 0.3 * phrase.bare
    old = problem.text(site)
    for text in equal:
        is_other_axis = text[:-2] == old[:-2] and is_measured(text)
        yield text, COMMON + 0.1 if is_other_axis else RARE + 0.1
    involved = {
        key(link)
        for link in ancestry(*(each.size for side in (goal.had, goal.wanted) for each, _ in side.walk()))
    }
    yield from _with_operand(
        problem, site, term, value, [(name, key(origin(name.value)) in involved) for name in words.names]
    )
    yield from _with_operator(problem, site, term, value)
    yield str(value), _BARE


def _with_operand(
    problem: Problem, site: Site, term: Term, value: int, names: list[tuple[Name, bool]]
) -> list[tuple[str, float]]:
    """The same expression and one operand more. Each name comes with whether it has a part in either size."""
    old, had = problem.text(site), int(term.size)
    operands = [
        (name, 0.6 * (not has_part)) for name, has_part in names if name.value > 1 and name.text != old
    ]
    operands = [each for each in operands if not is_measured(each[0].text)]
    found = []
    for (text, by), cost in (
        *operands,
        (Name("1", 1), 0),
        (Name("2", 2), 0.05),
        (Name("3", 3), 0.1),
        (Name("4", 4), 0.2),
    ):
        for sign, result in {"*": had * by, "+": had + by, "//": had / by, "-": had - by}.items():
            if result == value and (not text.isdigit() or (sign in "+-") == (by == 1)):
                more = _COSTS_OF_SIGNS[sign] + 0.1 * (by > 1 and _is_assigned(problem, term))
                found.append((f"{bracketed(old, 1 if sign in '+-' else 2)} {sign} {text}", cost + more))
    return sorted(found, key=lambda each: each[1])[:_MOST_NAMES]


def _with_operator(problem: Problem, site: Site, term: Term, value: int) -> Iterator[tuple[str, float]]:
    """One of its two operands alone, or both with another operator."""
    node = site.node
    if isinstance(node, ast.BinOp) and len(term.parts) == 2:
        left, right = (problem.code[site.file].text(each) for each in (node.left, node.right))
        a, b = (int(part.size) for part in term.parts)
        kept = [text for text, size in ((left, a), (right, b)) if size == value and not text.isdigit()]
        yield from ((text, USUAL + 0.1 + USUAL * (right in left)) for text in kept)
        for sign, result in {"+": a + b, "*": a * b, "//": a / b if b else 0}.items():
            if result == value and min(binding(node.left), binding(node.right)) > 2:
                yield f"{left} {sign} {right}", RARE - 0.1


def _is_assigned(problem: Problem, term: Term) -> bool:
    """It names what an assignment computed, and a slip is likelier there."""
    source = _site(term.parts[0]) if term.operator == "=" else None
    return bool(source and isinstance(problem.code[source.file].parent(source.node), ast.Assign))


def _passed(problem: Problem, site: Site, term: Term, wanted: Term) -> Iterator[tuple[Change, float]]:
    """A parameter that was left at its default."""
    node, call, definition = site.node, site.scope.call, site.scope.node
    source = _site(term.parts[0]) if term.operator == "=" else None
    if not (isinstance(node, ast.Name) and source and call and isinstance(definition, ast.FunctionDef)):
        return
    if source.node in (*definition.args.defaults, *definition.args.kw_defaults) and isinstance(
        call.node, ast.Call
    ):
        words = Vocabulary(problem, call)
        same = [name.text for name in words.names if name == Name(node.id, wanted.size)]
        phrase = same[0] if same else words.phrase(wanted).text
        cost = COMMON if same or not phrase.isdigit() else USUAL - 0.1
        yield problem.code[call.file].add_argument(call.node, f"{node.id}={phrase}"), cost


def _swaps(
    problem: Problem, site: Site, wanted: Term, words: Vocabulary, parameter: str
) -> Iterator[tuple[Change, float]]:
    """With a neighbour that has the wanted value, and perhaps the very name of the parameter."""
    file = problem.code[site.file]
    parent = file.parent(site.node)
    parent = file.parent(parent) if isinstance(parent, ast.keyword) else parent
    if isinstance(parent, ast.Call):
        neighbours = [*parent.args, *(each.value for each in parent.keywords)]
    else:
        neighbours = parent.elts if isinstance(parent, ast.Tuple | ast.List) else []
    known = {name.text: name.value for name in words.names}
    texts = [file.text(each) for each in neighbours]
    for other, text in zip(neighbours, texts, strict=True):
        value = int(text) if text.isdigit() else known.get(text)
        is_computed = value is None and isinstance(other, ast.BinOp | ast.Subscript | ast.Call)
        if text != problem.text(site) and (value == wanted.size or is_computed):
            is_first_pair = {text, problem.text(site)} == set(texts[:2])
            cost = USUAL + (-0.15 if text.isdigit() else 0.1) + 0.1 * is_computed + 0.6 * (not is_first_pair)
            yield (
                file.swap(site.node, other),
                0.3 if parameter.lower() in re.findall(r"\w+", text.lower()) else cost,
            )
