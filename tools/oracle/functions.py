"""Random programs for the tensor functions that Jittor writes in Python over its meta-operators.

Few of their values are computed, so the later templates draw their attrs freely.
"""

from collections.abc import Callable
from typing import Any, TypeVar

from jtriage.model.ops import Op
from tools.oracle.programs import ANY, FLOATS, INTEGERS, Dice, Maker

T = TypeVar("T")

NUMBERS = (*FLOATS, "int32", "int64")


def _either(dice: Dice, usual: T, *others: T) -> T:
    """`usual` in the first template, and any of them in the rest."""
    return dice.free.choice((usual, *others)) if dice.template else usual


def _dim(dice: Dice, rank: int) -> int:
    return dice.size(-rank - 1, rank) if dice.template else rank - 1


def _flag(dice: Dice) -> bool:
    return _either(dice, False, True)


def _of_one(attrs: Callable[[Dice, list[int]], dict[str, Any]], least: int = 2) -> Maker:
    """One input, with attrs drawn for its shape."""

    def make(dice: Dice) -> Op:
        shape = [dice.size() for _ in range(_either(dice, least, 1, 2, 3, 3, 4))]
        return dice.op((dice.dtype(NUMBERS), shape), **attrs(dice, shape))

    return make


def _along(dice: Dice, shape: list[int]) -> dict[str, Any]:
    return {"dim": _dim(dice, len(shape))}


def _over(dice: Dice, shape: list[int]) -> dict[str, Any]:
    return {"dims": _either(dice, [_dim(dice, len(shape))], [], [0, len(shape) - 1][: len(shape)])}


def _kept(dice: Dice, shape: list[int]) -> dict[str, Any]:
    return {**_over(dice, shape), "keepdims": _flag(dice)}


def _split(dice: Dice, shape: list[int]) -> dict[str, Any]:
    dim = _dim(dice, len(shape))
    size = shape[dim % len(shape)]
    listed = [{"sizes": sizes} for sizes in ([1, size - 1], [0, size], [1, size])]
    return {**dice.free.choice([{"split_size": dice.size(1, 3)}] * 5 + listed), "dim": dim}


def _expand(dice: Dice) -> Op:
    shape = dice.shape(2, 3)
    own = [1, *shape[1:]]
    others = ([shape[0], *[-1] * (len(shape) - 1)], [2, *shape], shape[1:], [-1, *shape], [*shape, 7], [3, 1])
    target = _either(dice, shape, *others)
    if dice.name == "expand":
        return dice.op((dice.dtype(), own), shape=target)
    return dice.op((dice.dtype(), own), (dice.dtype(), [abs(size) for size in target]))


def _view_as(dice: Dice) -> Op:
    shape = dice.shape(2, 3)
    return dice.op((dice.dtype(), shape), (dice.dtype(), shape[::-1]))


def _masked_fill(dice: Dice) -> Op:
    shape = dice.shape(2, 3)
    return dice.op(
        (dice.dtype(), shape), ("bool", dice.broadcastable(shape)), (dice.dtype(("float32", "int32")), [1])
    )


def _diag(dice: Dice) -> Op:
    size = dice.size(3, 5)
    shape = _either(dice, dice.free.choice(([size], [size, size])), [size, size + 1], [size] * 3)
    return dice.op((dice.dtype(), shape), diagonal=_either(dice, -1, 0, 2))


def _roll(dice: Dice) -> Op:
    """Jittor writes the sizes into the kernel, and finds a negative dim only in compiling it."""
    if not dice.template:
        return dice.op(("float32", [dice.size(), 4]), shifts=[-1], dims=[dice.free.choice([1] * 5 + [-1])])
    shifts = [dice.size(-6, 6) for _ in range(dice.size(1, 2))]
    dims = dice.free.choice((None, [0, 1][: len(shifts)], [1, 0], [2]))
    return dice.op((dice.dtype(), dice.shape(2, 3)), shifts=shifts, dims=dims)


