"""A size as a formula of the numbers that it came from, and what else its history tells of it."""

import ast
import operator
from bisect import bisect_left
from collections.abc import Callable, Hashable, Iterable, Iterator
from math import prod
from typing import NamedTuple

from jtriage.replay.provenance import axis_sources
from jtriage.replay.trace import Step
from jtriage.replay.values import Number, Site, Tensor

JOINS = ("concat", "cat", "concatenate")
RESHAPES = ("view", "reshape")
_DIVIDING = ("chunk", "split", "PixelShuffle")
RECURRENT = ("LSTM", "GRU", "RNN")
_DEEPEST = 30
_MOST_LINKS = 2000
_SMALL = 64
_LARGEST = 1 << 26
_OPERATORS: dict[type, str] = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.FloorDiv: "//", ast.Pow: "**"}
_APPLY: dict[str, Callable[[list[int]], int]] = {
    "=": operator.itemgetter(0),
    "+": sum,
    "*": prod,
    "-": lambda values: values[0] - values[1],
    "//": lambda values: values[0] // values[1] if values[1] else 0,
    "**": lambda values: values[0] ** values[1] if 0 <= values[1] <= _SMALL else _LARGEST,
}


def called(step: Step | None) -> str:
    """The layer's class or the function's last name."""
    if step is None:
        return ""
    return step.layer.builtin if step.layer else step.callee.rpartition(".")[2]


def key(size: int) -> Hashable:
    """The same for every mention of one axis."""
    if isinstance(size, Number) and size.axis and not size.site:
        return id(size.axis[0]), size.axis[1]
    return id(size)


def sources(size: int) -> tuple[Number, ...]:
    if not isinstance(size, Number):
        return ()
    if size.sources or not size.axis:
        return size.sources
    return (
        (size.axis[0].size(size.axis[1]),) if size.site else _cut_to(*size.axis) or axis_sources(*size.axis)
    )


def _cut_to(tensor: Tensor, axis: int) -> tuple[Number, ...]:
    """The end of the slice that gave an axis its size."""
    step = tensor.step
    if not step or called(step) != "__getitem__" or tensor.shape == step.inputs[0].shape:
        return ()
    index = step.arguments[1].value
    items = [each for each in (index if isinstance(index, tuple) else (index,)) if not isinstance(each, int)]
    cut = items[axis] if axis < len(items) else None
    is_end = isinstance(cut, slice) and isinstance(cut.stop, Number) and cut.stop == tensor.shape[axis]
    return (cut.stop,) if cut and is_end else ()


def is_handed_on(size: int) -> bool:
    found = sources(size)
    return len(found) == 1 and found[0] == size


def history(size: int) -> Iterator[Number]:
    """The size, then each number or axis that handed it on, back to where it arose."""
    while isinstance(size, Number):
        yield size
        if not is_handed_on(size):
            return
        size = sources(size)[0]


def origin(size: int) -> int:
    return [size, *history(size)][-1]


def maker_of(size: int) -> Step | None:
    """The step at which an axis got that size."""
    found = None
    for link in history(size):
        if link.site or not link.axis:
            break
        found = link.axis[0].step or found
    return found


def ancestry(*sizes: int) -> list[Number]:
    """All that they came from, nearest first."""
    found = [size for size in sizes if isinstance(size, Number)]
    seen = set(map(key, found))
    for link in found:
        for source in sources(link) if len(found) < _MOST_LINKS else ():
            if key(source) not in seen:
                seen.add(key(source))
                found.append(source)
    return found


def are_kin(one: int, other: int) -> bool:
    """Equal, and not by chance."""
    return one == other and key(origin(one)) == key(origin(other))


def is_feature(size: int) -> bool:
    """A layer chose it, as its channels or its width."""
    for link in history(size):
        if link.axis and not link.site:
            tensor, found = link.axis[0], sources(link)
            if found and not found[0].axis and _is_learned(tensor):
                return True
            if len(found) > 1 or divided_from(link):
                return any(map(is_feature, found))
            if called(tensor.step) in RESHAPES and tensor.step and found and not found[0].axis:
                return any(is_feature(each) for each in tensor.step.inputs[0].sizes() if are_kin(each, link))
    return False


