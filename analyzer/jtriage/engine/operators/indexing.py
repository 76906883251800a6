"""reindex and reindex_reduce, and getitem and setitem in terms of them."""

from collections.abc import Sequence

from jtriage.engine import attributes, expressions, meta, subscripts
from jtriage.engine.attributes import SHAPE, Attr
from jtriage.engine.expressions import Expression
from jtriage.engine.graph import MAX_RANK, Shape, Var
from jtriage.engine.operators.operator import Operator
from jtriage.engine.outcome import RefusedError, UnsupportedError
from jtriage.engine.subscripts import Indexer, Listed, Span, Subscript
from jtriage.model.language import Text
from jtriage.model.ops import Flaw

DEPENDS_ON_VALUES = Text(
    "the size of the result depends on values, such as those of a mask",
    "结果的大小取决于具体的取值，比如掩码的取值",
)
_WHOLE_AXIS = Span(None, None, None)
_NO_INPUT = Text("the index uses an input that is missing, `{item}`", "下标用到的输入 `{item}` 不存在")


class _Selection:
    """The shape of `x[index]`, and the reindex expressions that map it back into `x`.

    Unlike NumPy, Jittor always puts the axes of the index Vars where the first of them stands, and an
    integer never joins in their broadcast.
    """

    def __init__(self, x: Var, index: str, inputs: Sequence[Var], *, wraps: bool) -> None:
        self._x = x
        self._wraps = wraps
        self.shape: list[int] = []
        self.indexes: list[str] = []
        self.extras: list[Var] = []
        items = _one_for_each_axis(subscripts.parse(index), x.rank)
        indexers = {
            at: _indexer(item, inputs) for at, item in enumerate(items) if isinstance(item, Listed | Indexer)
        }
        self._shared_rank = max((indexer.rank for indexer in indexers.values()), default=0)
        self._shared_end = 0
        for at, item in enumerate(items):
            if at in indexers:
                self._gather(indexers[at])
            elif isinstance(item, Span):
                self._slice(item)
            elif isinstance(item, int):
                self._pick(item)
            else:
                self.shape.append(1)
            if len(self.shape) > MAX_RANK:
                raise RefusedError(Flaw.RANK_LIMIT, len(self.shape), MAX_RANK)
        self.shape = self.shape or [1]

    @property
    def _size(self) -> int:
        return self._x.shape[len(self.indexes)]

    @property
    def _blamed(self) -> tuple[tuple[int, int], ...]:
        return self._x.at(len(self.indexes))

    def _pick(self, position: int) -> None:
        if not -self._size <= position < self._size:
            raise RefusedError(Flaw.INDEX_RANGE, position, self._size, clash=self._blamed)
        self.indexes.append(str(position % self._size))

    def _slice(self, span: Span) -> None:
        size, step = self._size, 1 if span.step is None else span.step
        start, stop = _bounds(span, step, size)
        if size and start != stop:
            if not 0 <= start < size:
                raise RefusedError(Flaw.INDEX_RANGE, span.start or 0, size, clash=self._blamed)
            if not -1 <= stop <= size:
                raise RefusedError(Flaw.INDEX_RANGE, span.stop or 0, size, clash=self._blamed)
        self.indexes.append(f"{start}+i{len(self.shape) % MAX_RANK}*({step})" if size else "0")
        self.shape.append(len(range(start, stop, step)) if size and step else 0)

    def _gather(self, indexer: Var) -> None:
        size = self._size
        for position in indexer.params.get("values", ()):
            if not (-size if self._wraps else 0) <= position < size:
                raise RefusedError(Flaw.UNCHECKED_INDEX, position, size, clash=self._blamed)
        indexer.confine(0, size - 1, whole=True)
        if not self.extras:
            self.shape += [1] * self._shared_rank
            self._shared_end = len(self.shape)
        loops = []
        for own, axis in enumerate(range(self._shared_end - indexer.rank, self._shared_end)):
            length = indexer.shape[own]
            if length != self.shape[axis] and 1 not in (length, self.shape[axis]):
                raise RefusedError(Flaw.BROADCAST, self.shape[axis], length, clash=indexer.at(own))
            self.shape[axis] = length if self.shape[axis] == 1 else self.shape[axis]
            loops.append("0" if length == 1 else f"i{axis}")
        self.indexes.append(f"(@e{len(self.extras)}({','.join(loops)})+{size})%{max(size, 1)}")
        self.extras.append(indexer)


def _one_for_each_axis(items: Sequence[Subscript], rank: int) -> list[Subscript]:
    """Spell out `...`, and the axes left over at the end."""
    given = sum(item is not None and item != "..." for item in items)
    if items.count("...") > 1:
        raise UnsupportedError(
            Text("an index with more than one `...` is not supported", "不支持含多个 `...` 的下标")
        )
    if given > rank:
        raise RefusedError(Flaw.INDEX_COUNT, given, rank)
    at = items.index("...") if "..." in items else len(items)
    return [*items[:at], *[_WHOLE_AXIS] * (rank - given), *items[at + 1 :]]


def _indexer(item: Listed | Indexer, inputs: Sequence[Var]) -> Var:
    if isinstance(item, Listed):
        return Var("constant", "int64", (len(item.positions),), values=item.positions)
    if not 1 <= item.input <= len(inputs):
        raise UnsupportedError(_NO_INPUT.filled(item=item))
    if inputs[item.input - 1].dtype == "bool":
        raise UnsupportedError(DEPENDS_ON_VALUES)
    return inputs[item.input - 1]


