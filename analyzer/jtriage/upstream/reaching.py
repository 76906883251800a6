"""Brings a size to a wanted value, by an edit at any place that it came through."""

import ast
import re
from collections.abc import Hashable, Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

from jtriage.replay.trace import Step
from jtriage.replay.values import Site
from jtriage.upstream.code import Change
from jtriage.upstream.expressions import Name, Vocabulary
from jtriage.upstream.problem import Problem, is_in_model
from jtriage.upstream.proposals import COMMON, RARE, USUAL, Proposal
from jtriage.upstream.sizes import (
    Term,
    ancestry,
    factors_of,
    history,
    key,
    origin,
    site_of,
    spine,
    unwrapped,
)
from jtriage.upstream.spellings import spellings

_BATCH = re.compile(r"batch|\bbsz?\b", re.IGNORECASE)
_WINDOW = ("padding", "dilation", "groups")
#: Words that the name of any size may hold.
_ANY_SIZE = {"", "n", "d", "c", "num", "dim", "size", "ch", "channel", "feature", "feat", "plane", "self"}


class Goal(NamedTuple):
    """`had` should come to what `wanted` is."""

    had: Term
    wanted: Term
    kind: str
    cost: float
    values: Mapping[str, object]
    culprit: Step | None = None


def reach(problem: Problem, goal: Goal) -> Iterator[Proposal]:
    """An edit at each place that the size passed through."""
    terms = [(term, depth) for term, depth in goal.had.walk() if site_of(term)]
    parts = _Parts(problem, goal)
    for term, depth in {key(term.size): (term, depth) for term, depth in reversed(terms)}.values():
        if key(term.size) in parts.shared:
            continue
        is_whole = any(term is each for each in spine(goal.had))
        for value in [goal.wanted.size] if is_whole else _solutions(goal, [term]):
            wanted = goal.wanted if is_whole else _like(value, goal.wanted)
            values = goal.values if is_whole else _values_of_part(problem, goal, term, value)
            for change, cost, kind in _rewritings(problem, term, wanted, goal):
                cost += goal.cost + 0.02 * depth + (0 if is_whole else parts.cost(term, value, change))
                yield Proposal(kind, change, cost, values, goal.culprit, kind == "follow-batch")
    yield from _twins(problem, goal, [term for term, _ in terms])


def _values_of_part(problem: Problem, goal: Goal, term: Term, value: int) -> Mapping[str, object]:
    """The sentence names the layer that is edited, and not the reshape or the join after it."""
    for step, _ in problem.steps if goal.kind == "produced-size" else ():
        if step.layer and any(each.value is term.size for each in step.layer.arguments):
            return {"name": step.layer.label, "had": term.size, "wanted": value}
    return goal.values


class _Parts:
    """Which part of a formula is the wrong one, to judge by how the wanted size came about."""

    def __init__(self, problem: Problem, goal: Goal) -> None:
        self._problem, self._had = problem, goal.had
        links = ancestry(*(term.size for term, _ in goal.wanted.walk()))
        self.shared = set(map(key, links))
        self._of_data = {int(link) for link in links if link.axis and not is_in_model(link.axis[0].step)}
        self._wanted = [part.size for part in unwrapped(goal.wanted).parts]
        self._right: set[Hashable] = set()
        whole = unwrapped(goal.had)
        named = [term for term, _ in whole.walk() if term is not whole and self._is_shared(term)]
        for part in (*named, *factors_of(goal.had)):
            if part.size in self._wanted and key(part.size) not in self._right:
                self._wanted.remove(part.size)
                self._right |= {key(each.size) for each, _ in part.walk()}

    def _is_shared(self, term: Term) -> bool:
        """It is a number of the wanted size's own making, or a multiple of one."""
        whole = unwrapped(term)
        if whole.operator == "*" and not all(part.parts for part in whole.parts):
            return any(map(self._is_shared, whole.parts))
        return key(origin(term.size)) in self.shared

    def cost(self, term: Term, value: int, change: Change) -> float:
        site = site_of(term)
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
        factors = [(part.size, part.value(changed, value)) for part in factors_of(self._had)]
        return cost - 0.25 * any(old != new and new in self._wanted for old, new in factors)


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
        (term, site) for term in terms if (site := site_of(term)) and isinstance(site.node, ast.Constant)
    ]
    for (one, first), (other, second) in pairwise(literals):
        is_pair = one.size == other.size and first.node is not second.node and first.line == second.line
        if is_pair and unwrapped(goal.had).operator != "+":
            for value in _solutions(goal, [one, other]):
                file = problem.code[first.file]
                change = file.replace(first.node, str(value)) + file.replace(second.node, str(value))
                yield Proposal(goal.kind, change, goal.cost + 0.9, goal.values, goal.culprit)


