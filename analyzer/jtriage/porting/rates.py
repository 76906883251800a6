"""Reads of `group["lr"]`, which in Jittor fail unless that group was given a rate of its own."""

import ast
from collections.abc import Iterator

from jtriage.model.language import Text
from jtriage.porting.splices import Source, Span

NO_RATE = Text(
    "A parameter group has an `'lr'` only if one was given to it. Otherwise the rate is the "
    "optimizer's `lr`.",
    "只有单独指定过学习率的参数组才有 `'lr'` 键，否则学习率是优化器的 `lr`。",
)
FALL_BACK = Text(
    "Read the rate as `group.get('lr', optimizer.lr)`.",
    "请用 `group.get('lr', optimizer.lr)` 读取学习率。",
)
_SIGNS = {ast.Mult: "*", ast.Div: "/", ast.Add: "+", ast.Sub: "-"}


def rate_reads(tree: ast.AST, source: Source) -> Iterator[tuple[ast.Subscript, dict[Span, str]]]:
    """Each read, with what replaces parts of its line."""
    updates = {each.target: each for each in ast.walk(tree) if isinstance(each, ast.AugAssign)}
    for node, optimizer in _rates(tree):
        key = source.join([source.span(node.slice)])
        fallback = f".get({key}, {ast.unparse(optimizer)}.lr)"
        whole = source.span(node)
        if isinstance(node.ctx, ast.Load) and node.lineno == node.end_lineno:
            yield node, {Span(source.text.rindex("[", *whole), whole.end): fallback}
        elif (
            (update := updates.get(node)) and update.lineno == update.end_lineno and type(update.op) in _SIGNS
        ):
            group, amount = (source.join([source.span(each)]) for each in (node.value, update.value))
            is_plain = isinstance(update.value, ast.Name | ast.Attribute | ast.Constant | ast.Call)
            new = f" = {group}{fallback} {_SIGNS[type(update.op)]} {amount if is_plain else f'({amount})'}"
            yield node, {Span(whole.end, source.span(update).end): new}


def _rates(tree: ast.AST) -> Iterator[tuple[ast.Subscript, ast.expr]]:
    for node in ast.walk(tree):
        match node:
            case ast.Subscript(ast.Subscript(ast.Attribute(optimizer, "param_groups")), ast.Constant("lr")):
                yield node, optimizer
        for loop in getattr(node, "generators", [node]):
            match loop:
                case ast.For(group, groups) | ast.comprehension(group, groups):
                    yield from _in_loop(node, group, groups)


def _in_loop(loop: ast.AST, group: ast.expr, groups: ast.expr) -> Iterator[tuple[ast.Subscript, ast.expr]]:
    match group, groups:
        case ast.Tuple([_, inner]), ast.Call(ast.Name("enumerate"), [counted, *_]):
            yield from _in_loop(loop, inner, counted)
        case ast.Name(name), ast.Attribute(optimizer, "param_groups"):
            for node in ast.walk(loop):
                match node:
                    case ast.Subscript(ast.Name(used), ast.Constant("lr")) if used == name:
                        yield node, optimizer
