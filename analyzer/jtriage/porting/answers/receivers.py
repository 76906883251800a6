"""What kind of object an expression gives: what `check` would infer, and what the failure adds to that."""

import ast
from pathlib import Path
from typing import Literal

from jtriage.catalogue import api
from jtriage.porting.answers.code import Code, called_name
from jtriage.porting.inference import library
from jtriage.porting.inference.program import Program
from jtriage.porting.inference.values import NOTHING, NUMBER, PLAIN, VAR, File, Known, Value
from jtriage.porting.names import Receiver

#: "other" is surely none of Jittor's objects, and None is unknown.
Kind = Receiver | Literal["other"] | None

#: The class in the catalogue for each kind.
CLASSES: dict[Receiver, str] = {
    "Var": "jittor.Var",
    "Module": "jittor.Module",
    "Optimizer": "jittor.optim.Optimizer",
    "Dataset": "jittor.dataset.Dataset",
}


def kind_of_class(path: str) -> Receiver | None:
    lineage = api.lineage(path)
    return next((kind for kind, base in CLASSES.items() if base in lineage), None)


class Receivers:
    def __init__(self, code: Code, known: dict[str, Receiver]) -> None:
        """`known` is what the error has shown, by the expression's text. It holds in the failing function."""
        self.file = File(Path(code.frame.file), code.tree)
        self.file.is_pure = not any(path.startswith("torch") for path in code.imports.values())
        self.file.names = {name: Value("name", path) for name, path in code.imports.items()}
        function = code.function_of(code.failing[0]) if code.failing else code.tree
        shown = {
            node: kind
            for node in (ast.walk(function) if known else ())
            if isinstance(node, ast.expr) and (kind := known.get(ast.unparse(node)))
        }
        self._shown = {node: shown[node] for node in code.failing if node in shown}
        self.file.presumed = {node: value for node in code.parents if (value := _presumed(code, node))} | {
            node: VAR if kind == "Var" else Value("instance", CLASSES[kind]) for node, kind in shown.items()
        }
        Program([self.file]).follow([self.file])

    def kind(self, node: ast.expr) -> Kind:
        if node in self._shown:
            return self._shown[node]
        value = self.file.value(node)
        if value is None or value is NOTHING or value.kind == "member":
            return None
        # A pair stands where its author meant a Var, and a class may have a base in a file that was not read.
        if value.kind == "pair":
            return "Var"
        is_open = value.kind == "object" and any(each.bases for each in value.of.lineage)
        return library.receiver_of(value) or (None if is_open else "other")

    def kind_of_own_class(self, name: str) -> Receiver | None:
        roots = (each.root for each in self.file.classes if each.node.name == name and each.root)
        return next((library.role(library.usual(root)) for root in roots), None)


def _presumed(code: Code, node: ast.AST) -> Known:
    """Too bold for `check`, but nearly always right in code that has just failed in Jittor."""
    if isinstance(node, ast.Attribute) and node.attr in library.listed("layer_fields"):
        return VAR
    if isinstance(node, ast.Call) and called_name(node) in library.listed("plain") | library.listed("number"):
        return PLAIN if called_name(node) in library.listed("plain") else NUMBER
    if code.parameters([node]) and getattr(code.function_of(node), "name", "") in ("execute", "forward"):
        return VAR
    return None
