"""What kind of object an expression gives, as far as the code at hand shows."""

import ast
from typing import Literal

from jtriage.catalogue import api
from jtriage.porting.answers.code import Code, called_name
from jtriage.porting.names import Receiver, path_of

#: "other" is surely none of Jittor's objects, and None is unknown.
Kind = Receiver | Literal["other"] | None

#: The class in the catalogue for each kind.
CLASSES: dict[Receiver, str] = {
    "Var": "jittor.Var",
    "Module": "jittor.Module",
    "Optimizer": "jittor.optim.Optimizer",
    "Dataset": "jittor.dataset.Dataset",
}
_LEAVE_JITTOR = {"numpy", "tolist", "item", "size", "numel", "dim", "shape", "dtype", "ndim", "data"}
_GIVE_ANYTHING = {"load", "state_dict", "parameters", "named_parameters", "modules", "children"}
_PLAIN = (ast.Constant, ast.List, ast.Tuple, ast.Dict, ast.Set, ast.JoinedStr, ast.ListComp, ast.DictComp)
DEEPEST = 12


def kind_of_class(path: str) -> Receiver | None:
    lineage = api.lineage(path)
    return next((kind for kind, base in CLASSES.items() if base in lineage), None)


class Receivers:
    def __init__(self, code: Code, known: dict[str, Receiver]) -> None:
        """`known` is what the error has shown, by the expression's text."""
        self._code, self._known = code, known
        self._found: dict[ast.expr, Kind] = {}

    def kind(self, node: ast.expr, depth: int = 0) -> Kind:
        if node not in self._found:
            self._found[node] = None
            known = self._known.get(ast.unparse(node)) if self._known else None
            self._found[node] = known or (self._inferred(node, depth + 1) if depth < DEEPEST else None)
        return self._found[node]

    def _inferred(self, node: ast.expr, depth: int) -> Kind:
        if isinstance(node, _PLAIN) or path_of(node, self._code.imports):
            return "other"
        match node:
            case ast.Call():
                return self._result(node, depth)
            case ast.BinOp(a, _, b) | ast.Compare(a, _, [b]):
                return "Var" if "Var" in (self.kind(a, depth), self.kind(b, depth)) else None
            case ast.UnaryOp(_, inner) | ast.Subscript(inner):
                return "Var" if self.kind(inner, depth) == "Var" else None
            case ast.Attribute(inner, name) if name in _LEAVE_JITTOR and self.kind(inner, depth) == "Var":
                return "other"
            case ast.Attribute(_, "weight" | "bias"):
                return "Var"
        return self._variable(node, depth) if isinstance(node, ast.Name | ast.Attribute) else None

    def _variable(self, node: ast.expr, depth: int) -> Kind:
        assignments = self._code.assignments(node)
        whole = [each.value for each in assignments if not isinstance(each.targets[0], ast.Tuple)]
        kinds = {self.kind(value, depth) for value in whole}
        if not assignments and self._code.parameters([node]):
            is_layer = getattr(self._code.function_of(node), "name", "") in ("execute", "forward")
            return ("Module" if ast.unparse(node) == "self" else "Var") if is_layer else None
        return kinds.pop() if len(kinds) == 1 else None

    def _result(self, call: ast.Call, depth: int) -> Kind:
        name = called_name(call)
        if path := path_of(call.func, self._code.imports):
            if not path.startswith("jittor."):
                return "other" if path.startswith(("numpy.", "math.", "torch.")) else None
            return (
                None if name in _GIVE_ANYTHING else kind_of_class(path) or ("Var" if name.islower() else None)
            )
        if name in _LEAVE_JITTOR:
            return "other"
        if isinstance(call.func, ast.Attribute) and (owner := self.kind(call.func.value, depth)) in (
            "Var",
            "other",
        ):
            return owner
        if self.kind(call.func, depth) == "Module":
            return "Var"
        returned = self._code.results.get(name, ()) if isinstance(call.func, ast.Name) else ()
        kinds = {self.kind(each.value, depth) if each.value else None for each in returned}
        return kinds.pop() if len(kinds) == 1 else self.kind_of_own_class(name)

    def kind_of_own_class(self, name: str) -> Receiver | None:
        classes = {each.name: each for each in self._code.tree.body if isinstance(each, ast.ClassDef)}
        while (definition := classes.pop(name, None)) and definition.bases:
            if path := path_of(definition.bases[0], self._code.imports):
                return kind_of_class(path)
            name = ast.unparse(definition.bases[0])
        return None

    def optimizer(self) -> str | None:
        """The only one in sight of the failing line: a variable that holds one, or a parameter named so."""
        code = self._code
        function = code.function_of(code.failing[0]) if code.failing else code.tree
        for scope in (function, code.tree):
            names = {
                ast.unparse(node.targets[0])
                for node in ast.walk(code.tree)
                if isinstance(node, ast.Assign)
                and isinstance(node.value, ast.Call)
                and (code.function_of(node) is scope or ast.unparse(node.targets[0]).startswith("self."))
                and self.kind(node.value) == "Optimizer"
            }
            taken = scope.args.args if isinstance(scope, ast.FunctionDef) else []
            if names := names | {each.arg for each in taken if each.arg == "opt" or "optim" in each.arg}:
                return names.pop() if len(names) == 1 else None
        return None