def _bounds(span: Span, step: int, size: int) -> tuple[int, int]:
    """Jittor clamps a stop past the end, and nothing else that Python would."""
    forward = step > 0
    start = (0 if forward else size - 1) if span.start is None else span.start
    if span.stop is None:
        stop = size if forward else -1
    elif span.stop < 0:
        stop = span.stop + size if forward else max(0, span.stop + size)
    else:
        stop = min(size, span.stop) if forward else span.stop
    return start + size if start < 0 else start, stop


def getitem(x: Var, *indexers: Var, index: str) -> Var:
    selection = _Selection(x, index, indexers, wraps=x.release.wraps_listed_reads)
    return meta.reindex(x, selection.shape, selection.indexes, extras=selection.extras)


def require_assignable(shape: Sequence[int], value: Var) -> None:
    if value.rank > len(shape):
        raise RefusedError(Flaw.ASSIGN_SHAPE, len(shape), value.rank)
    for axis in range(-value.rank, 0):
        if value.shape[axis] not in (1, shape[axis]):
            raise RefusedError(Flaw.ASSIGN_SHAPE, shape[axis], value.shape[axis], clash=value.at(axis))


def setitem(x: Var, *rest: Var, index: str) -> Var:
    *indexers, value = rest
    selection = _Selection(x, index, indexers, wraps=False)
    require_assignable(selection.shape, value)

    def spread(source: Var) -> Var:
        stretched = meta.broadcast(source, selection.shape)
        return meta.reindex_reduce("void", stretched, x.shape, selection.indexes, extras=selection.extras)

    return meta.ternary(spread(meta.constant(1, "bool")), spread(meta.cast(value, x.dtype)), x)


def _as_positions(extras: Sequence[Var]) -> Sequence[Var]:
    for extra in extras:
        extra.confine(-1, 4, whole=True)
    return extras


def reindex(
    x: Var,
    *extras: Var,
    shape: Shape,
    indexes: Sequence[Expression],
    overflow_value: float,
    overflow_conditions: Sequence[Expression],
) -> Var:
    shape = shape or (extras[0].shape if extras else ())
    return meta.reindex(x, shape, indexes, overflow_value, overflow_conditions, _as_positions(extras))


def reindex_reduce(
    y: Var,
    *extras: Var,
    op: str,
    shape: Shape,
    indexes: Sequence[Expression],
    overflow_conditions: Sequence[Expression],
) -> Var:
    if op == "mean":
        raise RefusedError(Flaw.ARGUMENT, name="op", value=op)
    return meta.reindex_reduce(op, y, shape, indexes, overflow_conditions, _as_positions(extras))


def _read_formulas(value: object) -> tuple[Expression, ...]:
    if not isinstance(value, list | tuple) or len(value) > 32:
        raise ValueError("not a short list")
    return tuple(expressions.parse(attributes.text(item)) for item in value)


def _formulas(name: str, default: object = attributes.REQUIRED) -> Attr:
    return Attr(name, _read_formulas, default, spell=lambda parsed: repr(list(map(str, parsed))))


def _read_index(value: object) -> str:
    """The subscripts, spelled afresh from what was parsed."""
    return subscripts.unparse(
        subscripts.parse(value if isinstance(value, str) else str(attributes.integer(value)))
    )


def _cut_index(index: str, cap: int) -> str:
    return subscripts.unparse(tuple(_cut_subscript(item, cap) for item in subscripts.parse(index)))


def _cut_subscript(item: Subscript, cap: int) -> Subscript:
    def within(position: int) -> int:
        return max(-cap, min(position, cap - 1))

    if isinstance(item, Listed):
        return Listed(tuple(map(within, item.positions)))
    if isinstance(item, Span):
        start, stop, step = item
        return Span(start and within(start), stop and max(-cap, min(stop, cap)), step)
    return within(item) if isinstance(item, int) else item


_INDEX = (Attr("index", _read_index, spell=lambda index: index.replace("@", "x"), cut=_cut_index),)
_MAPPING = (SHAPE, _formulas("indexes"), _formulas("overflow_conditions", ()))
_MAPPED = "{shape}, {indexes}, overflow_conditions={overflow_conditions}, extras=[{rest}]"
_REINDEX = f"x0.reindex({_MAPPED}, overflow_value={{overflow_value}})"
_REINDEX_REDUCE = f"x0.reindex_reduce({{op}}, {_MAPPED})"
_OVERFLOW = Attr("overflow_value", attributes.number, 0.0)
_COMBINE = Attr("op", attributes.one_of("add", "multiply", "maximum", "minimum", "mean"), "add")

OPERATORS = (
    Operator("getitem", getitem, "x indexers*", "x0[{index}]", _INDEX),
    Operator("setitem", setitem, "x indexers* value", "x0[{index}] = {last}\nx0", _INDEX),
    Operator("reindex", reindex, "x extras*", _REINDEX, (*_MAPPING, _OVERFLOW)),
    Operator("reindex_reduce", reindex_reduce, "x extras*", _REINDEX_REDUCE, (_COMBINE, *_MAPPING)),
)
