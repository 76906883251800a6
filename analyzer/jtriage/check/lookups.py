"""Look-ups that work in PyTorch and fail in Jittor, on a value that was made some lines earlier."""

import ast
import re
from collections.abc import Container, Iterator, Sequence

from jtriage.check.problems import PORTING, Problem
from jtriage.check.subject import Subject
from jtriage.model.language import Text
from jtriage.porting.inference.values import VARS, File
from jtriage.porting.rates import FALL_BACK, NO_RATE, rate_reads
from jtriage.porting.splices import Span

_FIELDS = ("values", "indices")
_NO_FIELD = Text(
    "Jittor's results have no named fields. Write `[{place}]` instead of `.{name}`.",
    "Jittor 的返回值没有具名字段，请把 `.{name}` 写成 `[{place}]`。",
)
_NO_RATE = Text(f"{NO_RATE.en} {FALL_BACK.en}", NO_RATE.zh + FALL_BACK.zh)


def fields_in(subject: Subject, explained: Container[ast.AST]) -> Iterator[Problem]:
    """`sort` and `topk` give a plain tuple."""
    for node in subject.file.values if re.search(r"\.(?:indices|values(?!\())", subject.text) else ():
        if type(node) is not ast.Attribute or node.attr not in _FIELDS or node in explained:
            continue
        if subject.value(node.value) is VARS:
            place, end = _FIELDS.index(node.attr), subject.source.span(node).end
            span = Span(end - len(node.attr) - 1, end)
            problem = Problem(
                PORTING, node.lineno, node.col_offset, _NO_FIELD.filled(place=place, name=node.attr)
            )
            is_adjacent = node.end_lineno == node.value.end_lineno and subject.text[span.start] == "."
            yield subject.edited(problem, {span: f"[{place}]"}, safe=True) if is_adjacent else problem


def rates_in(subject: Subject, files: Sequence[File]) -> Iterator[Problem]:
    """Only where nothing in the project can have given a group its rate."""
    if "param_groups" not in subject.text or subject.uses_pytorch:
        return
    reads = list(rate_reads(subject.file.tree, subject.source))
    if not reads or any(_sets_a_rate(node) for file in files for node in ast.walk(file.tree)):
        return
    for node, changes in reads:
        if not subject.is_guarded(node.lineno):
            yield subject.edited(Problem(PORTING, node.lineno, node.col_offset, _NO_RATE), changes, safe=True)


def _sets_a_rate(node: ast.AST) -> bool:
    match node:
        case ast.Assign(targets=[ast.Subscript(slice=ast.Constant("lr")), *_]):
            return True
        case ast.Dict(keys=keys):
            return any(getattr(key, "value", None) == "params" for key in keys)
        case ast.Call(func=ast.Name("dict"), keywords=keywords):
            return any(each.arg == "params" for each in keywords)
        case (
            ast.Compare(left=ast.Constant("lr"))
            | ast.Call(args=[ast.Constant("lr"), _], func=ast.Attribute(attr="setdefault"))
        ):
            return True
        case ast.Name(id=name) | ast.Attribute(attr=name):
            return name in ("LambdaLR", "LRScheduler", "add_param_group", "KeyError")
    return False