def _meshgrid(dice: Dice) -> Op:
    shapes = [
        _either(dice, [dice.size()], *[[dice.size()]] * 5, [2, 2]) for _ in range(2 + dice.template // 2)
    ]
    return dice.op(*((dice.dtype(), shape) for shape in shapes))


def _one_hot(dice: Dice) -> Op:
    return dice.op(
        (_either(dice, "int32", *INTEGERS, *FLOATS[-3:]), dice.shape(1, 2)), num_classes=dice.size()
    )


def _picking(dice: Dice) -> Op:
    """`x` is larger than the index, even once that is spoiled: Jittor would read or write outside it."""
    index = dice.shape(2, 2)
    shape = [size + 3 for size in index] + _either(dice, [], [], [dice.size()])
    inputs = [(dice.dtype(), shape), ("int32", _either(dice, index, index, index, index[:1], [*index, 2, 2]))]
    attrs: dict[str, Any] = {"dim": _either(dice, 1, 0, 0, -1, 2)}
    if dice.name == "scatter":
        inputs.append((dice.dtype(), _either(dice, index, [1], [size + 1 for size in index])))
        attrs["reduce"] = dice.free.choice(("void", "add"))
    return dice.op(*inputs, **attrs)


def _product(dice: Dice) -> Op:
    batch, n, m, k = (dice.size() for _ in range(4))
    choices: dict[str, list[tuple[list[int], ...]]] = {
        "bmm_transpose": [([batch, n, m], [batch, k, m]), ([2, batch, n, m], [1, k, m]), ([n, m], [k, m])],
        "baddbmm": [(each, [batch, n, m], [batch, m, k]) for each in ([batch, n, k], [k], [n, k + 1])],
        "outer": [([n], [m]), ([n, k], [m, k]), ([n, k], [m])],
        "cross": [([n, 3], [n, 3]), ([batch, n, 3], [batch, n, 3]), ([n, m], [n, m])],
    }
    attrs = {"beta": _either(dice, 0.5, 0, 1), "alpha": _either(dice, 2, 1)} if dice.name == "baddbmm" else {}
    return dice.op(*((dice.dtype(FLOATS), shape) for shape in _either(dice, *choices[dice.name])), **attrs)


_EQUATIONS = (
    *(
        "bij,bjk->bik",
        "bhid,bhjd->bhij",
        "ij,jk",
        "i,j->ij",
        "ij->ji",
        "ii->i",
        "ij,ij->",
        "ij->",
        "bi,ij,bj->b",
    ),
    *("...ij,...jk->...ik", "b...d,d->b...", "nc,ck->nk", "ij,jk->iz"),
)


def _einsum(dice: Dice) -> Op:
    equation = _either(dice, *_EQUATIONS)
    terms = equation.partition("->")[0].replace("...", "xy").split(",")
    sizes = {letter: dice.size() for letter in sorted(set("".join(terms)))}
    shapes = [[sizes[letter] for letter in term] for term in terms]
    shapes[-1][0] = _either(dice, *[shapes[-1][0]] * 4, 1, 7)
    return dice.op(*((dice.dtype(FLOATS), shape) for shape in shapes), equation=equation)


def _arange(dice: Dice) -> Op:
    size = dice.size(2, 9)
    whole = [{"start": size}, {"start": -1, "end": size, "step": 2}, {"start": size, "end": 0, "step": -1}]
    other = [{"start": 0, "end": size, "step": step} for step in (0.5, 0.3, 0, -1)] + [{"start": size + 0.0}]
    return dice.op(**dice.free.choice(whole + other), dtype=_either(dice, None, "float32", "int64"))


def _sizes(dice: Dice) -> list[int]:
    shape = dice.shape(2, 2)
    return _either(dice, shape, shape, shape[:1], [*shape, 2], [-1, 2])


_ATTRS: dict[str, Callable[[Dice, list[int]], dict[str, Any]]] = {
    "clamp": lambda dice, _: {"min_v": _either(dice, -1, None, 0.5, 3), "max_v": _either(dice, 1.5, None, 2)},
    "zeros_like": lambda dice, _: {"dtype": _either(dice, None, "bool", "float64")},
    "full_like": lambda dice, _: {"val": dice.size(), "dtype": _either(dice, None, "int32")},
    **dict.fromkeys(("all", "any"), _over),
    **dict.fromkeys(("logsumexp", "std"), _kept),
    "var": lambda dice, shape: {**_kept(dice, shape), "unbiased": dice.free.random() < 0.5},
    "norm": lambda dice, shape: {**_kept(dice, shape), "p": dice.free.choice((2, 2, 2, 2, 1, 1, 3))},
    "normalize": lambda dice, shape: {**_over(dice, shape), "p": _either(dice, 2, 1)},
    **dict.fromkeys(("cumsum", "cumprod", "unbind"), _along),
    "swap_axes": lambda dice, shape: {"first": _dim(dice, len(shape)), "second": _either(dice, 0, -1, 1)},
    "repeat": lambda dice, _: {"counts": _either(dice, [2, 1, dice.size()], [3], [1, 2], [2] * 6, [-1, 2])},
    "repeat_interleave": lambda dice, shape: {"repeats": 2, **_either(dice, _along(dice, shape), {})},
    "flip": _over,
    **dict.fromkeys(("triu", "tril"), lambda dice, _: {"diagonal": dice.size(-2, 2)}),
    "diagonal": lambda dice, shape: {"offset": _either(dice, 1, 0, -2), "dim2": _dim(dice, len(shape))},
    "split": _split,
    "chunk": lambda dice, shape: {"chunks": dice.free.choice((1, 2, 2, 2, 3, 3, 4)), **_along(dice, shape)},
    **dict.fromkeys(
        ("argsort", "sort"),
        lambda dice, shape: {"descending": dice.free.random() < 0.5, **_along(dice, shape)},
    ),
    "topk": lambda dice, shape: {"k": dice.size(1, 4), "largest": not _flag(dice), **_along(dice, shape)},
    "kthvalue": lambda dice, shape: {"k": dice.size(1, 3), "keepdims": _flag(dice), **_along(dice, shape)},
    "median": lambda dice, shape: {"keepdims": _flag(dice), **dice.free.choice((_along(dice, shape), {}))},
}

FUNCTION_MAKERS: dict[str, Maker] = {
    **{name: _of_one(attrs) for name, attrs in _ATTRS.items()},
    **dict.fromkeys(("expand", "expand_as"), _expand),
    **dict.fromkeys(("gather", "scatter", "index_select"), _picking),
    **dict.fromkeys(("bmm_transpose", "baddbmm", "outer", "cross"), _product),
    **{each.__name__[1:]: each for each in (_view_as, _masked_fill, _diag, _roll, _meshgrid, _one_hot)},
    "einsum": _einsum,
    "arange": _arange,
    "linspace": lambda dice: dice.op(start=_either(dice, -1, 0.5), end=dice.size(), steps=dice.size(0, 7)),
    "full": lambda dice: dice.op(shape=_sizes(dice), val=dice.size(), dtype=dice.dtype(ANY)),
    "eye": lambda dice: dice.op(shape=_sizes(dice), dtype=dice.dtype(ANY)),
    "random": lambda dice: dice.op(shape=_sizes(dice), type=_either(dice, "uniform", "normal")),
    "randperm": lambda dice: dice.op(
        n=_either(dice, dice.size(1, 9), -1), dtype=_either(dice, "int32", "int64")
    ),
}
