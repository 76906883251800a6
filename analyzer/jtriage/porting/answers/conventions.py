"""Answers conventions of PyTorch that are no call: `forward`, `.pth`, a group's rate, a bare Dataset."""

import ast
import re

from jtriage.catalogue import api
from jtriage.model.language import Text
from jtriage.model.report import Edit
from jtriage.porting.answers.case import HABIT, Answer, Case, Change
from jtriage.porting.answers.code import code_at
from jtriage.porting.answers.receivers import CLASSES
from jtriage.porting.inference import library
from jtriage.porting.inference.values import first_statement
from jtriage.porting.rates import FALL_BACK, NO_RATE, rate_reads
from jtriage.porting.splices import Splice
from jtriage.rules.records import Advice, Suggestion

DATASET = "dataset-misdefined"
GROUP = r"\b(?:\w*group|p?g)\[.lr.\]"

FORWARD_TITLE = Text(
    "A Module computes in `execute`, not in `forward`",
    "Module 的前向计算要写在 `execute` 里，而不是 `forward`",
)
FORWARD = Text(
    "`{name}` defines `forward`, which Jittor never calls.",
    "`{name}` 定义了 `forward`，但 Jittor 不会调用它。",
)
RENAME_FORWARD = Text("Rename the method `forward` to `execute`.", "请把 `forward` 方法改名为 `execute`。")
PTH_TITLE = Text("Saving to `.pth` needs PyTorch", "保存成 `.pth` 需要 PyTorch")
PTH = Text(
    "Jittor writes a file whose name ends in `.pth` in PyTorch's format, and imports `torch` to do so.",
    "文件名以 `.pth` 结尾时，Jittor 会按 PyTorch 的格式保存，因此要导入 `torch`。",
)
GET_TORCH = Text(
    "If you need to read the file in PyTorch, install PyTorch.",
    "如果这个文件是给 PyTorch 读的，请安装 PyTorch。",
)
USE_PKL = Text(
    "End the file's name with `.pkl`, Jittor's own format, both where it is saved and where it is loaded.",
    "把文件名的后缀改成 `.pkl`（Jittor 自己的格式），保存和加载的地方都要改。",
)
RATE_TITLE = Text("The optimizer's parameter group has no `'lr'`", "优化器的参数组里没有 `'lr'`")
UNBUILT_TITLE = Text("The dataset does not call `super().__init__()`", "数据集没有调用 `super().__init__()`")
UNBUILT = Text(
    "A Jittor Dataset makes its own batches. Its `__init__` sets up `{name}` and the other options for that.",
    "Jittor 的 Dataset 自己负责分批，`{name}` 等选项是在它的 `__init__` 里设置的。",
)
BUILD = Text(
    "Call `super().__init__()` first in your dataset's `__init__`.",
    "请在自己数据集的 `__init__` 开头调用 `super().__init__()`。",
)


def lacks_an_option(case: Case) -> bool:
    """Whether Jittor's own code missed an attribute that every Dataset is given when it is built."""
    complaint = case.complaint
    if not (complaint.name and {"set_attrs", "__iter__", "_get_index_list"} & {*complaint.entered}):
        return False
    options = {name for each in api.signatures(CLASSES["Dataset"]) for name in each.keywords}
    is_missing = complaint.owner == "set_attrs" or (complaint.kind == "other" and len(complaint.entered) < 3)
    return is_missing and complaint.name in {*options, "total_len", "sampler"}


def unbuilt_answer(case: Case) -> Answer | None:
    """With no file to mend, the rules' answer stands."""
    if not ((code := case.code) and code.is_whole):
        return None
    edits, lines = [], code.text.split("\n")
    for defined in case.receivers(code).file.classes:
        start = library.role(defined.root or "") == "Dataset" and defined.unchained_init()
        if start and (first := first_statement(start)).lineno > start.lineno:
            line = lines[first.lineno - 1]
            new = f"super().__init__()\n{line[: first.col_offset]}{line.strip()}"
            edits.append(Edit(code.frame.file, first.lineno, line.strip(), new, line))
    advice = Advice(
        UNBUILT_TITLE, UNBUILT.filled(name=case.complaint.name), (Suggestion(BUILD, edits=tuple(edits)),)
    )
    return Answer(DATASET, "certain", advice) if edits else None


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
        callers = case.complaint.callers[:1] if code.parameters(nodes) else ()
        for caller in (code_at(each, case.read_source) for each in callers if each.file == code.frame.file):
            nodes += [*caller.failing, *caller.feeding(caller.failing)] if caller else []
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
