"""Matches a rewrite's pattern against a node of the user's code."""

import ast
from functools import cache
from typing import NamedTuple

from jtriage.porting.names import USUAL, Scope, is_variable, path_of
from jtriage.porting.rows import Rewrite

Argument = ast.expr | ast.keyword
_LITERALS = {"int": int, "float": float, "number": (int, float), "str": str, "sequence": (tuple, list)}
_PURE_CALLS = frozenset(
    {"len", "size", "dim", "numel", "view", "reshape", "flatten", "squeeze", "unsqueeze", "t", "transpose"}
    | {"permute", "float", "long", "detach", "abs", "exp", "sqrt", "sum", "mean", "zeros_like", "ones_like"}
)
_RECEIVERS = ("Var", "Module", "Optimizer", "Dataset")


@cache
def parsed(pattern: str) -> ast.expr | ast.stmt:
    (statement,) = ast.parse(pattern).body
    return statement.value if isinstance(statement, ast.Expr) else statement


def is_rest(node: ast.AST) -> bool:
    return isinstance(node, ast.Constant) and node.value is ...


def is_pure(node: ast.AST) -> bool:
    return not any(
        isinstance(each, ast.NamedExpr | ast.Await | ast.Yield | ast.YieldFrom)
        or (isinstance(each, ast.Call) and ast.unparse(each.func).rpartition(".")[2] not in _PURE_CALLS)
        for each in ast.walk(node)
    )


def arguments_of(call: ast.Call) -> list[Argument]:
    found: list[Argument] = [*call.args, *call.keywords]
    return sorted(found, key=lambda each: (each.lineno, each.col_offset))


class Outline(NamedTuple):
    """As much of a node as rules out most rewrites that share its key. Few differ, so the verdict is kept."""

    kind: type
    #: Of a call: the path of its function, how many arguments go by position, and the names of the rest.
    path: str | None = None
    positional: int = 0
    keywords: tuple[str | None, ...] = ()


def outline_of(node: ast.AST, scope: Scope) -> Outline:
    if type(node) is not ast.Call:
        return Outline(type(node))
    keywords = tuple([each.arg for each in node.keywords])
    return Outline(ast.Call, path_of(node.func, scope.imports), len(node.args), keywords)


def may_hold(rewrite: Rewrite, outline: Outline) -> bool:
    pattern = parsed(rewrite.pattern)
    if type(pattern) is not ast.Call:
        names = (ast.Name, ast.Attribute)
        return type(pattern) is outline.kind or (type(pattern) in names and outline.kind in names)
    if outline.kind is not ast.Call or path_of(pattern.func, USUAL) not in (None, outline.path):
        return False
    if (changed := {*rewrite.keywords, *rewrite.drop}) and changed.isdisjoint(outline.keywords):
        return False
    spare = outline.positional - sum(not is_rest(each) for each in pattern.args)
    is_open = any(map(is_rest, pattern.args))
    by_name = pattern.keywords if is_open else pattern.keywords[max(spare, 0) :]
    required = (each.arg for each in by_name if not isinstance(each.value, ast.BinOp))
    return (
        spare >= 0 and (is_open or spare <= len(pattern.keywords)) and set(required) <= set(outline.keywords)
    )


