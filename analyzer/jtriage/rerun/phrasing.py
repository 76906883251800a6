"""Ops, shapes and assumptions in words."""

import re
from collections.abc import Iterable

from jtriage.model.language import Lang, Text, all_of, listed, paragraph, respaced
from jtriage.model.ops import Op, Operand
from jtriage.model.report import Rerun
from jtriage.model.text import code

_NOTHING_RUN = Text("Nothing was run.", "没有运行任何内容。")
_OF = Text("{name} on {inputs}", "{name}（输入为 {inputs}）")
_STOP = Text(".", "。")
_ASSUMED = Text(
    "The rerun had to assume what the log does not give: {names}",
    "重跑时假设了日志里没有的信息：{names}",
)
_GROUP = Text("the group of fused ops", "这组融合算子")
_SHOWN = ("index", "shape", "axes", "dim", "dims", "end_dim", "num_features", "kernel_size")
_ASSUMPTIONS = {
    "arch": Text("the card's architecture", "显卡架构"),
    "axes": Text("the order of the axes", "维度顺序"),
    "axis": Text("which axis it is", "出错的是第几维"),
    "dims": Text("the reduced axes", "归约的维度"),
    "image size": Text("the size of the image", "输入的空间尺寸"),
    "index": Text("the index", "下标"),
    "operand order": Text("the order of the operands", "操作数的顺序"),
    "operator": Text("the operator", "运算符"),
    "other sizes": Text("the other sizes", "其余各维的大小"),
    "scalar": Text("the value of the scalar", "标量的值"),
    "second dtype": Text("the other dtype", "另一个操作数的 dtype"),
    "shape": Text("the shape", "形状"),
    "target shape": Text("the target shape", "目标形状"),
    "test": Text("which test it was", "是哪个测试"),
    "transposed operand": Text("that one operand is transposed", "其中一个输入经过转置"),
    "window": Text("the size of the window", "窗口大小"),
    "wiring": Text("how the ops are connected", "各算子之间的连接方式"),
    "dtype": Text("the dtype", "数据类型"),
    "case": Text("which case of the test it was", "是测试里的哪组参数"),
}


def _bracketed(sizes: Iterable[int]) -> str:
    return f"[{','.join(map(str, sizes))}]"


def shape_text(shape: Iterable[int]) -> str:
    return code(_bracketed(shape))


def _value(value: object) -> str:
    return _bracketed(value) if isinstance(value, list | tuple) else str(value)


def shapes_text(operands: Iterable[Operand], lang: Lang) -> str:
    return all_of([shape_text(operand.shape) for operand in operands], lang)


def describe(op: Op, lang: Lang) -> str:
    """The call and its inputs. A dtype that was assumed is left out."""
    shown = ", ".join(f"{key}={_value(op.attrs[key])}" for key in _SHOWN if key in op.attrs)
    name = code(f"{op.name}({shown})") if shown else _GROUP.say(lang) if "+" in op.name else code(op.name)
    dtypes = {operand.dtype for operand in op.inputs}
    if not op.inputs:
        return name
    if "dtype" in op.assumed:
        inputs = shapes_text(op.inputs, lang)
    elif len(dtypes) == 1:
        inputs = f"{op.inputs[0].dtype} {shapes_text(op.inputs, lang)}"
    else:
        inputs = all_of([f"{x.dtype} {shape_text(x.shape)}" for x in op.inputs], lang)
    return _OF.say(lang, name=name, inputs=inputs)


def assumption_name(name: str, lang: Lang) -> str:
    """An entry of `Op.assumed` for a reader. Jittor's own keywords, such as stride, stand as code."""
    return _ASSUMPTIONS[name].say(lang) if name in _ASSUMPTIONS else code(name)


def _assumption(op: Op, name: str, lang: Lang) -> str:
    if name in ("stride", "padding"):
        return code(f"{name}={_value(op.attrs[name])}")
    return assumption_name(name, lang)


def assumptions(op: Op, lang: Lang) -> str:
    """A sentence on what was assumed; a dtype, which changes no shape, is listed in the report only."""
    names = [_assumption(op, name, lang) for name in op.assumed if name != "dtype"]
    return _ASSUMED.say(lang, names=listed(names, lang)) if names else ""


def sentences(lang: Lang, *parts: str) -> str:
    whole = [part.strip().rstrip(".。") + _STOP.say(lang) for part in parts if part]
    return respaced(paragraph(map(_capitalised, whole), lang))


def _capitalised(sentence: str) -> str:
    """A name such as cuDNN, jtriage or kernel in a Chinese sentence keeps its spelling."""
    return re.sub(r"^(?:the|this|an?|no|with) ", lambda word: word[0].capitalize(), sentence)


def not_run(detail: str, lang: Lang, op: Op | None = None) -> Rerun:
    return Rerun("not-run", _NOTHING_RUN.say(lang), sentences(lang, detail), op, op.assumed if op else ())
