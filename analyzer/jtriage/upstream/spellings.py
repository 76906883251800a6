"""What may have been meant in place of an expression whose value is wrong."""

import ast
import re
from collections.abc import Iterator

from jtriage.replay.settings_files import holds_settings
from jtriage.replay.values import Site
from jtriage.upstream.code import binding, bracketed, references
from jtriage.upstream.expressions import Name, Vocabulary, is_measured
from jtriage.upstream.problem import Problem
from jtriage.upstream.proposals import COMMON, RARE, USUAL
from jtriage.upstream.sizes import (
    Term,
    ancestry,
    are_kin,
    key,
    origin,
    site_of,
)

_BARE = 2.6
_MOST_NAMES = 4
_COSTS_OF_SIGNS = {"*": 1.3, "//": 1.3, "+": 1.35, "-": 1.5}


def spellings(
    problem: Problem, term: Term, wanted: Term, words: Vocabulary, sides: tuple[Term, Term]
) -> Iterator[tuple[str, float]]:
    """Ways to write the wanted size in that term's place, each with its cost."""
    site = site_of(term)
    assert site
    value, phrase = int(wanted.size), words.phrase(wanted)
    if holds_settings(site.file):
        yield str(value), USUAL
        return
    is_named = not re.fullmatch(r"[\d\s*+/()-]+", phrase.text)
    equal = [name.text for name in words.names if name.value == value][:_MOST_NAMES]
    if isinstance(site.node, ast.Constant):
        is_operand = isinstance(problem.code[site.file].parent(site.node), ast.BinOp)
        yield str(value), USUAL + 0.1 * is_operand + 0.5 * (is_operand and value > 16)
        if is_named and not phrase.bare and not (is_measured(phrase.text) and site.scope.call is None):
            yield phrase.text, RARE if is_operand or phrase.text.count(".shape[") > 1 else USUAL - 0.1
        elif "*" in phrase.text and not is_operand:
            yield phrase.text, USUAL - 0.05
        return
    old = problem.text(site)
    if is_named:
        # A parameter that is only handed on is better put right where it is passed.
        is_handed_on = term.operator == "=" and bool(term.parts[0].parts) and old in phrase.text
        yield phrase.text, USUAL + 0.15 * (" " in phrase.text) + 0.3 * phrase.bare + 0.1 * is_handed_on
    for text in equal:
        is_other_axis = text[:-2] == old[:-2] and is_measured(text)
        yield text, COMMON + 0.1 if is_other_axis else RARE + (-0.25 if text in site.scope.variables else 0.1)
    involved = {key(link) for link in ancestry(*(each.size for side in sides for each, _ in side.walk()))}
    yield from _with_operand(
        problem, site, term, value, [(name, key(origin(name.value)) in involved) for name in words.names]
    )
    yield from _with_operator(problem, site, term, value)
    yield from _with_counter(problem, site, term, value, words.names)
    is_one_score = value == 1 and problem.is_loss and site.scope.function == "__init__"
    yield str(value), USUAL if is_one_score else _BARE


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
            if sign != "*" and (are_kin(by, term.size) or text in references(old)):
                continue  # that would only cancel it, or double it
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
        is_square = right in left or isinstance(node.op, ast.Pow)
        yield from ((text, USUAL + 0.1 + USUAL * is_square) for text in kept)
        for sign, result in {"+": a + b, "*": a * b, "//": a / b if b else 0}.items():
            if result == value and min(binding(node.left), binding(node.right)) > 2:
                yield f"{left} {sign} {right}", RARE - 0.1


def _with_counter(
    problem: Problem, site: Site, term: Term, value: int, names: list[Name]
) -> Iterator[tuple[str, float]]:
    """In a loop: the item at the loop's index, or a width that grows with it."""
    file, node, variables = problem.code[site.file], site.node, problem.variables(site)
    loops = [part for each in file.ancestors(node) for part in (each, *getattr(each, "generators", ()))]
    targets = [each.target for each in loops if isinstance(each, ast.For | ast.comprehension)]
    counters = [each.id for target in targets for each in ast.walk(target) if isinstance(each, ast.Name)]
    for counter in (each for each in counters if isinstance(variables.get(each), int)):
        at = variables[counter]
        if isinstance(node, ast.Subscript):
            for index in (counter, f"{counter} + 1", f"{counter} - 1"):
                yield f"{file.text(node.value)}[{index}]", USUAL - 0.1
        for name in names:
            if name.text != counter and at and term.size + at * name.value == value:
                yield f"{problem.text(site)} + {counter} * {name.text}", RARE - 0.1


def _is_assigned(problem: Problem, term: Term) -> bool:
    """It names what an assignment computed, and a slip is likelier there."""
    source = site_of(term.parts[0]) if term.operator == "=" else None
    return bool(source and isinstance(problem.code[source.file].parent(source.node), ast.Assign))