def divided_from(size: int) -> Number | None:
    """The axis of which a chunk, a split or a pixel shuffle left this share."""
    share = origin(size)
    step, found = share.axis[0].step if isinstance(share, Number) and share.axis else None, sources(share)
    is_share = len(found) == 1 and 0 < size < found[0] and found[0] % size == 0
    return found[0] if is_share and called(step) in _DIVIDING else None


def is_data(tensor: Tensor) -> bool:
    """No layer has had a part in it."""
    step = tensor.step
    return step is None or (step.layer is None and all(map(is_data, step.inputs[:1])))


def is_parameter(step: Step | None) -> bool:
    """It makes a Var in a layer's constructor."""
    return step is not None and step.scope.function == "__init__" and step.scope.layer is not None


def _is_learned(tensor: Tensor) -> bool:
    step = tensor.step
    if step is None:
        return tensor.owner is not None
    if is_parameter(step):
        return True
    return step.layer is not None and not called(step).startswith(("Adaptive", "Resize"))


class Term(NamedTuple):
    size: int
    operator: str = ""  # empty for a number that stands by itself
    parts: tuple["Term", ...] = ()

    def walk(self, depth: int = 0) -> Iterator[tuple["Term", int]]:
        yield self, depth
        for part in self.parts:
            yield from part.walk(depth + 1)

    def value(self, changed: frozenset[Hashable], to: int) -> int:
        if key(self.size) in changed:
            return to
        return (
            _APPLY[self.operator]([part.value(changed, to) for part in self.parts])
            if self.parts
            else int(self.size)
        )

    def solve(self, changed: frozenset[Hashable], wanted: int) -> list[int]:
        """The values of those numbers with which the whole is `wanted`."""
        if small := [value for value in range(_SMALL + 1) if self.value(changed, value) == wanted]:
            return small
        found = bisect_left(range(_LARGEST), wanted, _SMALL, key=lambda value: self.value(changed, value))
        return [found] if self.value(changed, found) == wanted else []


def formula(size: int, depth: int = _DEEPEST) -> Term:
    """Axes that only hand a size on are left out."""
    while isinstance(size, Number) and not size.site and is_handed_on(size):
        size = sources(size)[0]
    found = sources(size)
    if not (found and depth and isinstance(size, Number)):
        return Term(size)
    sign, parts = _relation(size, found)
    return Term(size, sign, tuple(formula(part, depth - 1 - 2 * (len(found) > 1)) for part in parts))


def product(sizes: Iterable[int]) -> Term:
    parts = tuple(map(formula, sizes))
    return parts[0] if len(parts) == 1 else Term(prod(part.size for part in parts), "*", parts)


def apply_operator(operator: ast.operator, values: list[int]) -> int | None:
    sign = _OPERATORS.get(type(operator))
    return int(_APPLY[sign](values)) if sign else None


def _relation(size: Number, found: tuple[Number, ...]) -> tuple[str, tuple[int, ...]]:
    node, step = size.site and size.site.node, size.axis[0].step if size.axis else None
    if isinstance(node, ast.BinOp | ast.AugAssign) and len(found) == 2:
        sign = _OPERATORS.get(type(node.op), "//")
        return (sign, found) if _APPLY[sign](list(found)) == size else ("", ())
    if len(found) == 1 and found[0] == size:
        return "=", found
    if called(step) in JOINS and sum(found) == size:
        return "+", found
    if prod(found) == size:
        return "*", found
    if called(step) in RECURRENT and size == 2 * found[0]:
        return "*", (found[0], 2)
    if divided_from(size):
        return "//", (found[0], found[0] // size)
    return "", ()


def site_of(term: Term) -> Site | None:
    site = term.size.site if isinstance(term.size, Number) else None
    return site if site and site.scope.users and isinstance(site.node, ast.expr) else None


def spine(term: Term) -> Iterator[Term]:
    yield term
    if term.operator == "=":
        yield from spine(term.parts[0])


def unwrapped(term: Term) -> Term:
    return list(spine(term))[-1]


def factors_of(term: Term) -> Iterator[Term]:
    """Of a product, with a square as its base; of a sum, its terms."""
    whole = unwrapped(term)
    if whole.operator not in ("*", "+", "**"):
        yield term
        return
    for part in whole.parts[: 1 if whole.operator == "**" else None]:
        is_named = part.operator == "=" or unwrapped(part).operator not in (whole.operator, "**")
        yield from [part] if is_named else factors_of(part)
