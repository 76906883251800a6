"""Defines and calls the program's own functions."""

import ast

from jtriage.replay.run import FUEL, MAX_DEPTH, Call, Returned, Run
from jtriage.replay.sources import is_generator
from jtriage.replay.values import UNKNOWN, Function, Layer, Scope, Unknown, Value


def define(run: Run, node: ast.FunctionDef | ast.Lambda, scope: Scope) -> Function:
    parameters = node.args
    positional = [*parameters.posonlyargs, *parameters.args]
    pairs = [
        *zip(reversed(positional), reversed(parameters.defaults), strict=False),
        *zip(parameters.kwonlyargs, parameters.kw_defaults, strict=True),
    ]
    defaults = {parameter.arg: run.evaluate(default, scope) for parameter, default in pairs if default}
    # A method does not see the names of its class's body.
    outer = scope.outer if isinstance(scope.node, ast.ClassDef) and scope.outer else scope
    return Function(node, outer, defaults)


def invoke(run: Run, function: Function, call: Call) -> Value:
    if run.depth >= MAX_DEPTH:
        run.spend(FUEL // 50)
        return UNKNOWN
    node, outer = function.node, function.scope
    name = node.name if isinstance(node, ast.FunctionDef) else "<lambda>"
    scope = Scope(outer.file, name, node, _bound(function, call), outer, call.site, run.layer, outer.users)
    if function.owner and call.args:
        scope.method = (function.owner, call.args[0])
        if isinstance(call.args[0], Layer):
            scope.layer = call.args[0]
    run.latest[scope.file, name] = scope
    for parameter, value in scope.variables.items():
        if isinstance(value, Unknown) and (recorded := run.record.assigned(scope, parameter, 0)) is not None:
            scope.variables[parameter] = run.revive(recorded)
    run.depth += 1
    try:
        return _result(run, node, scope)
    finally:
        run.depth -= 1


def _result(run: Run, node: ast.FunctionDef | ast.Lambda, scope: Scope) -> Value:
    if isinstance(node, ast.Lambda):
        return run.evaluate(node.body, scope)
    if "yield" in (run.sources.text(scope.file) or "") and is_generator(node):
        scope.yielded = []
    flow = run.execute(node.body, scope)
    if scope.yielded is not None:
        return scope.yielded
    return flow.value if isinstance(flow, Returned) else None


def _bound(function: Function, call: Call) -> dict[str, Value]:
    parameters = function.node.args
    positional = [parameter.arg for parameter in (*parameters.posonlyargs, *parameters.args)]
    named = [*positional, *(parameter.arg for parameter in parameters.kwonlyargs)]
    variables = dict(zip(positional, call.args, strict=False))
    defaults = {} if "**" in call.kwargs else function.defaults
    for name in named[len(variables) :]:
        variables[name] = call.kwargs[name] if name in call.kwargs else defaults.get(name, UNKNOWN)
    if parameters.vararg:
        variables[parameters.vararg.arg] = tuple(call.args[len(positional) :])
    if parameters.kwarg:
        variables[parameters.kwarg.arg] = {
            key: value for key, value in call.kwargs.items() if key not in named
        }
    return variables
