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
    "The log does not give all of these: the number of elements, the tolerances and the largest errors",
    "日志里的元素个数、容差和最大误差不全",
)
_NO_TEST = Text(
    "The log does not show which op was compared, or on what inputs",
    "从日志里看不出比较的是哪个算子、用的什么输入",
)

_METHOD = Text(
    "A precision emulation ran, with values computed in fp32, TF32, fp16 and bf16 from seeded random inputs.",
    "用固定随机种子生成的输入，分别模拟 fp32、TF32、fp16 和 bf16 的精度计算了数值。",
)
_PRECISIONS = {
    "fp32": verbatim("fp32"),
    "tf32": Text("TF32 inputs and an fp32 result", "TF32 输入、fp32 结果"),
    "11-bit": Text(
        "11 significant binary digits (fp16, or TF32 with a rounded result)",
        "11 位二进制有效位（fp16，或结果也被舍入的 TF32）",
    ),
    "bf16": Text("8 significant binary digits (bf16)", "8 位二进制有效位（bf16）"),
}
_WITHIN = Text(
    "Running {op} gives the errors in the log when it is computed with {precision}",
    "按 {precision}的精度计算 {op}，误差和日志里的一致",
)
_NEAR = Text(
    "The errors in the log are near those of {op} with {precision}, but outside their range",
    "按 {precision}的精度计算 {op}，误差和日志里的接近，但日志里的值不在模拟的范围内",
)
_LARGER = Text(
    "No precision explains the errors of {op} in the log. They are larger even than with {precision}, so "
    "this looks like a real bug",
    "日志里 {op}的误差无法用精度解释：即使按最低的 {precision}计算，误差也没有这么大，所以这像是真正的 bug",
)
_APART = Text(
    "No precision explains the errors of {op} in the log. The nearest is {precision}",
    "日志里 {op}的误差无法用精度解释，最接近的是 {precision}",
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
