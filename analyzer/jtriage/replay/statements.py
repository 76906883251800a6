"""Runs statements."""

import ast
from collections.abc import Callable
from contextlib import suppress

from jtriage.replay import functions, imports, loops, objects
from jtriage.replay.expressions import OPERATORS, either, operands
from jtriage.replay.run import MISFITS, Call, Flow, Halt, Jump, ProgramError, Returned, Run, Visit
from jtriage.replay.sequences import truth
from jtriage.replay.sources import blocks, covers
from jtriage.replay.trace import Argument
from jtriage.replay.values import UNKNOWN, Class, External, Function, Scope, Site, Value

_KINDS = {"builtins.staticmethod": "static", "builtins.classmethod": "class", "builtins.property": "property"}
_COMPOUND = (ast.If, ast.For, ast.While, ast.With, ast.Try, ast.FunctionDef, ast.ClassDef)


def execute(run: Run, body: list[ast.stmt], scope: Scope) -> Flow:
    file, line = run.record.point
    for node in body:
        run.spend()
        is_simple = not isinstance(node, _COMPOUND)
        if is_simple and scope.file == file and covers(node, line) and not run.is_muted:
            flow = _visit(run, node, scope)
        else:
            flow = _execute(run, node, scope)
        if run.is_muted and is_simple and run.record.is_on_stack(Site(node, scope)):
            raise Halt
        if flow is not None:
            return flow
    return None


def _execute(run: Run, node: ast.stmt, scope: Scope) -> Flow:
    runner = _RUNNERS.get(type(node))
    try:
        return runner(run, node, scope) if runner else None
    except MISFITS:
        run.unknowns += 1
        return None


def _visit(run: Run, node: ast.stmt, scope: Scope) -> Flow:
    start, unknowns = len(run.steps), run.unknowns
    is_moment = run.is_searching and run.record.is_moment(Site(node, scope), scope.variables, run.within)
    try:
        return _execute(run, node, scope)
    finally:
        is_known = run.unknowns == unknowns and all(step.followed for step in run.steps[start:])
        owner = scope.layer.path if scope.layer else ""
        run.visits.append(Visit(owner, range(start, len(run.steps)), is_known, is_moment))


def resume(run: Run, body: list[ast.stmt], scope: Scope, line: int) -> Flow:
    """From the statement that starts on that line, however deep it lies, to the end of the body."""
    for position, node in enumerate(body):
        if node.lineno >= line:
            return execute(run, body[position:], scope)
        inner = [
            block
            for block in blocks(node)
            if block[0].lineno <= line <= block[-1].lineno or covers(block[-1], line)
        ]
        if inner:
            flow = resume(run, inner[0], scope, line)
            if isinstance(flow, Returned) or (flow and not isinstance(node, ast.For | ast.While)):
                return flow
            return execute(run, body[position + 1 :], scope)
    return None


def _expression(run: Run, node: ast.Expr, scope: Scope) -> None:
    run.evaluate(node.value, scope)


def _assign(run: Run, node: ast.Assign | ast.AnnAssign, scope: Scope) -> None:
    if node.value is not None:
        value = run.evaluate(node.value, scope)
        for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
            run.assign(target, value, scope, node.value)


def _augment(run: Run, node: ast.AugAssign, scope: Scope) -> None:
    call, value = operands(run, node, scope, node.target, node.value), UNKNOWN
    if isinstance(call.args[0], list) and isinstance(node.op, ast.Add):
        run.call(run.attribute(call.args[0], "extend", call.site), call.rest())
        return
    with suppress(*MISFITS):
        value = run.operate(OPERATORS[type(node.op)], call)
    run.assign(node.target, value, scope)


def _if(run: Run, node: ast.If, scope: Scope) -> Flow:
    holds = truth(run, run.evaluate(node.test, scope))
    if holds is None:
        run.guesses += 1
        holds = _likely(run, node, scope)
    if holds is not None:
        return execute(run, node.body if holds else node.orelse, scope)
    before = scope.variables.copy()
    run.doubt += 1
    try:
        flow = execute(run, node.body, scope)
        taken, scope.variables = scope.variables, before
        other = execute(run, node.orelse, scope)
    finally:
        run.doubt -= 1
    for name, value in taken.items():
        scope.variables[name] = either(value, scope.variables.get(name, value))
    if isinstance(flow, Returned) and isinstance(other, Returned):
        return Returned(either(flow.value, other.value))
    return None


def _likely(run: Run, node: ast.If, scope: Scope) -> bool | None:
    """Of a test that is not known: the branch that is known to have run, or else the one that goes on."""
    lines = run.record.ran.get(scope.file, ())
    ran = [any(covers(each, line) for each in block for line in lines) for block in (node.body, node.orelse)]
    if ran[0] != ran[1]:
        return ran[0]
    leaves = [bool(block) and _leaves(block[-1]) for block in (node.body, node.orelse)]
    return leaves[1] if leaves[0] != leaves[1] else None


