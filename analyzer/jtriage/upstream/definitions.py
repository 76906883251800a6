"""Which names have a value by the time that a place runs."""

import ast
import re

from jtriage.replay.values import Scope, Site

_VARIABLE = re.compile(r"(?:self\.)?\w+")


class Definitions:
    """An object and a module are seen as they ended up, with what they were given only later."""

    def __init__(self, site: Site) -> None:
        self._late: set[str] = set()
        own: Site | None = site
        while own:
            scope = own.scope
            if scope is site.scope or scope is site.scope.module:
                hidden = set() if scope is site.scope else site.scope.variables.keys()
                self._late |= _defined_later(scope, own.line) - hidden
            elif scope.function == "__init__" and scope.layer is site.scope.layer:
                self._late |= {name for name in _defined_later(scope, own.line) if "." in name}
            own = scope.call

    def allow(self, reference: str) -> bool:
        found = _VARIABLE.match(reference)
        return not found or found[0] not in self._late


def _defined_later(scope: Scope, line: int) -> set[str]:
    """What is first assigned by the statement on that line, or by one below it."""
    first: dict[str, int] = {}
    nodes = list(ast.iter_child_nodes(scope.node)) if scope.node else []
    for node in nodes:
        if isinstance(node, ast.FunctionDef | ast.ClassDef | ast.Lambda):
            continue
        nodes += ast.iter_child_nodes(node)
        for name, end in _bound_by(node, in_constructor=scope.function == "__init__"):
            first[name] = min(first.get(name, end), end)
    return {name for name, end in first.items() if end >= line}


def _bound_by(node: ast.AST, *, in_constructor: bool) -> list[tuple[str, int]]:
    """Each name, and the last line on which it may still lack a value."""
    if isinstance(node, ast.arg):
        return [(node.arg, 0)]
    if isinstance(node, ast.For | ast.comprehension):
        return [(each.id, 0) for each in ast.walk(node.target) if isinstance(each, ast.Name)]
    if not isinstance(node, ast.Assign):
        return []
    stored = [
        each
        for target in node.targets
        for each in ast.walk(target)
        if isinstance(getattr(each, "ctx", None), ast.Store)
        and (isinstance(each, ast.Name) or (in_constructor and isinstance(each, ast.Attribute)))
    ]
    return [(ast.unparse(each), node.end_lineno or node.lineno) for each in stored]
