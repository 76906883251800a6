"""The answer of `jtriage rerun`, as terminal text, Markdown or JSON."""

from collections.abc import Iterator, Sequence

from jtriage.model.jsonable import jsonable
from jtriage.model.language import Lang, Text, listed, paragraph
from jtriage.model.ops import Op
from jtriage.model.report import SCHEMA
from jtriage.model.text import code
from jtriage.render import json_line
from jtriage.render.markdown import bold_label
from jtriage.render.quoting import escaped, plain
from jtriage.render.wording import LABELS, VERDICTS
from jtriage.render.wrapping import row
from jtriage.rerun import RerunEntry
from jtriage.rerun.phrasing import assumption_name

_NO_OP = Text(
    "No failure in this log involves an op, so there is nothing to rerun.",
    "这段日志里没有涉及算子的报错，没有可以重跑的内容。",
)
_HEADING = Text("Line {line}, {cause}: {verdict}", "第 {line} 行，{cause}：{verdict}")
_UNEXPLAINED = Text("no known cause", "原因不明")
_OP, _ASSUMED = Text("Op", "算子"), Text("Assumed", "假设")
_METHOD, _RESULT = Text("Method", "方法"), Text("Result", "结果")
_JITTOR = Text("On this machine", "本机结果")


def render_reruns(
    entries: Sequence[RerunEntry], output_format: str, *, source: str, lang: Lang, width: int = 80
) -> str:
    if output_format == "json":
        answer = {"schema": SCHEMA, "source": source, "reruns": jsonable(entries)}
        return json_line(answer)
    blocks = [
        "\n".join(_markdown(entry, lang) if output_format == "markdown" else _text(entry, lang, width))
        for entry in entries
    ]
    return "\n\n".join(blocks) or _NO_OP.say(lang)


def _heading(entry: RerunEntry, lang: Lang) -> str:
    verdict = VERDICTS[entry.rerun.verdict].say(lang)
    return _HEADING.say(
        lang,
        line=entry.line,
        cause=code(entry.cause) if entry.cause else _UNEXPLAINED.say(lang),
        verdict=verdict,
    )


def _call(op: Op) -> str:
    inputs = [f"{dtype}[{','.join(map(str, shape))}]" for dtype, shape in op.inputs]
    attrs = [f"{name}={value!r}" for name, value in op.written_attrs.items()]
    return f"{op.name}({', '.join(inputs + attrs)})"


def _rows(entry: RerunEntry, lang: Lang) -> Iterator[tuple[Text, str]]:
    rerun = entry.rerun
    if rerun.op:
        yield _OP, code(_call(rerun.op))
    if rerun.assumed:
        yield _ASSUMED, listed((assumption_name(name, lang) for name in rerun.assumed), lang)
    yield _METHOD, rerun.method
    yield _RESULT, rerun.detail
    for remedy in entry.remedies:
        yield LABELS[remedy.kind], paragraph([remedy.text, remedy.caution], lang)
    if entry.jittor:
        yield _JITTOR, f"Jittor {entry.jittor.detail}"


def _text(entry: RerunEntry, lang: Lang, width: int) -> Iterator[str]:
    yield plain(_heading(entry, lang))
    for label, text in _rows(entry, lang):
        yield from (margin + line for margin, line in row(label.say(lang), plain(text), width))


def _markdown(entry: RerunEntry, lang: Lang) -> Iterator[str]:
    yield f"**{escaped(_heading(entry, lang))}**\n"
    yield from (f"- {bold_label(label.say(lang), escaped(text), lang)}" for label, text in _rows(entry, lang))
