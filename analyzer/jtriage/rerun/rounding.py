"""The verdict on a numerical mismatch: does some precision give the logged figures?"""

from typing import TYPE_CHECKING

from jtriage.model.events import Mismatch
from jtriage.model.language import Lang, Text, verbatim
from jtriage.model.observed import Failure
from jtriage.model.report import Rerun, Verdict
from jtriage.rerun.phrasing import assumptions, describe, not_run, sentences
from jtriage.rerun.rebuild.self_tests import self_test_cases

if TYPE_CHECKING:
    from jtriage.engine.precision import Discrepancy, Spread

_NO_FIGURES = Text(
    "the log does not give the element count, the tolerances and the largest errors",
    "日志没有给全元素个数、容差和最大误差",
)
_NO_TEST = Text(
    "the log does not show which op was compared, or on what inputs",
    "日志看不出比较的是哪个算子、用的什么输入",
)

_METHOD = Text(
    "precision emulation: values computed in fp32, TF32, fp16 and bf16 from seeded inputs",
    "精度模拟：用固定种子的输入，按 fp32、TF32、fp16 和 bf16 计算了数值",
)
_PRECISIONS = {
    "fp32": verbatim("fp32"),
    "tf32": Text("TF32 inputs with an fp32 result", "TF32 输入、fp32 结果"),
    "11-bit": Text(
        "11 significant bits (fp16, or TF32 with a rounded result)",
        "11 位二进制有效位（fp16，或结果也被舍入的 TF32）",
    ),
    "bf16": Text("8 significant bits (bf16)", "8 位二进制有效位（bf16）"),
}
_WITHIN = Text(
    "{op} gives the logged errors at {precision}", "{op}能算出和日志一致的误差，所用精度是 {precision}"
)
_NEAR = Text(
    "the logged errors are near those of {op} at {precision}, but outside their range",
    "日志里的误差接近 {op}的舍入误差，但不在其范围内；所用精度是 {precision}",
)
_LARGER = Text(
    "no precision explains the logged errors of {op}: they exceed even those at {precision}, "
    "so this looks like a real bug",
    "没有哪种精度能解释 {op}在日志里的误差：它像是真正的 bug，因为误差超过了最低的精度 {precision}",
)
_APART = Text(
    "no precision explains the logged errors of {op}; the nearest is {precision}",
    "没有哪种精度能解释 {op}在日志里的误差；最接近的是 {precision}",
)
_COUNT = Text(
    "The log has {value:.0f} mismatches, and {draws} simulations give {low:.0f} to {high:.0f}",
    "日志里有 {value:.0f} 个元素不一致，模拟 {draws} 次的结果是 {low:.0f}～{high:.0f} 个",
)
_ABSOLUTE = Text(
    "The largest absolute error is {value:.3g} in the log, and {low:.3g} to {high:.3g} when simulated",
    "最大绝对误差在日志里是 {value:.3g}，模拟的结果是 {low:.3g}～{high:.3g}",
)
_RELATIVE = Text(
    "The largest relative error is {value:.3g} in the log, and {low:.3g} to {high:.3g} when simulated",
    "最大相对误差在日志里是 {value:.3g}，模拟的结果是 {low:.3g}～{high:.3g}",
)
_FITS: dict[str, tuple[Verdict, Text]] = {
    "within": ("reproduced", _WITHIN),
    "near": ("not-run", _NEAR),
    "larger": ("contradicted", _LARGER),
    "apart": ("contradicted", _APART),
}


def _ranges(logged: "Discrepancy", spread: "Spread", lang: Lang) -> str:
    figures = zip((_COUNT, _ABSOLUTE, _RELATIVE), logged, spread.low, spread.high, strict=True)
    said = [
        text.say(lang, value=value, low=low, high=high, draws=spread.draws)
        for text, value, low, high in figures
        if value is not None
    ]
    return sentences(lang, *said)


def judge_mismatch(failure: Failure, mismatch: Mismatch | None, lang: Lang) -> Rerun:
    """Only a test that the log names can contradict; one guessed from its element count cannot."""
    if (
        not mismatch
        or mismatch.total is None
        or mismatch.rtol is None
        or mismatch.atol is None
        or mismatch.max_abs is None
    ):
        return not_run(_NO_FIGURES.say(lang), lang)
    cases = self_test_cases(failure, mismatch)
    if not cases:
        return not_run(_NO_TEST.say(lang), lang)
    from jtriage.engine.precision import Discrepancy, explain

    logged = Discrepancy(mismatch.mismatched, mismatch.max_abs, mismatch.max_rel)
    tried = explain(cases, mismatch.total, logged, mismatch.rtol, mismatch.atol)
    if not tried:
        return not_run(_NO_TEST.say(lang), lang)
    op, spread = min(tried, key=lambda pair: list(_FITS).index(pair[1].fit))
    verdict, text = _FITS[spread.fit]
    if verdict == "contradicted" and not cases[0].named:
        return Rerun("not-run", _METHOD.say(lang), sentences(lang, _NO_TEST.say(lang)))
    said = text.say(lang, op=describe(op, lang), precision=_PRECISIONS[spread.precision].say(lang))
    detail = sentences(lang, said, _ranges(logged, spread, lang), assumptions(op, lang))
    return Rerun(verdict, _METHOD.say(lang), detail, op, op.assumed)
