"""The verdict on an op that the engine accepted or refused."""

from jtriage.engine.operators import OPERATORS
from jtriage.engine.outcome import Outcome, Refusal
from jtriage.model.language import Lang, Text
from jtriage.model.report import Rerun, Verdict
from jtriage.rerun.phrasing import assumptions, describe, not_run, sentences, shapes_text
from jtriage.rerun.rebuild.traces import Rebuilt
from jtriage.rules.records import Expectation

_CHECKED = Text(
    "reference engine: shapes and dtypes checked, no values computed",
    "参考引擎：检查了形状和 dtype，没有计算数值",
)
_COMPUTED = Text(
    "reference engine: values computed from seeded inputs", "参考引擎：用固定种子的输入计算了数值"
)
_SHRUNK = Text(
    "reference engine: shapes and dtypes checked, values computed on a shrunken case",
    "参考引擎：检查了形状和 dtype，在缩小后的输入上计算了数值",
)

_SAME_ERROR = Text("{op} fails as in the log: {why}", "重跑 {op}，得到了和日志里一样的报错：{why}")
_FAULTY = Text(
    "{op} is refused, though the diagnosis says that the op is sound: {why}",
    "诊断认为算子本身没问题，但重跑 {op}时报错了：{why}",
)
_OTHER_ERROR = Text(
    "the log does not pin the op down: {op} is refused for a reason that the log does not show ({why})",
    "日志不足以确定算子：{op}报错的原因在日志里没有出现（{why}）",
)
_FITS = Text(
    "{op} runs and gives {out}, so these operands cannot cause this error",
    "{op}能正常运行，输出 {out}，所以这样的输入不会导致这个报错",
)
_UNDECIDED = Text(
    "the log does not give what made the op fail: as far as it is shown, {op} runs and gives {out}",
    "日志没有给出导致报错的信息：按日志里能看到的部分，{op}能正常运行，输出 {out}",
)
_OTHER_OUTPUT = Text(
    "the log does not pin the op down: {op} gives {out}, but the log shows {logged}",
    "日志不足以确定算子：{op}输出 {out}，而日志里是 {logged}",
)
_FIGURES = Text(
    "On seeded inputs its {elements} values run from {minimum:.4g} to {maximum:.4g}, with mean {mean:.4g}",
    "用固定种子的输入算出 {elements} 个值，最小 {minimum:.4g}，最大 {maximum:.4g}，均值 {mean:.4g}",
)
_CLEARED = Text("{op} gives {out}, as in the log", "{op}的输出是 {out}，和日志一致")
_VALID = Text("These shapes are valid, so they are not the problem", "这些形状是合法的，问题不在形状上")
_NO_INDICES = Text(
    "this fused group picks its elements by index expressions that the log does not give",
    "这组融合算子按下标表达式取元素，而日志里没有这些表达式",
)


def judge_op(rebuilt: Rebuilt, outcome: Outcome, expects: Expectation, lang: Lang) -> Rerun:
    op = rebuilt.op
    if outcome.state == "unsupported":
        note = _NO_INDICES if "reindex" in op.name and op.name not in OPERATORS else outcome.note
        return not_run(note.say(lang) if note else "", lang, op)
    refusal = outcome.refusal
    verdict, text = _refused(rebuilt, refusal, expects) if refusal else _accepted(rebuilt, outcome, expects)
    said = text.say(
        lang,
        op=describe(op, lang),
        out=shapes_text(outcome.outputs, lang),
        logged=shapes_text(op.outputs, lang),
        why=refusal.message.say(lang).rstrip(".。") if refusal else "",
    )
    caveat = _VALID.say(lang) if verdict == "cleared" and expects.op != "memory" else ""
    detail = sentences(lang, said, assumptions(op, lang), _values(outcome, lang), caveat)
    method = _SHRUNK if outcome.shrunk else _COMPUTED if outcome.computed else _CHECKED
    return Rerun(verdict, method.say(lang), detail, op, op.assumed, refusal.clash if refusal else ())


def _values(outcome: Outcome, lang: Lang) -> str:
    said = [_FIGURES.say(lang, **figures._asdict()) for figures in outcome.figures[-1:]]
    note = outcome.note.say(lang) if outcome.note else ""
    return sentences(lang, note[:1].upper() + note[1:], *said)


def _refused(rebuilt: Rebuilt, refusal: Refusal, expects: Expectation) -> tuple[Verdict, Text]:
    if refusal.flaw not in rebuilt.flaws:
        return "not-run", _OTHER_ERROR
    if expects.op in ("runs", "memory") and rebuilt.firm:
        return "contradicted", _FAULTY
    return "reproduced", _SAME_ERROR


def _accepted(rebuilt: Rebuilt, outcome: Outcome, expects: Expectation) -> tuple[Verdict, Text]:
    logged = [operand.shape for operand in rebuilt.op.outputs]
    if logged and logged != [operand.shape for operand in outcome.outputs]:
        return "not-run", _OTHER_OUTPUT
    if expects.op == "fails" or not logged:
        disproved = rebuilt.firm and expects.op in ("fails", None)
        return ("contradicted", _FITS) if disproved else ("not-run", _UNDECIDED)
    return "cleared", _CLEARED
