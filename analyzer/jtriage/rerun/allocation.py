"""The verdict on an op that ran out of memory."""

import re

from jtriage.model.language import Lang, Text
from jtriage.model.report import Rerun
from jtriage.model.trials import MemoryNeed
from jtriage.rerun.phrasing import sentences

_METHOD = Text(
    "sizes worked out from the logged shapes; nothing allocated", "按 log 里的形状算出大小，没有实际分配"
)
_SAME_SIZE = Text(
    "the output alone takes {outputs}, which Jittor rounds up to the {asked} bytes that it failed to get",
    "仅这个算子的输出就要 {outputs}，Jittor 向上取整后正好是 log 里申请失败的 {asked} 字节",
)
_NEED = Text(
    "The op's inputs and outputs take {total}; workspace and other live Vars are not counted",
    "这个算子的输入和输出共占 {total}，不含工作区和其他还在用的 Var",
)
_UNITS = ("B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB")


def size_text(size: int) -> str:
    if size >= 1024 ** len(_UNITS):
        return f">1024 {_UNITS[-1]}"
    power = max(0, size.bit_length() - 1) // 10
    return f"{size / 1024**power:.4g} {_UNITS[power]}"


def judge_memory(need: MemoryNeed, message: str, on_op: Rerun, lang: Lang) -> Rerun:
    """Never `contradicted`: a small op is often just the last straw."""
    asked = re.search(r"memory for size (\d{1,30})", message)
    if asked and int(asked[1]) in need.requests:
        detail = sentences(lang, _SAME_SIZE.say(lang, outputs=size_text(need.outputs), asked=asked[1]))
        return on_op._replace(verdict="reproduced", method=_METHOD.say(lang), detail=detail)
    total = _NEED.say(lang, total=size_text(need.inputs + need.outputs))
    method = on_op.method if on_op.verdict == "cleared" else _METHOD.say(lang)
    return on_op._replace(method=method, detail=sentences(lang, on_op.detail, total))
