"""The values of a graph, computed with NumPy. Imported only when they are asked for."""

import numpy as np

from jtriage.catalogue.releases import Release
from jtriage.engine import budget
from jtriage.engine.refusals import UnsupportedError
from jtriage.engine.shrinking import shrink
from jtriage.engine.tracing import checked, trace
from jtriage.engine.values.arithmetic import Array
from jtriage.engine.values.evaluation import evaluate
from jtriage.model.language import Text
from jtriage.model.ops import Op
from jtriage.model.outcome import Figures, Outcome

_TOO_LARGE = Text(
    "no values were computed: the op is too large, and no smaller case of it runs",
    "没有计算数值：算子太大，也找不到能跑通的更小规模",
)
_SHRUNK = Text(
    "the op is too large, so values were computed on a shrunken case: {shapes}",
    "算子太大，数值是在缩小后的规模上算的：{shapes}",
)


def with_values(outcome: Outcome, op: Op, release: Release) -> Outcome:
    """Add figures to the outcome of an op that runs."""
    traced = trace(checked(op), release)
    if not budget.fits(traced.outputs):
        shrunk = shrink(op, release)
        if shrunk is None:
            return outcome._replace(note=_TOO_LARGE)
        traced = trace(checked(shrunk), release)
        inputs, outputs = (", ".join(str(list(var.shape)) for var in side[:4]) for side in traced[:2])
        shapes = f"{inputs} -> {outputs}" if inputs else outputs
        outcome = outcome._replace(shrunk=shrunk, note=_SHRUNK.filled(shapes=shapes))
    try:
        return outcome._replace(figures=tuple(map(summarise, evaluate(traced.outputs))))
    except UnsupportedError as error:
        return outcome._replace(shrunk=None, note=error.note)


def summarise(values: Array) -> Figures:
    finite = values[np.isfinite(values)].astype(np.float64)
    if not finite.size:
        return Figures(values.size, values.size, 0.0, 0.0, 0.0)
    mean = float((finite / finite.size).sum())
    return Figures(values.size, values.size - finite.size, float(finite.min()), float(finite.max()), mean)
