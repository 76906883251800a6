"""Rebuilds the failing op from what a failure shows: its check, its op block, its JIT file's name."""

from collections.abc import Callable

from jtriage.model.events import OpBlock, Signal
from jtriage.model.language import Text
from jtriage.model.rerun import Lack, Rebuilt
from jtriage.model.run import Failure, Run
from jtriage.parsing.rebuild import arithmetic, indexing, layers, reshaping
from jtriage.parsing.rebuild.blocks import allocation, from_block
from jtriage.parsing.rebuild.clues import Clues

#: A layer comes before the meta-operator whose check it fails in.
_READERS: tuple[Callable[[Clues], Rebuilt | Lack | None], ...] = (
    layers.batch_norm,
    layers.conv_function,
    layers.conv_module,
    layers.pool,
    arithmetic.elementwise,
    arithmetic.ternary,
    arithmetic.logits_loss,
    arithmetic.broadcast,
    arithmetic.matmul,
    arithmetic.cublas_matmul,
    arithmetic.linear,
    indexing.integer_index,
    indexing.slice_start,
    indexing.too_many_indices,
    indexing.assignment,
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
    "a crash in an indexing kernel gives neither the Var's shape nor the index values",
    "下标算子里的崩溃不会给出 Var 的形状和下标的值",
)
_NO_SIZES = Text("a crash in a kernel gives no shapes", "kernel 里的崩溃不会给出形状")


def rebuild_op(failure: Failure, run: Run) -> Rebuilt | Lack | None:
    """None when the failure shows no op at all."""
    clues = Clues(failure, run)
    for read in _READERS:
        if found := read(clues):
            return found
    blocks = [event for event in failure.events if isinstance(event, OpBlock)]
    if blocks:
        return from_block(next((block for block in blocks if block.outputs), blocks[0]))
    frames = [frame for event in failure.events if isinstance(event, Signal) for frame in event.frames]
    native = " ".join(f"{frame.function} {frame.file}" for frame in frames).lower()
    if "jit_run" not in native:
        return None
    return Lack(_NO_INDEX_VALUES if "getitem" in native or "setitem" in native else _NO_SIZES)
