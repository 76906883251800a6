"""Short spellings for the engine's tests."""

from jtriage.catalogue.releases import LATEST
from jtriage.engine.tracing import checked, trace
from jtriage.engine.values import evaluate
from jtriage.model.ops import Op, Operand


def op(name, /, *inputs, **attrs):
    """An input is a shape, for float32, or a (dtype, shape) pair."""
    pairs = (each if isinstance(each, tuple) else ("float32", each) for each in inputs)
    return Op(name, tuple(Operand(dtype, tuple(shape)) for dtype, shape in pairs), attrs)


def arrays(given):
    """The op's seeded inputs, then its outputs."""
    traced = trace(checked(given), LATEST)
    return evaluate([*traced.inputs, *traced.outputs])
