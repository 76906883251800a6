"""Reruns a call that was captured inside the program, so that nothing about it has to be assumed."""

from jtriage import engine
from jtriage.model.language import Lang
from jtriage.model.observed import Run
from jtriage.model.ops import Op
from jtriage.rerun import Judgement
from jtriage.rerun.rebuild.traces import Rebuilt
from jtriage.rerun.verdicts import judge_op
from jtriage.rules.records import Expectation


def rerun_captured(op: Op, run: Run, lang: Lang) -> Judgement | None:
    """None if the engine accepts it: the call then only forced an error, which the log may show better."""
    outcome = engine.infer(op, run.environment.jittor)
    if not outcome.refusal:
        return None
    return Judgement(judge_op(Rebuilt(op, (outcome.refusal.flaw,)), outcome, Expectation(op="fails"), lang))