def _leaves(node: ast.stmt) -> bool:
    return isinstance(node, ast.Return | ast.Raise | ast.Continue | ast.Break)


def _with(run: Run, node: ast.With, scope: Scope) -> Flow:
    for item in node.items:
        value = run.evaluate(item.context_expr, scope)
        if item.optional_vars is not None:
            run.assign(item.optional_vars, value, scope)
    return execute(run, node.body, scope)


def _try(run: Run, node: ast.Try, scope: Scope) -> Flow:
    try:
        run.handlers += bool(node.handlers)
        try:
            flow = execute(run, node.body, scope)
        finally:
            run.handlers -= bool(node.handlers)
        flow = flow or execute(run, node.orelse, scope)
    except ProgramError:
        if not node.handlers:
            raise
        flow = execute(run, node.handlers[0].body, scope)
    return execute(run, node.finalbody, scope) or flow


def _assert(run: Run, node: ast.Assert, scope: Scope) -> None:
    if truth(run, run.evaluate(node.test, scope)) is False:
        run.fail(run.step("python", "assert", _compared(run, node, node.test, scope)))


def _raise(run: Run, node: ast.Raise, scope: Scope) -> Flow:
    if run.handlers and not run.record.is_on_stack(Site(node, scope)):
        raise ProgramError
    guards = [each for each in ast.walk(scope.node or node) if isinstance(each, ast.If) and node in each.body]
    call = _compared(run, node, guards[0].test, scope) if guards else Call.of(Site(node, scope))
    run.fail(run.step("python", "raise", call))
    return Returned(UNKNOWN) if scope.outer else None


def _compared(run: Run, node: ast.stmt, test: ast.expr, scope: Scope) -> Call:
    """The sides of the test's comparisons."""
    sides = [
        side
        for each in ast.walk(test)
        if isinstance(each, ast.Compare)
        for side in (each.left, *each.comparators)
    ]
    is_muted, run.is_muted = run.is_muted, True
    try:
        return Call(Site(node, scope), [Argument(run.evaluate(side, scope), side) for side in sides])
    finally:
        run.is_muted = is_muted


def _define(run: Run, node: ast.FunctionDef | ast.ClassDef, scope: Scope) -> None:
    is_class = isinstance(node, ast.ClassDef)
    value: Value = (
        objects.define_class(run, node, scope)
        if isinstance(node, ast.ClassDef)
        else functions.define(run, node, scope)
    )
    for decorator in reversed(node.decorator_list):
        if isinstance(decorator, ast.Attribute) and decorator.attr in ("setter", "deleter") and not is_class:
            return
        value = _decorated(run, value, decorator, scope)
    scope.variables[node.name] = value


def _decorated(run: Run, value: Value, node: ast.expr, scope: Scope) -> Value:
    """A decorator that is not followed is taken to leave things as they are."""
    named = run.evaluate(node.func if isinstance(node, ast.Call) else node, scope)
    if isinstance(named, External):
        if isinstance(value, Class) and named.name == "dataclasses.dataclass":
            value.is_record = True
        elif isinstance(value, Function) and named.name in _KINDS:
            value.kind = _KINDS[named.name]  # type: ignore[assignment]
        return value
    result = run.call(run.evaluate(node, scope), Call.of(Site(node, scope), value))
    return value if result is UNKNOWN else result


def _share(run: Run, node: ast.Global | ast.Nonlocal, scope: Scope) -> None:
    holder = scope.module if isinstance(node, ast.Global) else scope.outer or scope
    scope.shared = (scope.shared or {}) | dict.fromkeys(node.names, holder)


def _delete(run: Run, node: ast.Delete, scope: Scope) -> None:
    for target in node.targets:
        if isinstance(target, ast.Subscript):
            del run.evaluate(target.value, scope)[run.evaluate(target.slice, scope)]


_RUNNERS: dict[type[ast.stmt], Callable[[Run, Value, Scope], Flow]] = {
    ast.Expr: _expression, ast.Assign: _assign, ast.AnnAssign: _assign, ast.AugAssign: _augment, ast.If: _if,
    ast.For: loops.run_for, ast.While: loops.run_while, ast.With: _with, ast.Try: _try, ast.Assert: _assert,
    ast.Raise: _raise, ast.FunctionDef: _define, ast.ClassDef: _define, ast.Global: _share,
    ast.Nonlocal: _share,
    ast.Delete: _delete, ast.Import: imports.run_import, ast.ImportFrom: imports.run_import_from,
    ast.Return: lambda run, node, scope: Returned(node.value and run.evaluate(node.value, scope)),
    ast.Break: lambda run, node, scope: Jump.BREAK,
    ast.Continue: lambda run, node, scope: Jump.CONTINUE,
}  # fmt: skip
