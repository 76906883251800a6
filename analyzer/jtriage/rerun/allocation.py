"""The verdict on an op that ran out of memory."""

import re
from math import prod

from jtriage.model.language import Lang, Text
from jtriage.model.ops import Op, Operand
from jtriage.model.report import Rerun
from jtriage.rerun.phrasing import sentences, shapes_text

_METHOD = Text(
    "The sizes were worked out from the shapes in the log; nothing was allocated.",
    "大小是按日志里的形状算出来的，没有实际分配内存。",
)
_SAME_SIZE = Text(
    "The output {shape} alone takes {outputs}, which is exactly the amount that Jittor could not allocate",
    "仅输出 {shape} 就要占 {outputs}，正好是日志里没能分配的大小",
)
_NEED = Text(
    "The op's inputs and outputs take {total}. That does not count its workspace, or the other Vars in use",
    "这个算子的输入和输出共占 {total}，不含工作区和其他还在用的 Var",
)
_UNITS = ("B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB")
#: Jittor's allocator rounds a large request up to a multiple of this.
_LARGE_BLOCK = 2 * 1024**2
_WIDTHS = {"bool": 1, "8": 1, "16": 2, "32": 4, "64": 8}


def _bytes(operand: Operand) -> int | None:
    width = next((width for ending, width in _WIDTHS.items() if operand.dtype.endswith(ending)), None)
    return None if width is None or min(operand.shape, default=0) < 0 else width * prod(operand.shape)


def size_text(size: int) -> str:
    if size >= 1024 ** len(_UNITS):
        return f">1024 {_UNITS[-1]}"
    power = max(0, size.bit_length() - 1) // 10
    return f"{size / 1024**power:.4g} {_UNITS[power]}"


def judge_memory(op: Op, message: str, on_op: Rerun, lang: Lang) -> Rerun | None:
    """Never `contradicted`: a small op is often just the last straw. None where a size is unknown."""
    held, made = [_bytes(operand) for operand in op.inputs], [_bytes(operand) for operand in op.outputs]
    if None in held or None in made or not made:
        return None
    inputs, outputs = sum(filter(None, held)), sum(filter(None, made))
    requests = [-(-size // _LARGE_BLOCK) * _LARGE_BLOCK for size in made if size]
    asked = re.search(r"memory for size (\d{1,30})", message)
    if asked and int(asked[1]) in requests:
        detail = sentences(
            lang, _SAME_SIZE.say(lang, shape=shapes_text(op.outputs, lang), outputs=size_text(outputs))
        )
        return on_op._replace(verdict="reproduced", method=_METHOD.say(lang), detail=detail)
    total = _NEED.say(lang, total=size_text(inputs + outputs))
    method = on_op.method if on_op.verdict == "cleared" else _METHOD.say(lang)
    run = on_op.detail if on_op.verdict == "cleared" else ""
    return on_op._replace(method=method, detail=sentences(lang, run, total))
