"""One rerun from end to end: rebuild the op, run it, and give the verdict."""

from collections.abc import Sequence
from functools import partial

from jtriage.model.events import Mismatch
from jtriage.model.language import Lang
from jtriage.model.observed import Failure, Run
from jtriage.model.report import Rerun
from jtriage.model.trials import Figures
from jtriage.rerun import rounding
from jtriage.rerun.allocation import judge_memory
from jtriage.rerun.compile_checks import judge_probe
from jtriage.rerun.fixes import verified_remedy
from jtriage.rerun.phrasing import not_run
from jtriage.rerun.rebuild import rebuild_op
from jtriage.rerun.rebuild.compiles import failed_compile
from jtriage.rerun.results import Judgement, Lack, RerunEntry
from jtriage.rerun.verdicts import NO_OP, judge_op
from jtriage.rules.records import Candidate, Expectation

_MOST_FAILURES = 20


def rerun(failure: Failure, run: Run, expects: Expectation, *, lang: Lang, values: bool = False) -> Judgement:
    """Test what a diagnosis `expects` of this failure. With `values`, the engine also computes them."""
    mismatch = next((event for event in failure.events if isinstance(event, Mismatch)), None)
    if mismatch and expects.op in ("rounding", None):
        return Judgement(_emulate(failure, mismatch, lang))
    if expects.op == "rounding":
        return Judgement(not_run(rounding.NO_FIGURES.say(lang), lang))
    judgement = _run_op(failure, run, expects, lang, values)
    if expects.probe is None:
        return judgement
    from jtriage.engine.probes import probe

    arch, errors, dtype = failed_compile(failure, run)
    result = probe(expects.probe, arch, dtype)
    return judgement._replace(rerun=judge_probe(result, arch, errors, judgement.rerun, lang))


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
        return Judgement(not_run(NO_OP.say(lang), lang) if expects.op == "fails" else None)
    if isinstance(rebuilt, Lack):
        return Judgement(not_run(rebuilt.text.say(lang), lang))
    # Most failures never get here, and importing the engine takes longer than diagnosing them.
    from jtriage import engine
    from jtriage.engine.memory import memory_need

    execute = partial(engine.compute if values else engine.infer, release=run.environment.jittor)
    op = rebuilt.op
    outcome = execute(op)
    verdict = judge_op(rebuilt, outcome, expects, lang)
    if expects.op == "memory" and (need := memory_need(op.inputs, op.outputs)):
        return Judgement(judge_memory(need, failure.message, verdict, lang))
    remedy = verified_remedy(rebuilt, execute, lang) if verdict.verdict == "reproduced" else None
    return Judgement(verdict, (remedy,) if remedy else ())


def _emulate(failure: Failure, mismatch: Mismatch, lang: Lang) -> Rerun:
    from jtriage.rerun.rebuild.self_tests import self_test_cases

    logged = Figures(mismatch.mismatched, mismatch.max_abs, mismatch.max_rel)
    rtol, atol = mismatch.rtol, mismatch.atol
    if mismatch.total is None or rtol is None or atol is None or logged.max_abs is None:
        return not_run(rounding.NO_FIGURES.say(lang), lang)
    cases = self_test_cases(failure, mismatch)
    if not cases:
        return not_run(rounding.NO_TEST.say(lang), lang)
    from jtriage.engine.precision import explain

    tried = explain(cases, mismatch.total, logged, rtol, atol)
    if not tried:
        return not_run(rounding.NO_TEST.say(lang), lang)
    return rounding.judge_rounding(tried, logged, firm=cases[0].named, lang=lang)
