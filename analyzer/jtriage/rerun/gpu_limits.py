"""Holds an op block to rules/facts/gpu-limits.toml: what Jittor accepts, but cuDNN and cuBLAS refuse."""

import re
from collections.abc import Callable
from math import prod
from typing import NamedTuple

from jtriage.catalogue.tables import table
from jtriage.model.events import Check, GpuError, OpBlock
from jtriage.model.language import Lang, Text
from jtriage.model.observed import Failure
from jtriage.model.ops import Op
from jtriage.model.report import Rerun, Verdict
from jtriage.rerun.phrasing import not_run, sentences, shape_text
from jtriage.rerun.rebuild.contractions import family_of
from jtriage.rules.records import Expectation

_MOST_ELEMENTS = 2**31 - 1
_LIBRARIES = {"cudnn": "cuDNN", "cublas": "cuBLAS", "cuda": "CUDA"}
_REFUSALS = "BAD_PARAM|NOT_SUPPORTED|INVALID_VALUE|InvalidValue|InvalidConfiguration"
_METHOD = Text(
    "The shapes and dtypes in the log were checked against the GPU libraries' limits; nothing was run.",
    "把日志里的形状和 dtype 与 GPU 库的限制做了核对，没有实际运行。",
)
_EMPTY = Text(
    "The shape {shape} has a size of zero or less, which may be the problem",
    "形状 {shape} 里有一维是 0 或负数，问题可能就出在这里",
)
_TOO_LARGE = Text(
    "The shape {shape} has {elements} elements, too many for a 32-bit count, which may be the problem",
    "形状 {shape} 有 {elements} 个元素，超出了 32 位整数的范围，问题可能就出在这里",
)

Fields = dict[str, object] | None


class _Refused(NamedTuple):
    block: OpBlock
    library: str
    call: str


def judge_gpu_limits(
    op: Op, block: OpBlock, failure: Failure, expects: Expectation, lang: Lang
) -> Rerun | None:
    """None unless a GPU library refused the op, and the op breaks one of that library's limits."""
    refused = _refusal(block, failure)
    if refused is None:
        return None
    for limit in table("gpu-limits")["limit"]:
        fields = _TESTS[limit["test"]](refused) if refused.library in limit["libraries"] else None
        if fields is None:
            continue
        said = Text(**limit["text"]).say(lang, library=_LIBRARIES[refused.library], **fields)
        if not limit.get("decisive", True):
            return not_run(said, lang, Op("+".join(block.ops), block.inputs))
        verdict: Verdict = "contradicted" if expects.op == "memory" else "reproduced"
        return Rerun(verdict, _METHOD.say(lang), sentences(lang, said), op, op.assumed)
    return None


def doubtful_size(block: OpBlock, lang: Lang, *, counted_in_32_bits: bool) -> str:
    """A sentence on a size that keeps the op from being cleared, whatever the error is; or ""."""
    for _, shape in block.inputs + block.outputs:
        if min(shape, default=1) <= 0:
            return _EMPTY.say(lang, shape=shape_text(shape))
        if prod(shape) > _MOST_ELEMENTS and counted_in_32_bits:
            return _TOO_LARGE.say(lang, shape=shape_text(shape), elements=f"{prod(shape):,}")
    return ""


def _refusal(block: OpBlock, failure: Failure) -> _Refused | None:
    if "Unable to alloc" in failure.message:
        return None
    for event in failure.events:
        if isinstance(event, GpuError) and re.search(_REFUSALS, event.name):
            return _Refused(block, event.library, event.call or "")
        if isinstance(event, Check) and "best_algo_idx" in event.condition:
            return _Refused(block, "cudnn", "")
        if isinstance(event, Check) and "LastError" in event.condition:
            return _Refused(block, "cuda", "")
    return None


def _empty_input(refused: _Refused) -> Fields:
    empty = (shape for _, shape in refused.block.inputs if 0 in shape)
    return next(({"shape": shape_text(shape), "axis": shape.index(0)} for shape in empty), None)


def _no_output(refused: _Refused, family: str) -> tuple[int, dict[str, object]] | None:
    """The first spatial axis on which an op of this family gives nothing."""
    block = refused.block
    if family_of(block) != family or len(block.inputs) != 2 or not block.outputs:
        return None
    shape = block.outputs[0].shape
    axis = next((axis for axis, size in enumerate(shape) if size <= 0 and axis >= 2), None)
    if axis is None or any(len(operand.shape) != len(shape) for operand in block.inputs):
        return None
    return axis, {"shape": shape_text(shape), "axis": axis, "size": shape[axis]}


def _cropped_away(refused: _Refused) -> Fields:
    found = _no_output(refused, "conv_backward_x")
    return found[1] if found else None


def _image_and_weight(block: OpBlock) -> tuple[tuple[int, ...], tuple[int, ...]]:
    first, second = (operand.shape for operand in block.inputs)
    return (second, first) if block.ops[0] == "broadcast_to" else (first, second)


def _window(refused: _Refused, *, fits: bool) -> Fields:
    if (found := _no_output(refused, "conv")) is None:
        return None
    axis, fields = found
    image, weight = _image_and_weight(refused.block)
    if (weight[axis] <= image[axis]) != fits or _bad_settings(refused) is not None:
        return None
    return fields | {"input": shape_text(image), "extent": image[axis], "window": weight[axis]}


def _too_many_elements(refused: _Refused) -> Fields:
    shapes = (shape for _, shape in refused.block.outputs + refused.block.inputs)
    large = next((shape for shape in shapes if prod(shape) > _MOST_ELEMENTS), None)
    return {"shape": shape_text(large), "elements": f"{prod(large):,}"} if large else None


def _mixed_dtypes(refused: _Refused) -> Fields:
    dtypes = [operand.dtype for operand in refused.block.inputs]
    mixed = family_of(refused.block) and len(dtypes) == len(set(dtypes)) == 2
    return {"first": dtypes[0], "second": dtypes[1]} if mixed else None


def _float64(refused: _Refused) -> Fields:
    return {} if {operand.dtype for operand in refused.block.inputs} == {"float64"} else None


def _uneven_groups(refused: _Refused) -> Fields:
    block = refused.block
    # Only cuDNN's own op lists its operands in a known order and layout.
    if block.ops != ("cudnn_conv3d",) or [len(operand.shape) for operand in block.inputs] != [5, 5]:
        return None
    image, weight = _image_and_weight(block)
    groups = image[1] // weight[1] if weight[1] > 0 else 0
    if groups < 2 or weight[0] % groups == 0:
        return None
    return {"shape": shape_text(weight), "filters": weight[0], "groups": groups}


def _bad_settings(refused: _Refused) -> Fields:
    return {} if re.match(r"cudnnSetConvolution(?:Nd|2d)Descriptor", refused.call) else None


_TESTS: dict[str, Callable[[_Refused], Fields]] = {
    "empty-input": _empty_input,
    "cropped-away": _cropped_away,
    "window-too-large": lambda refused: _window(refused, fits=False),
    "window-dilated": lambda refused: _window(refused, fits=True),
    "too-many-elements": _too_many_elements,
    "mixed-dtypes": _mixed_dtypes,
    "float64": _float64,
    "uneven-groups": _uneven_groups,
    "bad-settings": _bad_settings,
}
