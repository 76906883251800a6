"""Evaluates expressions."""

import ast
import builtins
from collections.abc import Callable

from jtriage.replay import functions, imports, loops, objects, operators, variables
from jtriage.replay.run import MAX_ITEMS, MISFITS, Call, Run
from jtriage.replay.sequences import derived, listed, truth
from jtriage.replay.standard import is_literal
from jtriage.replay.trace import Argument
from jtriage.replay.values import UNKNOWN, External, Number, Scope, Site, Tensor, Unknown, Value, number

OPERATORS: dict[type[ast.AST], str] = {
    ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "truediv", ast.FloorDiv: "floordiv",
    ast.Mod: "mod", ast.Pow: "pow", ast.MatMult: "matmul", ast.LShift: "lshift", ast.RShift: "rshift",
    ast.BitAnd: "and", ast.BitOr: "or", ast.BitXor: "xor",
    ast.Lt: "lt", ast.LtE: "le", ast.Gt: "gt", ast.GtE: "ge", ast.Eq: "eq", ast.NotEq: "ne",
}  # fmt: skip
_BUILTINS = frozenset({*dir(builtins), "exit", "quit"})


def evaluate(run: Run, node: ast.expr, scope: Scope) -> Value:
    try:
        value = _EVALUATORS[type(node)](run, node, scope)
    except MISFITS:
        value = UNKNOWN
    if value is UNKNOWN:
        learned = run.record.learned.get((scope.file, node.lineno))
        if not learned or (text := ast.dump(node)) not in learned or not run.record.is_settled:
            run.unknowns += 1
            return value
        value = run.revive(learned[text])
    if type(value) is int:
        return number(value, Site(node, scope))
    if type(value) is Number and (value.site is None or value.site.node is not node):
        return number(value, Site(node, scope), (value,))
    return value


def _name(run: Run, node: ast.Name, scope: Scope) -> Value:
    name = node.id
    while name not in scope.variables:
        if scope.outer is None:
            found = imports.global_value(run, scope, name)
            if found is not UNKNOWN:
                return found
            return (
                External(f"builtins.{name}") if name in _BUILTINS else imports.starred_name(run, scope, name)
            )
        scope = scope.outer
    return scope.variables[name]


def _call(run: Run, node: ast.Call, scope: Scope) -> Value:
    return run.call(evaluate(run, node.func, scope), objects.arguments(run, node, scope))


def _attribute(run: Run, node: ast.Attribute, scope: Scope) -> Value:
    return run.attribute(evaluate(run, node.value, scope), node.attr, Site(node, scope))


def operands(run: Run, node: ast.expr | ast.stmt, scope: Scope, *parts: ast.expr) -> Call:
    return Call(Site(node, scope), [Argument(evaluate(run, part, scope), part) for part in parts])


def _binary(run: Run, node: ast.BinOp, scope: Scope) -> Value:
    return run.operate(OPERATORS[type(node.op)], operands(run, node, scope, node.left, node.right))


def _subscript(run: Run, node: ast.Subscript, scope: Scope) -> Value:
    return run.operate("getitem", operands(run, node, scope, node.value, node.slice))


def _slice(run: Run, node: ast.Slice, scope: Scope) -> Value:
    return slice(*(part and evaluate(run, part, scope) for part in (node.lower, node.upper, node.step)))


def _unary(run: Run, node: ast.UnaryOp, scope: Scope) -> Value:
    value = evaluate(run, node.operand, scope)
    if isinstance(node.op, ast.Not):
        return UNKNOWN if (holds := truth(run, value)) is None else not holds
    if isinstance(value, Tensor) and value.is_var and isinstance(node.op, ast.USub):
        return variables.function(
            run, "jittor.Var.__neg__", Call(Site(node, scope), [Argument(value, node.operand)])
        )
    if isinstance(value, Tensor | Unknown) or isinstance(node.op, ast.UAdd):
        return value
    result = -value if isinstance(node.op, ast.USub) else ~value
    return result if isinstance(node.operand, ast.Constant) else derived(result, Site(node, scope), value)


def _boolean(run: Run, node: ast.BoolOp, scope: Scope) -> Value:
    decisive, is_sure = isinstance(node.op, ast.Or), True
    for part in node.values:
        value = evaluate(run, part, scope)
        holds = truth(run, value)
        if holds is decisive:
            return value if is_sure or isinstance(value, bool) else UNKNOWN
        is_sure = is_sure and (holds is not None or part is node.values[-1])
    return value if is_sure else UNKNOWN


def _compare(run: Run, node: ast.Compare, scope: Scope) -> Value:
    left = Argument(evaluate(run, node.left, scope), node.left)
    result: Value = True
    for operator, part in zip(node.ops, node.comparators, strict=True):
        right = Argument(evaluate(run, part, scope), part)
        answer = _comparison(run, operator, Call(Site(node, scope), (left, right)))
        if answer is False:
            return False
        left, result = right, answer if result is True else UNKNOWN
    return result


