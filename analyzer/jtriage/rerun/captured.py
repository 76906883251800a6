"""Reruns a call that was captured inside the program, so that nothing about it has to be assumed."""

from jtriage import engine
from jtriage.model.capture import Capture
from jtriage.model.language import Lang, Text
from jtriage.model.observed import Run
from jtriage.model.report import Rerun
from jtriage.rerun import Judgement
from jtriage.rerun.rebuild.traces import Rebuilt
from jtriage.rerun.verdicts import judge_op
from jtriage.rules.records import Expectation

_REPLAYED = Text(
    "When the program failed, the reference engine followed the shapes through its source, with no values "
    "computed.",
    "程序出错时，参考引擎按源码推演了各步的形状，没有计算数值。",
)
_SAME_LINE = Text(
    "jtriage's reference engine followed the shapes through the program, and failed on the same line.",
    "jtriage 的参考引擎逐步推演了程序里的形状，在同一行出错。",
)


def rerun_captured(capture: Capture, run: Run, lang: Lang) -> Judgement | None:
    """None if the engine accepts it: the call then only forced an error, which the log may show better."""
    op = capture.op
    if op is None:
        verdict = Rerun("reproduced", _REPLAYED.say(lang), _SAME_LINE.say(lang))
        return Judgement(verdict) if capture.replayed else None
    outcome = engine.infer(op, run.environment.jittor)
    if not outcome.refusal:
        return None
    return Judgement(judge_op(Rebuilt(op, (outcome.refusal.flaw,)), outcome, Expectation(op="fails"), lang))
