"""RNN, GRU and LSTM, and their cells, step by step as Jittor runs them on the CPU."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from jtriage.engine import attributes, meta
from jtriage.engine.attributes import Attr
from jtriage.engine.graph import Var
from jtriage.engine.meta import binary, broadcast, constant, require_at_least, require_rank, unary
from jtriage.engine.operators import parameters
from jtriage.engine.operators.activations import relu
from jtriage.engine.operators.layout import concat, stack
from jtriage.engine.operators.operator import Call, Operator
from jtriage.engine.operators.parameters import patterned
from jtriage.engine.operators.products import linear
from jtriage.engine.outcome import RefusedError
from jtriage.model.ops import Flaw

GATES = {"RNN": 1, "GRU": 3, "LSTM": 4}
#: Past this many steps in all, a few give the shapes, and values come from a smaller case.
_MAX_UNROLLED = 12

_add, _multiply, _sigmoid = partial(binary, "add"), partial(binary, "multiply"), partial(unary, "sigmoid")


def _along(x: Var, axis: int, index: str, size: int | None = None) -> Var:
    """`x` at one place of an axis, or with a `size`, in a stretch of it."""
    shape = [*x.shape[:axis], *([] if size is None else [size]), *x.shape[axis + 1 :]]
    loops = [f"i{loop}" for loop in range(len(shape))]
    return meta.reindex(x, shape or [1], [*loops[:axis], index, *loops[axis + (size is not None) :]])


class _Cell:
    def __init__(
        self, mode: str, input_size: int, hidden_size: int, proj_size: int = 0, nonlinearity: str = "tanh"
    ) -> None:
        require_at_least(1, hidden_size=[hidden_size])
        require_at_least(0, input_size=[input_size], proj_size=[proj_size])
        rows = GATES[mode] * hidden_size
        self._mode, self._hidden, self._nonlinearity = mode, hidden_size, nonlinearity
        self._inward, self._onward = patterned(rows, input_size), patterned(rows, proj_size or hidden_size)
        self._bias = patterned(rows)
        self._projection = patterned(proj_size, hidden_size) if proj_size else None

    def require_sizes(self, x: Var, state: Sequence[Var]) -> None:
        """The checks of the first step, made on the op's own inputs so that they take the blame."""
        meta.same_size(x, -1, self._inward, -1, Flaw.INNER_SIZE)
        meta.same_size(state[0], -1, self._onward, -1, Flaw.INNER_SIZE)
        if len(state) > 1 and state[1].shape[-1] not in (1, self._hidden):
            raise RefusedError(
                Flaw.COMPANION, state[1].shape[-1], self._hidden, name="hx", clash=state[1].at(-1)
            )

    def _gates(self, y: Var) -> list[Var]:
        """Jittor slices axis 1, whatever the rank."""
        if y.rank != 2:
            raise RefusedError(Flaw.RANK, y.rank, 2)
        return [_along(y, 1, f"i1+{gate * self._hidden}", self._hidden) for gate in range(GATES[self._mode])]

    def step(self, x: Var, state: Sequence[Var]) -> tuple[Var, ...]:
        fresh, kept = linear(x, self._inward, self._bias), linear(state[0], self._onward, self._bias)
        if self._mode == "RNN":
            return (
                relu(_add(fresh, kept)) if self._nonlinearity == "relu" else unary("tanh", _add(fresh, kept)),
            )
        if self._mode == "GRU":
            fresh_gates, kept_gates = self._gates(fresh), self._gates(kept)
            reset, update = map(_sigmoid, map(_add, fresh_gates[:2], kept_gates[:2]))
            new = unary("tanh", _add(fresh_gates[2], _multiply(reset, kept_gates[2])))
            return (_add(new, _multiply(update, binary("subtract", state[0], new))),)
        admit, forget, candidate, emit = self._gates(_add(fresh, kept))
        c = _add(_multiply(_sigmoid(forget), state[1]), _multiply(_sigmoid(admit), unary("tanh", candidate)))
        h = _multiply(_sigmoid(emit), unary("tanh", c))
        return linear(h, self._projection) if self._projection else h, c


def _state(mode: str, given: Sequence[Var], x: Var, *shape: int) -> Sequence[Var]:
    count = 1 + (mode == "LSTM")
    if len(given) not in (0, count):
        raise RefusedError(Flaw.COMPANION, len(given), count, name="hx")
    return given or [broadcast(constant(0, x.dtype), shape)] * count


