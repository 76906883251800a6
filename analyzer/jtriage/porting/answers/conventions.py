"""Answers conventions of PyTorch that are no call: a layer's `forward`, saving to `.pth`, a group's rate."""

import ast
import re

from jtriage.model.language import Text
from jtriage.porting.answers.case import HABIT, Answer, Case, Change
from jtriage.porting.rates import FALL_BACK, NO_RATE, rate_reads
from jtriage.porting.splices import Splice
from jtriage.rules.records import Advice, Suggestion

GROUP = r"\b(?:\w*group|p?g)\[.lr.\]"

FORWARD_TITLE = Text(
    "A Module computes in execute, not in forward", "Module 的前向计算写在 execute 里，不是 forward"
)
FORWARD = Text(
    "`{name}` defines `forward`, which Jittor never calls.",
    "`{name}` 定义了 `forward`，但 Jittor 不会调用它。",
)
RENAME_FORWARD = Text("Rename the method `forward` to `execute`.", "请把 `forward` 方法改名为 `execute`。")
PTH_TITLE = Text("Saving to .pth needs PyTorch", "保存成 .pth 需要 PyTorch")
PTH = Text(
    "Jittor writes a file whose name ends in .pth in PyTorch's format, and imports torch to do so.",
    "文件名以 .pth 结尾时，Jittor 会按 PyTorch 的格式保存，因此要导入 torch。",
)
GET_TORCH = Text(
    "If PyTorch is to read the file, install PyTorch.", "如果这个文件是给 PyTorch 读的，请安装 PyTorch。"
)
USE_PKL = Text(
    "End the file's name with .pkl, Jittor's own format, both where it is saved and where it is loaded.",
    "把文件名的后缀改成 .pkl（Jittor 自己的格式），保存和加载的地方都要改。",
)
RATE_TITLE = Text("The optimizer's parameter group has no 'lr'", "优化器的参数组里没有 'lr'")


def rate_answer(case: Case) -> Answer | None:
    """A quoted line may show the group without the loop that it came from."""
    if not (case.shows_jittor and (code := case.code)):
        return None
    reads = dict(rate_reads(code.tree, code.source))
    if reads.keys().isdisjoint(code.failing) and (code.is_whole or not re.search(GROUP, code.frame.code)):
        return None
    splices = [Splice(*span, new) for changes in reads.values() for span, new in changes.items()]
    return Answer(HABIT, "likely", Advice(RATE_TITLE, NO_RATE, (case.remedy(Change(FALL_BACK, splices)),)))


def pth_answer(case: Case) -> Answer:
    """Only the names that reach the failing call change. Others may be of files that PyTorch wrote."""
    splices = []
    if code := case.code:
        nodes = [*code.failing, *code.feeding(code.failing)]
        saved = {
            each.value
            for each in nodes
            if isinstance(each, ast.Constant) and str(each.value).endswith(".pth")
        }
        spans = {
            code.source.span(each)
            for each in ast.walk(code.tree)
            if isinstance(each, ast.Constant) and each.value in saved
        }
        starts = {code.text.rfind(".pth", *span) for span in spans} - {-1}
        splices = [Splice(start, start + len(".pth"), ".pkl") for start in starts]
    return Answer(
        HABIT,
        "certain",
        Advice(PTH_TITLE, PTH, (case.remedy(Change(USE_PKL, splices)), Suggestion(GET_TORCH))),
    )


def forward_answer(case: Case) -> Answer | None:
    """Every layer of the file must be renamed, and every call of the method by name."""
    said = re.search(r"implement 'execute' method of <class '(?:[\w<>]+\.)*(\w+)'", case.complaint.message)
    if not (said and (code := case.code) and code.is_whole):
        return None
    receivers, splices = case.receivers(code), []
    layers = [
        each
        for each in code.tree.body
        if isinstance(each, ast.ClassDef) and receivers.kind_of_own_class(each.name) == "Module"
    ]
    for layer in layers:
        methods = {each.name: each for each in layer.body if isinstance(each, ast.FunctionDef)}
        if "forward" in methods and "execute" not in methods:
            start = code.text.index("forward", code.source.span(methods["forward"]).start)
            splices.append(Splice(start, start + len("forward"), "execute"))
    if not splices or said[1] not in (each.name for each in layers):
        return None
    ends = [
        code.source.span(each).end
        for each in ast.walk(code.tree)
        if isinstance(each, ast.Attribute) and each.attr == "forward"
    ]
    splices += [Splice(end - len("forward"), end, "execute") for end in ends]
    remedy = case.remedy(Change(RENAME_FORWARD, splices))
    return Answer(HABIT, "certain", Advice(FORWARD_TITLE, FORWARD.filled(name=said[1]), (remedy,)))
