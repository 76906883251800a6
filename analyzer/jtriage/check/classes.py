"""Subclasses that are written as PyTorch would have them."""

import ast
import re
from collections.abc import Iterator, Sequence

from jtriage.check.problems import FORWARD, UNBUILT, Problem
from jtriage.check.subject import Subject
from jtriage.model.language import Text
from jtriage.porting.inference import library
from jtriage.porting.inference.values import Class, File, first_statement
from jtriage.porting.splices import Span

_FORWARD = Text(
    "Calling a Jittor Module runs `execute`, and `{name}` has only `forward`. Rename it.",
    "调用 Jittor 的 Module 时运行的是 `execute`，而 `{name}` 只有 `forward`，请改名。",
)
_UNBUILT = Text(
    "A Jittor Dataset makes its own batches, so `{name}` must call `super().__init__()` first.",
    "Jittor 的 Dataset 自己负责分批，所以 `{name}` 必须先调用 `super().__init__()`。",
)


def unbuilt_datasets_in(subject: Subject) -> Iterator[Problem]:
    for defined in subject.program.loaded.intersection(subject.file.classes):
        if not (node := defined.unchained_init()) or defined.defines("__iter__"):
            continue
        problem = Problem(UNBUILT, node.lineno, node.col_offset, _UNBUILT.filled(name=defined.node.name))
        first = first_statement(node)
        at = subject.source.span(first).start
        margin = re.search(r"(?:\r\n?|\n)[ \t]*\Z", subject.text[max(0, at - 200) : at])
        word = re.compile(r"\S+").match(subject.text, at)
        if margin and word and not hasattr(first, "decorator_list"):
            problem = subject.edited(
                problem, {Span(*word.span()): f"super().__init__(){margin[0]}{word[0]}"}, safe=True
            )
        yield problem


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