def _comparison(run: Run, operator: ast.cmpop, call: Call) -> Value:
    left, right = call.args
    if isinstance(operator, ast.In | ast.NotIn):
        answer = operators.contains(run, right, left, call)
    elif isinstance(operator, ast.Is | ast.IsNot):
        is_equal = left is right or (
            isinstance(left, External | int | str) and type(left) is type(right) and left == right
        )
        answer = UNKNOWN if left is UNKNOWN or right is UNKNOWN else is_equal
    else:
        return run.operate(OPERATORS[type(operator)], call)
    if not isinstance(answer, bool):
        return UNKNOWN
    return answer != isinstance(operator, ast.NotIn | ast.IsNot)


def _conditional(run: Run, node: ast.IfExp, scope: Scope) -> Value:
    holds = truth(run, evaluate(run, node.test, scope))
    if holds is not None:
        return evaluate(run, node.body if holds else node.orelse, scope)
    run.doubt += 1
    try:
        return either(evaluate(run, node.body, scope), evaluate(run, node.orelse, scope))
    finally:
        run.doubt -= 1


def either(one: Value, other: Value) -> Value:
    """What is known of a value that is one of the two."""
    if isinstance(one, Tensor) and isinstance(other, Tensor):
        return one if one.shape == other.shape else UNKNOWN
    if isinstance(one, Unknown) or isinstance(other, Unknown):
        return one if one is other else UNKNOWN
    return one if one is other or (is_literal([one, other]) and one == other) else UNKNOWN


def _display(run: Run, node: ast.List | ast.Tuple | ast.Set, scope: Scope) -> Value:
    items = []
    for part in node.elts:
        if not isinstance(part, ast.Starred):
            items.append(evaluate(run, part, scope))
        elif (more := listed(run, evaluate(run, part.value, scope), Site(part, scope))) is not None:
            items += more
        else:
            return UNKNOWN
    if len(items) > MAX_ITEMS:
        return UNKNOWN
    return (
        items if isinstance(node, ast.List) else tuple(items) if isinstance(node, ast.Tuple) else set(items)
    )


def _dict(run: Run, node: ast.Dict, scope: Scope) -> Value:
    entries = {}
    for key, value in zip(node.keys, node.values, strict=True):
        if key is None:
            entries.update(evaluate(run, value, scope))
        else:
            entries[evaluate(run, key, scope)] = evaluate(run, value, scope)
    return entries


def _comprehension(run: Run, node: ast.ListComp | ast.GeneratorExp | ast.SetComp, scope: Scope) -> Value:
    items = loops.comprehend(run, node.generators, scope, lambda inner: evaluate(run, node.elt, inner))
    if isinstance(node, ast.SetComp):
        return set(items) if is_literal(items) and id(items) not in run.open_ended else UNKNOWN
    return items


def _dict_comprehension(run: Run, node: ast.DictComp, scope: Scope) -> Value:
    pairs = loops.comprehend(
        run,
        node.generators,
        scope,
        lambda inner: (evaluate(run, node.key, inner), evaluate(run, node.value, inner)),
    )
    is_whole = id(pairs) not in run.open_ended and not any(isinstance(key, Unknown) for key, _ in pairs)
    return dict(pairs) if is_whole else UNKNOWN


def _formatted(run: Run, node: ast.JoinedStr, scope: Scope) -> Value:
    parts = [
        evaluate(run, part.value if isinstance(part, ast.FormattedValue) else part, scope)
        for part in node.values
    ]
    is_bare = not any(isinstance(part, ast.FormattedValue) and part.format_spec for part in node.values)
    if not is_bare or not all(isinstance(part, str | int | float) for part in parts):
        return UNKNOWN
    text = "".join(map(str, parts))
    return text if len(text) <= MAX_ITEMS else UNKNOWN


def _named(run: Run, node: ast.NamedExpr, scope: Scope) -> Value:
    value = evaluate(run, node.value, scope)
    run.assign(node.target, value, scope)
    return value


def _yield(run: Run, node: ast.Yield | ast.YieldFrom, scope: Scope) -> None:
    value = evaluate(run, node.value, scope) if node.value else None
    items = [value] if isinstance(node, ast.Yield) else listed(run, value, Site(node, scope))
    if scope.yielded is not None:
        for item in items or ():
            run.append(scope.yielded, item)
        if items is None:
            run.open_ended[id(scope.yielded)] = scope.yielded


_EVALUATORS: dict[type[ast.expr], Callable[[Run, Value, Scope], Value]] = {
    ast.Constant: lambda run, node, scope: node.value,
    ast.Name: _name, ast.Call: _call, ast.Attribute: _attribute, ast.BinOp: _binary,
    ast.Subscript: _subscript,
    ast.Slice: _slice, ast.UnaryOp: _unary, ast.BoolOp: _boolean, ast.Compare: _compare,
    ast.IfExp: _conditional,
    ast.List: _display, ast.Tuple: _display, ast.Set: _display, ast.Dict: _dict, ast.Lambda: functions.define,
    ast.ListComp: _comprehension, ast.GeneratorExp: _comprehension, ast.SetComp: _comprehension,
    ast.DictComp: _dict_comprehension, ast.JoinedStr: _formatted, ast.NamedExpr: _named,
    ast.Yield: _yield, ast.YieldFrom: _yield,
}  # fmt: skip
