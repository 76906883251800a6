"""Joins the parts of the replay into one `Run`."""

import ast

from jtriage.model import snapshot as seen
from jtriage.replay import assignments, dispatch, expressions, operators, revival, statements
from jtriage.replay.run import Call, Flow, Run
from jtriage.replay.values import Scope, Site, Value


class Interpreter(Run):
    def evaluate(self, node: ast.expr, scope: Scope) -> Value:
        return expressions.evaluate(self, node, scope)

    def execute(self, body: list[ast.stmt], scope: Scope) -> Flow:
        return statements.execute(self, body, scope)

    def assign(self, target: ast.expr, value: Value, scope: Scope, source: ast.expr | None = None) -> None:
        assignments.assign(self, target, value, scope, source)

    def call(self, function: Value, call: Call) -> Value:
        return dispatch.call(self, function, call)

    def attribute(self, value: Value, name: str, site: Site) -> Value:
        return dispatch.attribute(self, value, name, site)

    def operate(self, operator: str, call: Call) -> Value:
        return operators.operate(self, operator, call)

    def revive(self, value: seen.Value) -> Value:
        return revival.revive(self, value)