def cell(mode: str, x: Var, *given: Var, **sizes: Any) -> tuple[Var, ...]:
    unit = _Cell(mode, **sizes)
    state = _state(mode, given, x, x.shape[0], sizes["hidden_size"])
    unit.require_sizes(x, state)
    for each in given:
        if x.rank == each.rank == 2:
            meta.common_size(x, 0, each, 0, Flaw.BATCH_SIZE)
    return unit.step(x, state)


def _layer(
    units: Sequence[_Cell], steps: Sequence[Var], starts: Sequence[Sequence[Var]]
) -> tuple[list[Var], list[Sequence[Var]]]:
    """Each step's output, and each direction's last state."""
    outputs, ends = [], []
    for unit, state, way in zip(units, starts, (1, -1), strict=False):
        seen = []
        for x in steps[::way]:
            state = unit.step(x, state)
            seen.append(state[0])
        outputs.append(seen[::way])
        ends.append(state)
    return [concat(*both, dim=-1) for both in zip(*outputs, strict=True)], ends


def recurrent(
    mode: str, x: Var, *given: Var, num_layers: int, batch_first: bool, bidirectional: bool, **sizes: Any
) -> tuple[Var, ...]:
    """`batch_first` turns the input only: the output always has the steps first."""
    require_at_least(1, num_layers=[num_layers])
    if batch_first or x.rank < 2:
        require_rank(x, 3)
    time, directions = int(batch_first), 1 + bidirectional
    length, states = x.shape[time], num_layers * directions
    first = _Cell(mode, **sizes)
    between = directions * (sizes.get("proj_size") or sizes["hidden_size"])
    later = _Cell(mode, **sizes | {"input_size": between})
    state = _state(mode, given, x, states, x.shape[1 - time], sizes["hidden_size"])
    first.require_sizes(x, state)
    for each in given:
        if each.shape[0] < states:
            raise RefusedError(Flaw.COMPANION, each.shape[0], states, name="hx", clash=each.at(0))
        if x.rank == each.rank == 3:
            meta.common_size(x, 1 - time, each, 1, Flaw.BATCH_SIZE)
    if not length:
        raise RefusedError(Flaw.OUTPUT_SIZE, 0, clash=x.at(time))
    whole = length * states <= _MAX_UNROLLED
    steps = [_along(x, time, str(step)) for step in range(length if whole else 1)]
    ends: list[Sequence[Var]] = []
    for layer in range(num_layers if whole else min(num_layers, 2)):
        starts = [[_along(each, 0, str(len(ends) + way)) for each in state] for way in range(directions)]
        steps, last = _layer([later if layer else first] * directions, steps, starts)
        ends += last
    results = [stack(*parts, dim=0) for parts in (steps, *zip(*ends, strict=True))]
    if whole:
        return tuple(results)
    counts = (length, states, states)
    return tuple(
        Var("unrolled", each.dtype, (count, *each.shape[1:]), [x])
        for each, count in zip(results, counts, strict=False)
    )


def _spell(layer: str, call: Call) -> str:
    options = ", ".join(f"{name}={{{name}}}" for name, _ in call.attrs)
    state = ("", ", x1", ", (x1, x2)")[len(call.inputs) - 1]
    flattened = f"y, (h, c) = layer(x0{state})\ny, h, c" if layer == "LSTM" else f"layer(x0{state})"
    return f"layer = nn.{layer}({options})\n{parameters.SPELLING}\n{flattened}"


def _family(mode: str) -> Iterator[Operator]:
    sizes = [Attr(name, attributes.integer, cut=min) for name in ("input_size", "hidden_size")]
    if mode == "RNN":
        sizes.append(Attr("nonlinearity", attributes.one_of("tanh", "relu"), "tanh"))
    stacked = [
        Attr("num_layers", attributes.integer, 1, cut=min),
        *(Attr(name, attributes.flag, False) for name in ("batch_first", "bidirectional")),
    ]
    if mode == "LSTM":
        stacked.append(Attr("proj_size", attributes.integer, 0, cut=min))
    name, inputs = mode.lower(), "x h? c?" if mode == "LSTM" else "x h?"
    yield Operator(name, partial(recurrent, mode), inputs, partial(_spell, mode), (*sizes, *stacked))
    yield Operator(f"{name}_cell", partial(cell, mode), inputs, partial(_spell, f"{mode}Cell"), tuple(sizes))


OPERATORS = tuple(operator for mode in GATES for operator in _family(mode))
