"""Rebuilds the failing op from what a failure shows: its check, its op block, its JIT file's name."""

from collections.abc import Callable

from jtriage.model.events import OpBlock, Signal
from jtriage.model.language import Text
from jtriage.model.observed import Failure, Run
from jtriage.rerun.rebuild import algebra, modules, reshaping, subscripting
from jtriage.rerun.rebuild.op_blocks import allocation, from_block
from jtriage.rerun.rebuild.traces import Lack, Rebuilt, Traces

#: A layer comes before the meta-operator whose check it fails in.
_READERS: tuple[Callable[[Traces], Rebuilt | Lack | None], ...] = (
    modules.batch_norm,
    modules.conv_function,
    modules.conv_module,
    modules.cudnn_conv,
    modules.pool,
    algebra.elementwise,
    algebra.ternary,
    algebra.logits_loss,
    algebra.broadcast,
    algebra.matmul,
    algebra.cublas_matmul,
    algebra.cublas_batches,
    algebra.linear,
    subscripting.integer_index,
    subscripting.slice_start,
    subscripting.too_many_indices,
    subscripting.assignment,
    reshaping.reshape,
    reshaping.empty_reshape,
    reshaping.transpose,
    reshaping.reduction,
    reshaping.item,
    reshaping.concat,
    reshaping.dim_outside_range,
    allocation,
)
_NO_INDEX_VALUES = Text(
    "When an indexing kernel crashes, the log gives neither the Var's shape nor the index values",
    "下标算子崩溃时，日志里不会有 Var 的形状和下标的值",
)
_NO_SIZES = Text("When a kernel crashes, the log gives no shapes", "kernel 崩溃时，日志里不会有形状")


def block_of(failure: Failure) -> OpBlock | None:
    blocks = [event for event in failure.events if isinstance(event, OpBlock)]
    return next((block for block in blocks if block.outputs), blocks[0] if blocks else None)


def rebuild_op(failure: Failure, run: Run) -> Rebuilt | Lack | None:
    """None when the failure shows no op at all."""
    traces = Traces(failure, run)
    for read in _READERS:
        if found := read(traces):
            return found
    if block := block_of(failure):
        return from_block(block)
    frames = [frame for event in failure.events if isinstance(event, Signal) for frame in event.frames]
    native = " ".join(f"{frame.function} {frame.file}" for frame in frames).lower()
    if "jit_run" not in native:
        return None
    return Lack(_NO_INDEX_VALUES if "getitem" in native or "setitem" in native else _NO_SIZES)
