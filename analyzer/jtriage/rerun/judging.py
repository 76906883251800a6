"""One rerun from end to end: rebuild the op, run it, and give the verdict.

Each kind of rerun is imported where it starts: importing the engine takes longer than a diagnosis.
"""

from collections.abc import Sequence
from functools import partial

from jtriage.model.events import GpuError, Mismatch, OpBlock
from jtriage.model.language import Lang, Text
from jtriage.model.observed import Failure, Run
from jtriage.model.report import Rerun
from jtriage.rerun import Judgement, RerunEntry
from jtriage.rerun.naming import naming_sentence
from jtriage.rerun.phrasing import not_run, sentences
from jtriage.rerun.rebuild import block_of, rebuild_op
from jtriage.rerun.rebuild.traces import Lack, Rebuilt, Traces
from jtriage.rules.records import Candidate, Expectation

_MOST_FAILURES = 20
_NO_OP = Text(
    "The log does not give the op's inputs in a form that jtriage can read, or that line is cut short",
    "日志里没有 jtriage 能识别的算子输入，也可能是那一行被截断了",
)


def rerun(failure: Failure, run: Run, expects: Expectation, *, lang: Lang, values: bool = False) -> Judgement:
    """Test what a diagnosis `expects` of this failure. With `values`, the engine also computes them."""
    mismatch = next((event for event in failure.events if isinstance(event, Mismatch)), None)
    if expects.op == "rounding" or (mismatch and expects.op is None):
        from jtriage.rerun.rounding import judge_mismatch

        return Judgement(judge_mismatch(failure, mismatch, lang))
    judgement = _run_op(failure, run, expects, lang, values)
    verdict = judgement.rerun
    if expects.probe is not None:
        from jtriage.rerun.compile_checks import judge_probe

        verdict = judge_probe(expects.probe, failure, run, verdict, lang)
    if verdict and (block := block_of(failure)):
        verdict = verdict._replace(detail=sentences(lang, naming_sentence(block, lang), verdict.detail))
    return judgement._replace(rerun=verdict)


def rerun_all(runs: Sequence[Run], candidates: Sequence[Candidate], *, lang: Lang) -> list[RerunEntry]:
    """Rerun, with values, every failure that involves an op, explained or not. A repeat is listed once."""
    entries: dict[tuple[str | None, str], RerunEntry] = {}
    for place, run in enumerate(runs):
        for failure in run.failures[:_MOST_FAILURES]:
            best = next((each for each in candidates if failure in each.failures), None)
            cause, expects = (best.rule.id, best.expects) if best else (None, None)
            verdict, remedies = rerun(failure, run, expects or Expectation(), lang=lang, values=True)
            if verdict:
                entry = RerunEntry(place, failure.line, run.environment, cause, verdict, remedies)
                entries.setdefault((cause, verdict.detail), entry)
            if len(entries) == _MOST_FAILURES:
                return list(entries.values())
    return list(entries.values())


def _run_op(failure: Failure, run: Run, expects: Expectation, lang: Lang, values: bool) -> Judgement:
    rebuilt = rebuild_op(failure, run)
    if rebuilt is None:
        return Judgement(not_run(_NO_OP.say(lang), lang) if expects.op == "fails" else None)
    if isinstance(rebuilt, Lack):
        return Judgement(not_run(rebuilt.text.say(lang), lang))
    block = block_of(failure)
    if block and (refused := _judge_sizes(rebuilt, block, failure, run, expects, lang)):
        return Judgement(refused)
    from jtriage import engine
    from jtriage.rerun.verdicts import judge_op

    execute = partial(engine.compute if values else engine.infer, release=run.environment.jittor)
    if rebuilt.group:
        from jtriage.rerun.groups import run_group

        outcome = run_group(rebuilt.group, run.environment.jittor)
    else:
        outcome = execute(rebuilt.op)
    verdict = judge_op(rebuilt, outcome, expects, lang)
    if expects.op == "memory":
        from jtriage.rerun.allocation import judge_memory

        if sized := judge_memory(rebuilt.op, failure.message, verdict, lang):
            return Judgement(sized)
    if verdict.verdict != "reproduced":
        return Judgement(verdict)
    from jtriage.rerun.fixes import remedy_for

    remedy = remedy_for(rebuilt, Traces(failure, run), execute, lang)
    return Judgement(verdict, (remedy,) if remedy else ())


def _judge_sizes(
    rebuilt: Rebuilt, block: OpBlock, failure: Failure, run: Run, expects: Expectation, lang: Lang
) -> Rerun | None:
    """The engine accepts an empty or a huge operand, as Jittor does, so it must not clear one."""
    from jtriage.rerun.gpu_limits import doubtful_size, judge_gpu_limits

    if refused := judge_gpu_limits(rebuilt.op, block, failure, expects, lang):
        return refused
    on_gpu = run.environment.cuda_enabled or any(isinstance(event, GpuError) for event in failure.events)
    counted = bool(on_gpu) and expects.op != "memory"
    doubt = "" if rebuilt.flaws else doubtful_size(block, lang, counted_in_32_bits=counted)
    return not_run(doubt, lang, rebuilt.op) if doubt else None