def _rewritings(
    problem: Problem, term: Term, wanted: Term, goal: Goal
) -> Iterator[tuple[Change, float, str]]:
    site, kind = site_of(term), goal.kind
    assert site
    file, words, old = problem.code[site.file], Vocabulary(problem, site), problem.text(site)
    is_batch = problem.holds_batch(goal.wanted.size) and not problem.holds_batch(goal.had.size)
    follows = site.scope.function != "__init__" and problem.holds_batch(wanted.size)
    follows = follows and not any(link.axis for link in ancestry(term.size))
    follows = follows and (problem.ran_before or _is_named_batch(problem, term))
    for text, cost in spellings(problem, term, wanted, words, (goal.had, goal.wanted)):
        if text != old:
            if follows and _measures(words, text):
                yield file.replace(site.node, text), COMMON - 0.2, "follow-batch"
            else:
                yield (
                    file.replace(site.node, text),
                    cost + 2 * RARE * (is_batch and not _measures(words, text)),
                    kind,
                )
    yield from (
        (change, cost + 2 * RARE * is_batch, kind) for change, cost in _passed(problem, site, term, wanted)
    )
    takers = [each for each, _ in goal.had.walk() if each.operator == "=" and each.parts[0] is term]
    parameter = next((problem.text(taken) for each in takers if (taken := site_of(each))), "")
    for change, cost in _swaps(problem, site, wanted, words, parameter):
        yield change, cost, "swapped-arguments"


def _is_named_batch(problem: Problem, term: Term) -> bool:
    return any(_BATCH.search(problem.text(site)) for each in spine(term) if (site := site_of(each)))


def _measures(words: Vocabulary, text: str) -> bool:
    return any(name.text in text and any(link.axis for link in history(name.value)) for name in words.names)


def _passed(problem: Problem, site: Site, term: Term, wanted: Term) -> Iterator[tuple[Change, float]]:
    """A parameter that was left at its default."""
    node, call, definition = site.node, site.scope.call, site.scope.node
    source = site_of(term.parts[0]) if term.operator == "=" else None
    if not (isinstance(node, ast.Name) and source and call and isinstance(definition, ast.FunctionDef)):
        return
    if source.node in (*definition.args.defaults, *definition.args.kw_defaults) and isinstance(
        call.node, ast.Call
    ):
        words = Vocabulary(problem, call)
        same = [name.text for name in words.names if name == Name(node.id, wanted.size)]
        phrase = same[0] if same else words.phrase(wanted).text
        cost = COMMON if same or not phrase.isdigit() else USUAL
        yield problem.code[call.file].add_argument(call.node, f"{node.id}={phrase}"), cost


def _swaps(
    problem: Problem, site: Site, wanted: Term, words: Vocabulary, parameter: str
) -> Iterator[tuple[Change, float]]:
    """With a neighbour that has the wanted value, and perhaps the very name of the parameter."""
    file = problem.code[site.file]
    parent = file.parent(site.node)
    parent = file.parent(parent) if isinstance(parent, ast.keyword) else parent
    if isinstance(parent, ast.Call):
        neighbours = [*parent.args, *(each.value for each in parent.keywords if each.arg not in _WINDOW)]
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
                0.3 if _is_named_for(parameter, text, problem.text(site)) else cost,
            )


def _is_named_for(parameter: str, text: str, passed: str) -> bool:
    """As `n_states` is for `state_dim`, where `n_actions` was passed."""
    if parameter.lower() in re.findall(r"\w+", text.lower()):
        return True
    return bool(_stems(parameter) & _stems(text) - _stems(passed))


def _stems(name: str) -> set[str]:
    return {word.removesuffix("s") for word in re.findall("[a-z]+", name.lower())} - _ANY_SIZE
