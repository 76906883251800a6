"""Fills a rewrite's replacement with the user's own code."""

import ast

from jtriage.porting.names import USUAL, is_variable, path_of, spell
from jtriage.porting.patterns import Argument, Match, arguments_of, is_dropped, is_pure, is_rest, parsed
from jtriage.porting.rows import Rewrite
from jtriage.porting.splices import Located, Piece, Source

_ATOMS = (ast.Name, ast.Attribute, ast.Call, ast.Subscript, ast.List, ast.Tuple, ast.Dict, ast.ListComp)
_OPERATIONS = (ast.BinOp, ast.UnaryOp, ast.Compare, ast.BoolOp, ast.IfExp, ast.Await, ast.Starred)


class NoEditError(Exception):
    """The replacement cannot be written for this use."""


def needs_brackets(node: ast.AST, place: ast.AST, parent: ast.AST | None) -> bool:
    """Whether `node` needs them when it stands where `place` does."""
    if isinstance(node, ast.NamedExpr | ast.Yield | ast.YieldFrom):
        return True
    if isinstance(parent, ast.Attribute | ast.Subscript):
        return parent.value is place and not isinstance(node, _ATOMS)
    if isinstance(parent, ast.Call):
        return parent.func is place and not isinstance(node, _ATOMS)
    return isinstance(parent, _OPERATIONS) and not isinstance(node, (*_ATOMS, ast.Constant))


class Replacement:
    def __init__(self, rewrite: Rewrite, match: Match, node: Located, source: Source) -> None:
        self._rewrite, self._match, self._node, self._source = rewrite, match, node, source
        self._template = Source(rewrite.to)
        self._used: list[ast.AST] = []
        self.imports: set[str] = set()

    def pieces(self, parent: ast.AST | None) -> list[Piece]:
        if not self._rewrite.to:
            if not isinstance(self._node, ast.Call) or not (self._rewrite.keywords or self._rewrite.drop):
                raise NoEditError
            return [
                *self._own(self._node.func, self._node.func, self._node),
                *self._call(self._kept(arguments_of(self._node))),
            ]
        root = parsed(self._rewrite.to)
        pieces = self._render(root, None)
        if any(self._used.count(each) > 1 and not is_pure(each) for each in self._used):
            raise NoEditError
        result = self._match.bound.get(root.id, root) if isinstance(root, ast.Name) else root
        if not isinstance(result, str) and needs_brackets(result, self._node, parent):
            return ["(", *pieces, ")"]
        return pieces

    def loses_a_call(self) -> bool:
        kept = {inner for each in self._used for inner in ast.walk(each)}
        values = [each for each in self._match.bound.values() if not isinstance(each, str)]
        return any(each not in kept and not is_pure(each) for each in (*values, *self._match.rest))

    def _own(self, node: Located, place: ast.AST, parent: ast.AST | None) -> list[Piece]:
        self._used.append(node)
        span = self._source.span(node)
        return ["(", span, ")"] if needs_brackets(node, place, parent) else [span]

    def _kept(self, arguments: list[Argument]) -> list[list[Piece]]:
        kept: list[list[Piece]] = []
        for each in arguments:
            if isinstance(each, ast.keyword) and each.arg in self._rewrite.keywords:
                kept.append([f"{self._rewrite.keywords[each.arg]}=", *self._own(each.value, each, None)])
                self._used.append(each)
            elif not (isinstance(each, ast.keyword) and is_dropped(self._rewrite, each)):
                kept.append(self._own(each, each, None))
        return kept

    def _call(self, arguments: list[list[Piece]]) -> list[Piece]:
        return ["(", *[piece for each in arguments for piece in (", ", *each)][1:], ")"]

    def _render(self, node: ast.AST, parent: ast.AST | None) -> list[Piece]:
        if isinstance(node, ast.Name):
            return self._name(node, parent)
        if isinstance(node, ast.Call):
            arguments: list[list[Piece]] = []
            for each in arguments_of(node):
                value = each.value if isinstance(each, ast.keyword) else each
                if is_rest(each):
                    arguments += self._kept(self._match.rest)
                elif not (isinstance(value, ast.Name) and self._match.bound.get(value.id) == "_"):
                    arguments.append(self._render(each, node))
            return [*self._operand(node.func, node), *self._call(arguments)]
        assert isinstance(node, Located)
        at, end = self._template.span(node)
        pieces: list[Piece] = []
        for child in sorted(_children(node), key=self._template.span):
            span = self._template.span(child)
            pieces += [self._template.text[at : span.start], *self._render(child, node)]
            at = span.end
        return [*pieces, self._template.text[at:end]]

    def _operand(self, node: ast.expr, parent: ast.AST) -> list[Piece]:
        pieces = self._render(node, parent)
        return pieces if isinstance(node, _ATOMS) else ["(", *pieces, ")"]

    def _name(self, node: ast.Name, parent: ast.AST | None) -> list[Piece]:
        scope = self._match.scope
        if node.id == "_":
            return self._own(self._node, node, parent)
        if node.id == "OPTIMIZER":
            if not (optimizer := scope.optimizer or scope.optimizer_at(self._node)):
                raise NoEditError
            return [optimizer]
        if is_variable(node.id):
            value = self._match.bound[node.id]
            if isinstance(value, str):
                return [f"({value})" if needs_brackets(parsed(value), node, parent) else value]
            return self._own(value, node, parent)
        if node.id not in USUAL:
            return [node.id]
        own = self._match.modules.get(USUAL[node.id])
        if own and path_of(own, scope.imports) == USUAL[node.id]:
            return [self._source.span(own)]
        name, missing = spell(node.id, scope.imports)
        self.imports.update([missing] if missing else [])
        return [name]


def _children(node: ast.AST) -> list[Located]:
    """The nearest descendants that have a position."""
    found: list[Located] = []
    for child in ast.iter_child_nodes(node):
        found += [child] if isinstance(child, Located) else _children(child)
    return found