class Match:
    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self._subject = ""
        #: A string is the default of an argument that was not passed; "_" is none.
        self.bound: dict[str, ast.expr | str] = {}
        self.rest: list[Argument] = []
        #: The user's own spelling of each module that the pattern names.
        self.modules: dict[str, ast.expr] = {}

    def holds(self, rewrite: Rewrite, node: ast.AST) -> bool:
        # Operators are as common on plain numbers, so their operands must be known.
        self._subject = "" if isinstance(node, ast.BinOp | ast.UnaryOp | ast.AugAssign) else "X"
        if not self._same(parsed(rewrite.pattern), node):
            return False
        if (rewrite.keywords or rewrite.drop) and not (
            isinstance(node, ast.Call)
            and any(each.arg in rewrite.keywords or is_dropped(rewrite, each) for each in node.keywords)
        ):
            return False
        return all(self._meets(name, condition) for name, condition in rewrite.where.items())

    def _meets(self, name: str, condition: str) -> bool:
        if " and " in condition:
            return all(self._meets(name, each) for each in condition.split(" and "))
        if condition.startswith("not "):
            return not self._meets(name, condition[4:])
        value = self.bound[name]
        node = ast.parse(value, mode="eval").body if isinstance(value, str) else value
        return any(self._is(node, each, name == self._subject) for each in condition.split("|"))

    def _is(self, node: ast.expr, condition: str, is_subject: bool) -> bool:
        if condition.startswith("jt."):
            return path_of(node, self.scope.imports) == path_of(parsed(condition), USUAL)
        if condition == "pure":
            return is_pure(node)
        if condition == "sequence":
            return isinstance(node, ast.Tuple | ast.List)
        if condition == "iterator":
            maker = ast.unparse(node.func).rpartition(".")[2] if isinstance(node, ast.Call) else ""
            return isinstance(node, ast.GeneratorExp) or maker in ("filter", "map", "chain")
        if condition == "_":
            return isinstance(node, ast.Name) and node.id == "_"
        if condition == "flat":
            return ast.unparse(node).endswith((".flatten()", ".view(-1)", ".reshape(-1)"))
        if condition == "imported":
            return path_of(node, self.scope.imports) is not None
        if condition == "variable":
            return isinstance(node, ast.Name | ast.Attribute)
        try:
            value = ast.literal_eval(node)
        except (ValueError, TypeError):
            if condition not in _RECEIVERS or path_of(node, self.scope.imports):
                return False
            receiver = self.scope.kind_of(node)
            return receiver == condition or (is_subject and receiver == "any")
        if condition in ("natural", "negative"):
            return type(value) is int and (value < 0) == (condition == "negative")
        kind = _LITERALS.get(condition)
        return condition in ("literal", repr(value)) or (
            type(value) in kind if isinstance(kind, tuple) else type(value) is kind
        )

    def _same(self, pattern: object, node: object) -> bool:
        if isinstance(pattern, list):
            return (
                isinstance(node, list) and len(pattern) == len(node) and all(map(self._same, pattern, node))
            )
        if not isinstance(pattern, ast.AST) or not isinstance(node, ast.AST):
            return type(pattern) is type(node) and pattern == node
        if isinstance(pattern, ast.Name) and is_variable(pattern.id):
            if not isinstance(node, ast.expr) or isinstance(node, ast.Starred):
                return False
            first = self.bound.setdefault(pattern.id, node)
            return first is node or (not isinstance(first, str) and ast.unparse(first) == ast.unparse(node))
        if path := path_of(pattern, USUAL):
            if isinstance(node, ast.Attribute):
                self.modules[path.rpartition(".")[0]] = node.value
            return path == path_of(node, self.scope.imports)
        if isinstance(pattern, ast.Call) and isinstance(node, ast.Call):
            return self._same(pattern.func, node.func) and self._same_arguments(pattern, node)
        return type(pattern) is type(node) and all(
            self._same(value, getattr(node, name))
            for name, value in ast.iter_fields(pattern)
            if name != "ctx"
        )

    def _same_arguments(self, pattern: ast.Call, call: ast.Call) -> bool:
        """The pattern is read as a signature. Keywords after `...` are found by name only."""
        is_open = any(map(is_rest, pattern.args))
        wanted = [each for each in pattern.args if not is_rest(each)]
        positional, named = call.args[len(wanted) :], {each.arg: each for each in call.keywords}
        if not self._same(wanted, call.args[: len(wanted)]):
            return False
        for keyword in pattern.keywords:
            value, default = keyword.value, None
            if isinstance(value, ast.BinOp) and isinstance(value.op, ast.BitOr):
                default, value = ast.unparse(value.right), value.left
            if positional and not is_open:
                found = self._same(value, positional.pop(0))
            elif keyword.arg in named:
                found = self._same(value, named.pop(keyword.arg).value)
            elif found := default is not None and None not in named:
                self.bound[ast.unparse(value)] = str(default)
            if not found:
                return False
        left: list[Argument] = [*positional, *named.values()]
        self.rest += left
        return is_open or not left


def is_dropped(rewrite: Rewrite, keyword: ast.keyword) -> bool:
    harmless = rewrite.drop.get(keyword.arg or "", ())
    return "*" in harmless or ast.unparse(keyword.value) in harmless
