"""The verdict on an op that the engine accepted or refused."""

from jtriage.engine.operators import OPERATORS
from jtriage.engine.outcome import Outcome, Refusal
from jtriage.model.language import Lang, Text
from jtriage.model.report import Rerun, Verdict
from jtriage.rerun.phrasing import assumptions, describe, not_run, sentences, shapes_text
from jtriage.rerun.rebuild.traces import Rebuilt
from jtriage.rules.records import Expectation

_CHECKED = Text(
    "The reference engine checked the shapes and dtypes, with no values computed.",
    "参考引擎检查了形状和 dtype，没有计算数值。",
)
_COMPUTED = Text(
    "The op ran on the reference engine, with values computed from seeded random inputs.",
    "参考引擎用固定随机种子生成的输入计算了数值。",
)
_SHRUNK = Text(
    "The reference engine checked the shapes and dtypes, with values computed on smaller inputs.",
    "参考引擎检查了形状和 dtype，并在缩小后的输入上计算了数值。",
)

_SAME_ERROR = Text(
    "Running {op} fails in the same way as in the log: {why}", "重跑 {op}，得到了和日志里一样的报错：{why}"
)
_FAULTY = Text(
    "By this diagnosis the op should work, but running {op} fails: {why}",
    "按这个诊断，算子本身应该没问题，但重跑 {op}时报错了：{why}",
)
_OTHER_ERROR = Text(
    "The log does not describe the op exactly. Running {op} fails for a reason that the log does not show "
    "({why})",
    "日志里的信息不足以还原这个算子。重跑 {op}时出现了日志里没有的报错（{why}）",
)
_FITS = Text(
    "Running {op} works and gives {out}, so these inputs cannot cause this error",
    "{op}能正常运行，输出 {out}，所以这样的输入不会导致这个报错",
)
_UNDECIDED = Text(
    "The log does not show what made the op fail. With what it does show, {op} runs and gives {out}",
    "日志里没有导致报错的那部分信息。按能看到的部分重跑，{op}能正常运行，输出 {out}",
)
_OTHER_OUTPUT = Text(
    "The log does not describe the op exactly. Running {op} gives {out}, but the log shows {logged}",
    "日志里的信息不足以还原这个算子。重跑 {op}，输出是 {out}，而日志里是 {logged}",
)
_FIGURES = Text(
    "On seeded random inputs, its {elements} values range from {minimum:.4g} to {maximum:.4g}, and their "
    "mean is {mean:.4g}",
    "用固定随机种子生成的输入算出了 {elements} 个值，最小 {minimum:.4g}，最大 {maximum:.4g}，均值 {mean:.4g}",
)
_CLEARED = Text("Running {op} gives {out}, as in the log", "重跑 {op}，输出是 {out}，和日志一致")
_VALID = Text("These shapes are valid, so they are not the problem", "这些形状是合法的，问题不在形状上")
_NO_INDICES = Text(
    "These fused ops pick their elements by index expressions, which the log does not give",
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
