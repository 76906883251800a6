"""Ops, shapes and assumptions in words."""

import re
from collections.abc import Iterable

from jtriage.model.language import Lang, Text, listed, paragraph
from jtriage.model.ops import Op, Operand
from jtriage.model.report import Rerun

_NOTHING_RUN = Text("nothing was run", "没有重跑")
_OF = Text("{name} of {inputs}", "{name}（输入为 {inputs}）")
_STOP = Text(".", "。")
_AND = Text(" and ", " 和 ")
_ASSUMED = Text(
    "The rerun assumes what the log does not give: {names}",
    "日志里没有这些信息，试算时做了假设：{names}",
)
_GROUP = Text("the fused group", "融合算子")
_SHOWN = ("index", "shape", "axes", "dim", "dims", "end_dim", "num_features", "kernel_size")
_ASSUMPTIONS = (
    Text("axes", "维度顺序"),
    Text("axis", "第几维"),
    Text("dims", "归约的维度"),
    Text("image size", "输入的空间尺寸"),
    Text("index", "下标"),
    Text("operand order", "操作数顺序"),
    Text("operator", "算子"),
    Text("other sizes", "其余各维大小"),
    Text("scalar", "标量的值"),
    Text("second dtype", "另一个 dtype"),
    Text("shape", "形状"),
    Text("target shape", "目标形状"),
    Text("test", "是哪个测试"),
    Text("transposed operand", "其中一个输入经过转置"),
    Text("window", "窗口大小"),
    Text("wiring", "各算子之间的连接方式"),
    Text("case", "是哪组参数"),
)


def shape_text(shape: Iterable[int]) -> str:
    return f"[{','.join(map(str, shape))}]"


def _value(value: object) -> str:
    return shape_text(value) if isinstance(value, list | tuple) else str(value)


def shapes_text(operands: Iterable[Operand], lang: Lang) -> str:
    return _AND.say(lang).join(shape_text(operand.shape) for operand in operands)


def describe(op: Op, lang: Lang) -> str:
    """`reshape(shape=[5,5]) of float32 [2,3,4]`. A dtype that was assumed is left out."""
    shown = ", ".join(f"{key}={_value(op.attrs[key])}" for key in _SHOWN if key in op.attrs)
    name = f"{op.name}({shown})" if shown else _GROUP.say(lang) if "+" in op.name else op.name
    dtypes = {operand.dtype for operand in op.inputs}
    if not op.inputs:
        return name
    if "dtype" in op.assumed:
        inputs = shapes_text(op.inputs, lang)
    elif len(dtypes) == 1:
        inputs = f"{op.inputs[0].dtype} {shapes_text(op.inputs, lang)}"
    else:
        inputs = _AND.say(lang).join(f"{x.dtype} {shape_text(x.shape)}" for x in op.inputs)
    return _OF.say(lang, name=name, inputs=inputs)


def assumption_name(name: str, lang: Lang) -> str:
    """An entry of `Op.assumed` for a reader. Jittor's own keywords, such as stride, stay as they are."""
    return next((text.say(lang) for text in _ASSUMPTIONS if text.en == name), name)


def _assumption(op: Op, name: str, lang: Lang) -> str:
    if name in ("stride", "padding"):
        return f"{name} {_value(op.attrs[name])}"
    return assumption_name(name, lang)


def assumptions(op: Op, lang: Lang) -> str:
    """A sentence on what was assumed; a dtype, which changes no shape, is listed in the report only."""
    names = [_assumption(op, name, lang) for name in op.assumed if name != "dtype"]
    return _ASSUMED.say(lang, names=listed(names, lang)) if names else ""


def sentences(lang: Lang, *parts: str) -> str:
    whole = [part.strip().rstrip(".。") + _STOP.say(lang) for part in parts if part]
    # A sentence that opens with an op's name keeps that name's spelling.
    return paragraph(
        (re.sub(r"^(?:the|this|a|no|on|our) ", lambda word: word[0].capitalize(), each) for each in whole),
        lang,
    )


def not_run(detail: str, lang: Lang, op: Op | None = None) -> Rerun:
    return Rerun("not-run", _NOTHING_RUN.say(lang), sentences(lang, detail), op, op.assumed if op else ())
