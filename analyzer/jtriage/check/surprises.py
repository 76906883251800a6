"""Silent differences that no one expression shows, so that the porting table has no rewrite for them."""

import ast
import re
from collections.abc import Iterator
from typing import TypeGuard

from jtriage.check.problems import SILENT, Problem
from jtriage.check.subject import Subject
from jtriage.model.language import Text
from jtriage.porting.inference import library

_TIME_FIRST = Text(
    "Jittor's `{layer}` returns `[T, N, H]` even with `batch_first=True`, so axis 1 of `{name}` is the "
    "batch, not time. Write `{name}.transpose(0, 1)` instead of `{name}`.",
    "即使设置了 `batch_first=True`，Jittor 的 `{layer}` 返回的仍是 `[T, N, H]`，所以 `{name}` 的第 1 "
    "维是 batch 而不是时间。请把 `{name}` 写成 `{name}.transpose(0, 1)`。",
)
_TOWARD_ZERO = Text(
    "`//` on a Var rounds toward zero, so `-7 // 2` is -3 and not -4, and `{left}` may be negative. "
    "`jt.floor_int(a / b)` rounds down.",
    "Var 的 `//` 向零取整，`-7 // 2` 得 -3 而不是 -4，而 `{left}` 可能是负数。要向下取整，请用 "
    "`jt.floor_int(a / b)`。",
)
_REDUCTIONS = ("mean", "sum", "max", "min")


def surprises_in(subject: Subject) -> Iterator[Problem]:
    found = [*_divisions(subject), *(_sequences(subject) if "batch_first" in subject.text else ())]
    if found and not subject.uses_pytorch:
        yield from found


def _divisions(subject: Subject) -> Iterator[Problem]:
    for node in subject.suspects if "//" in subject.text else ():
        if type(node) is ast.BinOp and type(node.op) is ast.FloorDiv and _may_be_negative(node.left, subject):
            message = _TOWARD_ZERO.filled(left=ast.unparse(node.left))
            yield Problem(SILENT, node.lineno, node.col_offset, message, "possible")


def _may_be_negative(node: ast.expr, subject: Subject) -> bool:
    """One Var less another, or an array written with a minus sign in it."""
    if isinstance(node, ast.Name):
        made = [
            each
            for each in ast.walk(subject.file.scope_of(node.lineno))
            if isinstance(each, ast.Assign)
            and each.lineno < node.lineno
            and ast.unparse(each.targets[0]) == node.id
        ]
        return bool(made) and _may_be_negative(max(made, key=lambda each: each.lineno).value, subject)
    if isinstance(node, ast.BinOp):
        is_between_vars = subject.receiver(node.left) == subject.receiver(node.right) == "Var"
        return isinstance(node.op, ast.Sub) and is_between_vars and "%" not in ast.unparse(node.right)
    return bool(re.match(r"[\w.]+array\((?:[\w.]+\()?\[[^a-z]*-\d", ast.unparse(node)))


def _sequences(subject: Subject) -> Iterator[Problem]:
    assignments = [each for each in subject.file.values if isinstance(each, ast.Assign)]
    layers = {
        ast.unparse(each.targets[0]): name
        for each in assignments
        if (name := _batch_first(each.value, subject))
    }
    for assignment in assignments:
        match assignment:
            case ast.Assign(targets=[ast.Tuple(elts=[ast.Name(id=name), _])], value=ast.Call(func=called)):
                if layer := layers.get(ast.unparse(called)):
                    for use in _uses_as_batch_first(name, assignment, subject):
                        message = _TIME_FIRST.filled(layer=layer, name=name)
                        problem = Problem(SILENT, use.lineno, use.col_offset, message)
                        yield subject.edited(
                            problem, {subject.source.span(use): f"{name}.transpose(0, 1)"}, safe=False
                        )


def _batch_first(node: ast.expr, subject: Subject) -> str | None:
    name = (library.class_of(subject.value(node)) or "").rpartition(".")[2]
    is_set = "batch_first=True" in map(ast.unparse, getattr(node, "keywords", ()))
    return f"nn.{name}" if is_set and name in ("RNN", "GRU", "LSTM") else None


def _uses_as_batch_first(name: str, made: ast.Assign, subject: Subject) -> Iterator[ast.expr]:
    """Up to the line where the name is next assigned."""
    later = [
        each
        for each in ast.walk(subject.file.scope_of(made.lineno))
        if getattr(each, "lineno", 0) > made.lineno
    ]
    stores = (each.lineno for each in later if _is_name(each, name) and isinstance(each.ctx, ast.Store))
    end = min(stores, default=len(subject.text))
    for node in later:
        match node:
            case ast.Subscript(
                value=used, slice=ast.Tuple(elts=[ast.Slice(lower=None, upper=None), step, *_])
            ):
                is_meant = ast.unparse(step) == "-1"
            case ast.Call(func=ast.Attribute(value=used, attr=method)) if method in _REDUCTIONS:
                is_meant = not {"1", "dim=1"}.isdisjoint(map(ast.unparse, (*node.args, *node.keywords)))
            case _:
                continue
        if is_meant and _is_name(used, name) and used.lineno <= end:
            yield used


def _is_name(node: ast.AST, name: str) -> TypeGuard[ast.Name]:
    return isinstance(node, ast.Name) and node.id == name
