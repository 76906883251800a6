"""Shapes that the engine accepts, as Jittor does, but that cuDNN and cuBLAS refuse."""

from jtriage.model.events import Check, GpuError, OpBlock
from jtriage.model.language import Lang, Text
from jtriage.model.observed import Failure
from jtriage.model.ops import Op, largest_operand
from jtriage.model.report import Rerun
from jtriage.rerun.phrasing import not_run, sentences, shapes_text

_MOST_ELEMENTS = 2**31 - 1
_EMPTY = Text(
    "{shape} has a size of zero or less, which the GPU's libraries refuse; the engine does not model them",
    "{shape} 有一维的大小是 0 或负数，GPU 的库不接受；参考引擎不模拟这些库",
)
_TOO_LARGE = Text(
    "{shape} has {elements} elements, and the GPU's libraries count them in 32 bits; "
    "the engine does not model them",
    "{shape} 有 {elements} 个元素，而 GPU 的库用 32 位整数计数；参考引擎不模拟这些库",
)


def judge_gpu_limits(op: Op, failure: Failure, lang: Lang) -> Rerun | None:
    """None unless a GPU call failed on such a shape."""
    if not any(map(_is_gpu_refusal, failure.events)):
        return None
    blocks = (event for event in failure.events if isinstance(event, OpBlock))
    for operand in (operand for block in blocks for operand in block.outputs + block.inputs):
        elements = largest_operand((operand,))
        empty = min(operand.shape, default=1) <= 0
        if empty or elements > _MOST_ELEMENTS:
            text = _EMPTY if empty else _TOO_LARGE
            said = text.say(lang, shape=shapes_text((operand,), lang), elements=f"{elements:,}")
            return not_run(sentences(lang, said), lang, op)
    return None


def _is_gpu_refusal(event: object) -> bool:
    if isinstance(event, GpuError):
        return "alloc" not in event.name.lower()
    return isinstance(event, Check) and "best_algo_idx" in event.condition
