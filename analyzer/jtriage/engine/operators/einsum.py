"""einsum: every operand is spread over all the letters, and the product is summed."""

import re
from collections.abc import Sequence
from functools import partial, reduce

from jtriage.engine import attributes, meta
from jtriage.engine.attributes import Attr
from jtriage.engine.graph import MAX_RANK, Var
from jtriage.engine.operators.operator import Operator
from jtriage.engine.outcome import RefusedError, UnsupportedError
from jtriage.model.language import Text
from jtriage.model.ops import Flaw

_TERM = r"[a-zA-Z]{0,10}(?:\.\.\.[a-zA-Z]{0,10})?"
_EQUATION = rf"{_TERM}(?:,{_TERM}){{0,15}}(?:->{_TERM})?"
#: Stand-ins for the axes that `...` covers, which align at the right.
_COVERED = "0123456789"
_TOO_MANY = Text("the equation has more than {count} letters", "einsum 表达式里的字母超过了 {count} 个")


def _read_equation(value: object) -> str:
    equation = attributes.text(value).replace(" ", "")
    if not re.fullmatch(_EQUATION, equation):
        raise ValueError("not an equation")
    return equation


def _letters(term: str, operand: Var) -> str:
    written = len(term.replace("...", ""))
    if written > operand.rank or (written < operand.rank and "..." not in term):
        raise RefusedError(Flaw.RANK, operand.rank, written)
    return term.replace("...", _COVERED[len(_COVERED) - operand.rank + written :])


def _output(equation: str, terms: Sequence[str]) -> str:
    used = "".join(terms)
    covered = "".join(each for each in _COVERED if each in used)
    if "->" not in equation:
        return covered + "".join(sorted(each for each in used if each.isalpha() and used.count(each) == 1))
    output = equation.partition("->")[2].replace("...", covered)
    if len(set(output)) < len(output) or not set(output) <= set(used):
        raise RefusedError(Flaw.ARGUMENT, name="equation", value=equation)
    return output


def _sizes(terms: Sequence[str], operands: Sequence[Var], output: str) -> dict[str, int]:
    """A size of 1 stretches between operands, but not within one."""
    widest: dict[str, tuple[Var, int]] = {}
    for term, operand in zip(terms, operands, strict=True):
        for axis, letter in enumerate(term):
            meta.same_size(operand, term.index(letter), operand, axis, Flaw.NOT_SQUARE)
            other, its_axis = widest.setdefault(letter, (operand, axis))
            meta.common_size(
                other, its_axis, operand, axis, Flaw.BROADCAST if letter in output else Flaw.INNER_SIZE
            )
            if other.shape[its_axis] == 1:
                widest[letter] = operand, axis
    return {letter: operand.shape[axis] for letter, (operand, axis) in widest.items()}


def einsum(*operands: Var, equation: str) -> Var:
    written = equation.partition("->")[0].split(",")
    if len(written) != len(operands):
        raise RefusedError(Flaw.ARGUMENT, name="equation", value=equation)
    terms = [_letters(term, operand) for term, operand in zip(written, operands, strict=True)]
    output = _output(equation, terms)
    sizes = _sizes(terms, operands, output)
    order = [*output, *(letter for letter in sizes if letter not in output)]
    if len(order) > MAX_RANK:
        raise UnsupportedError(_TOO_MANY.filled(count=MAX_RANK))

    def spread(term: str, operand: Var) -> Var:
        own = dict(zip(term, operand.shape, strict=True))
        shape = [own.get(letter, 1) for letter in order]
        return meta.reindex(operand, shape, [f"i{order.index(letter)}" for letter in term])

    product = reduce(partial(meta.binary, "multiply"), map(spread, terms, operands))
    summed = range(len(output), len(order))
    return meta.reduce("add", product, summed) if summed else product


OPERATORS = (
    Operator(
        "einsum",
        einsum,
        "first rest*",
        "jt.linalg.einsum({equation}, {inputs})",
        (Attr("equation", _read_equation),),
    ),
)
