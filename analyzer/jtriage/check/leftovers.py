"""What a half-finished port leaves: `forward` for `execute`, and imports of PyTorch."""

import ast
import re
from collections.abc import Iterator, Sequence

from jtriage.check.inference import library
from jtriage.check.inference.values import Class, File
from jtriage.check.problems import FORWARD, Problem
from jtriage.check.subject import Subject
from jtriage.model.language import Text
from jtriage.porting.splices import Span

_FORWARD = Text(
    "Calling a Jittor Module runs `execute`, and `{name}` has only `forward`. Rename it.",
    "调用 Jittor 的 Module 时运行的是 `execute`，而 `{name}` 只有 `forward`，请改名。",
)


def forwards_in(subject: Subject, files: Sequence[File]) -> Iterator[Problem]:
    for defined in subject.file.classes:
        method = defined.names.get("forward")
        if not method or method.kind != "function" or not _lacks_execute(defined, files, subject):
            continue
        node = method.of.node
        start = subject.source.span(node).start
        name = re.compile(r"forward\b").search(subject.text, start)
        is_named = any(_names_forward(file, defined) for file in files)
        if name and method.of.owner is defined and (not is_named or defined in subject.program.called):
            problem = Problem(FORWARD, node.lineno, node.col_offset, _FORWARD.filled(name=defined.node.name))
            if is_named:
                yield problem
            else:
                yield subject.edited(problem, {Span(*name.span()): "execute"}, safe=True)


def _lacks_execute(defined: Class, files: Sequence[File], subject: Subject) -> bool:
    if (
        library.usual(defined.root or "") != "jittor.Module"
        or "jittor.Module.execute" in subject.program.patched
    ):
        return False
    heirs = (each for file in files for each in file.classes if defined in each.lineage)
    return not any(
        each.defines("execute")
        or each.defines("__call__")
        or any(None in base.bases for base in each.lineage)
        for each in heirs
    )


def _names_forward(file: File, defined: Class) -> bool:
    """Whether `x.forward` is written where `x` may be of this class."""
    for node in file.values:
        if type(node) is ast.Attribute and node.attr == "forward":
            owner = file.values.get(node.value)
            other = owner.of if owner and owner.kind in ("object", "class") else None
            if other is None or defined in other.lineage or other in defined.lineage:
                return True
    return False
