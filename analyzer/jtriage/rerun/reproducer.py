"""Runs a generated reproducer in the user's own Jittor, and compares the result with the engine's."""

import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

from jtriage.engine import compute, infer
from jtriage.engine.script import differences, read_result, reproducer
from jtriage.model.errors import JtriageError, system_reason
from jtriage.model.language import Lang, Text
from jtriage.model.observed import Environment
from jtriage.model.ops import Op
from jtriage.model.text import code
from jtriage.processes import Finished, capture
from jtriage.render.quoting import gist
from jtriage.rerun import Comparison, RerunEntry
from jtriage.rerun.phrasing import sentences

_SAME_OUTPUT = Text(
    "runs the op, and gives the same shapes and dtypes as the reference engine.",
    "能运行这个算子，形状和 dtype 都和参考引擎一致。",
)
_SAME_VALUES = Text(
    "runs the op, and gives the same shapes, dtypes, minimum, maximum and mean as the reference engine.",
    "能运行这个算子，形状、dtype、最小值、最大值和均值都和参考引擎一致。",
)
_REFUSES = Text("refuses the op too: {error}", "同样报错：{error}")
_DIFFERS = Text("differs from the reference engine. {how}", "的结果和参考引擎不一致。{how}")
_STOPPED = Text(
    "stopped with status {status} before it had a result: {last}",
    "还没有结果就退出了（状态 {status}）：{last}",
)
_TIMED_OUT = Text(
    "was stopped after {seconds} seconds. The first import compiles for several minutes, so try a larger "
    "`--timeout`.",
    "运行超过 {seconds} 秒，已终止。第一次 import 要编译几分钟，可以调大 `--timeout`。",
)
_NO_SCRIPT = Text("no script can be written: {reason}", "无法生成脚本：{reason}")
_NO_OP = Text("no failure in this log involves an op", "这段日志里没有涉及算子的报错")
_NOT_RUNNABLE = Text("cannot be run: {why}", "无法运行：{why}")


def first_scriptable(entries: Sequence[RerunEntry]) -> tuple[int, Op]:
    """The first entry whose op the engine knows, and so can write a script for."""
    for place, entry in enumerate(entries):
        if entry.rerun.op and infer(entry.rerun.op).state != "unsupported":
            return place, entry.rerun.op
    raise JtriageError(_NO_SCRIPT.filled(reason=entries[0].rerun.detail if entries else _NO_OP))


def script_for(op: Op, environment: Environment) -> str:
    return reproducer(op, cuda=bool(environment.cuda_enabled))


def compare_with_jittor(
    op: Op, environment: Environment, python: str, *, timeout: int, lang: Lang
) -> Comparison:
    status, output = _execute(script_for(op, environment), python, timeout)
    result = read_result(output)
    if result is None:
        if status is None:
            return Comparison(None, _TIMED_OUT.say(lang, seconds=timeout))
        return Comparison(None, _STOPPED.say(lang, status=status, last=code(_last_line(output))))
    outcome = compute(op, environment.jittor)
    if found := differences(outcome, result):
        how = [difference.say(lang) for difference in found] + [code(_last_line(result.error))] * bool(
            result.error
        )
        return Comparison(False, _DIFFERS.say(lang, how=sentences(lang, *how)))
    if result.state == "raised":
        return Comparison(True, _REFUSES.say(lang, error=code(_last_line(result.error))))
    compared_values = outcome.computed and result.figures and not outcome.shrunk
    return Comparison(True, (_SAME_VALUES if compared_values else _SAME_OUTPUT).say(lang))


def _last_line(text: str) -> str:
    lines = re.sub(r"\x1b\[[\d;]*[mK]", "", text).strip().split("\n")
    return gist(lines[-1]).rstrip(":")


def _execute(script: str, python: str, timeout: int) -> Finished:
    with tempfile.TemporaryDirectory(prefix="jtriage-", ignore_cleanup_errors=True) as folder:
        path = Path(folder) / "reproducer.py"
        path.write_text(script, "utf-8")
        try:
            return capture([python, str(path)], timeout)
        except OSError as error:
            raise JtriageError(_NOT_RUNNABLE.filled(why=system_reason(error))).about(python) from None
