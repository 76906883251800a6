"""Padding: the function, and the four layers, which each check their input in their own way."""

from functools import partial

from jtriage.engine import attributes, meta
from jtriage.engine.attributes import Attr, per_axis
from jtriage.engine.graph import Shape, Var
from jtriage.engine.meta import require_at_least, require_rank
from jtriage.engine.operators.operator import Operator
from jtriage.engine.outcome import RefusedError
from jtriage.model.ops import Flaw

#: What a place `i` reads before the input and after it, where `last` is the input's last index.
_BEYOND = {
    "replicate": ("0", "{last}"),
    "reflect": ("{left}-{i}", "2*{last}+{left}-{i}"),
    "circular": ("{last}+1-{left}+{i}", "{i}-{last}-1-{left}"),
}


def pad(x: Var, *, padding: Shape, mode: str, value: float = 0) -> Var:
    """A negative padding crops at the end of an axis. At the start, its kernel does not compile."""
    if len(padding) % 2:
        raise RefusedError(Flaw.INDIVISIBLE, len(padding), 2, name="padding")
    if len(padding) // 2 > x.rank:
        raise RefusedError(Flaw.RANK, x.rank, len(padding) // 2)
    sides = (*padding, *[0] * (2 * x.rank - len(padding)))
    require_at_least(0, padding=sides[::2])
    shape, indexes = [], []
    for axis, (size, left, right) in enumerate(zip(x.shape, sides[-2::-2], sides[::-2], strict=True)):
        shape.append(size + left + right)
        if shape[-1] < 0:
            raise RefusedError(Flaw.OUTPUT_SIZE, shape[-1], clash=x.at(axis))
        index = "{i}-{left}"
        if mode in _BEYOND and (left or right):
            before, after = _BEYOND[mode]
            index = f"{{i}}<{{left}}?{before}:{{i}}>{{last}}+{{left}}?{after}:{index}"
        indexes.append(index.format(i=f"i{axis}", left=left, last=f"({size}-1)"))
    return meta.reindex(x, shape, indexes, value)


def pad_image(mode: str, x: Var, *, padding: Shape) -> Var:
    require_at_least(0, padding=padding)
    require_rank(x, 4)
    for axis, width in ((3, max(padding[:2])), (2, max(padding[2:]))):
        if mode == "reflect" and x.shape[axis] <= width:
            raise RefusedError(Flaw.REFLECTION, x.shape[axis], width, clash=x.at(axis))
    return pad(x, padding=padding, mode=mode)


def constant_pad(x: Var, *, padding: Shape, value: float) -> Var:
    require_at_least(0, padding=padding)
    if x.rank < 3:
        raise RefusedError(Flaw.RANK, x.rank, 3)
    return pad(x, padding=padding, mode="constant", value=value)


_SIDES = per_axis("padding", 4)._replace(spell=repr)
#: In later releases the constructors for reflection and replication fail on four widths.
_EACH_SIDE = "layer.pl, layer.pr, layer.pt, layer.pb = {padding}\nlayer(x0)"
_VALUE = Attr("value", attributes.number, 0.0)
_MODE = Attr("mode", attributes.one_of("constant", *_BEYOND), "constant")
_LAYERS = {"Zero": "constant", "Reflection": "reflect", "Replication": "replicate"}

OPERATORS = (
    Operator(
        "pad",
        pad,
        "x",
        "nn.pad(x0, {padding}, {mode}, {value})",
        (Attr("padding", attributes.integers, cut=_SIDES.cut), _MODE, _VALUE),
    ),
    Operator(
        "constant_pad2d", constant_pad, "x", "nn.ConstantPad2d({padding}, {value})(x0)", (_SIDES, _VALUE)
    ),
    *(
        Operator(
            f"{kind.lower()}_pad2d",
            partial(pad_image, mode),
            "x",
            f"layer = nn.{kind}Pad2d(min({{padding}}))\n{_EACH_SIDE}",
            (_SIDES,),
        )
        for kind, mode in _LAYERS.items()
    ),
)
