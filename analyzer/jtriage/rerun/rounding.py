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
    "log 没有给全元素个数、容差和最大误差",
)
_NO_TEST = Text(
    "the log does not show which op was compared, or on what inputs",
    "log 看不出比较的是哪个算子、用的什么输入",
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
        "11 位有效数字（fp16，或结果也被舍入的 TF32）",
    ),
    "bf16": Text("8 significant bits (bf16)", "8 位有效数字（bf16）"),
}
_WITHIN = Text(
    "{op} gives the logged errors at {precision}", "{op} 能算出和 log 一致的误差，所用精度是 {precision}"
)
_NEAR = Text(
    "the logged errors are near those of {op} at {precision}, but outside their range",
    "log 里的误差接近 {op} 的舍入误差，但不在其范围内；所用精度是 {precision}",
)
_LARGER = Text(
    "no precision explains the logged errors of {op}: they exceed even those at {precision}, "
    "so this looks like a real bug",
    "没有哪种精度能解释 {op} 在 log 里的误差：它像是真正的 bug，因为误差超过了最低的精度 {precision}",
)
_APART = Text(
    "no precision explains the logged errors of {op}; the nearest is {precision}",
    "没有哪种精度能解释 {op} 在 log 里的误差；最接近的是 {precision}",
)
_RANGES = Text(
    "Log, and the range of {draws} seeded draws: {ranges}", "log 的数值和 {draws} 次随机试验的范围：{ranges}"
)
_SEMICOLON = Text("; ", "；")
_FIGURES = (
    Text("mismatched", "不一致元素"),
    Text("max abs", "最大绝对误差"),
    Text("max rel", "最大相对误差"),
)
_FITS: dict[str, tuple[Verdict, Text]] = {
    "within": ("reproduced", _WITHIN),
    "near": ("not-run", _NEAR),
    "larger": ("contradicted", _LARGER),
    "apart": ("contradicted", _APART),
}


def _ranges(logged: "Discrepancy", spread: "Spread", lang: Lang) -> str:
    ranges = [
        f"{name.say(lang)} {value:{style}} [{low:{style}}, {high:{style}}]"
        for name, style, value, low, high in zip(
            _FIGURES, (".0f", ".3g", ".3g"), logged, spread.low, spread.high, strict=True
        )
        if value is not None
    ]
    return _RANGES.say(lang, draws=spread.draws, ranges=_SEMICOLON.say(lang).join(ranges))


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
