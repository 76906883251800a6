"""What the names in a piece of code stand for, however its author spelt the modules."""

import ast
import re
from collections.abc import Callable, Mapping
from typing import Literal, NamedTuple

#: "any" passes for every kind, but only as the subject `X`: for a caller who knows what failed.
Receiver = Literal["Var", "Module", "Optimizer", "Dataset", "any"]

#: The usual names of modules, which rows use too.
USUAL = {
    "jt": "jittor",
    "nn": "jittor.nn",
    "init": "jittor.init",
    "optim": "jittor.optim",
    "transform": "jittor.transform",
    "np": "numpy",
    "math": "math",
    "jittor": "jittor",
    "torch": "jittor",
    "F": "jittor.nn",
    "transforms": "jittor.transform",
    "models": "jittor.models",
    "lr_scheduler": "jittor.optim.lr_scheduler",
    "DataLoader": "jittor.dataset.DataLoader",
}
_SAME_MODULE = {
    "jittor.nn.functional.": "jittor.nn.",
    "jittor.nn.init.": "jittor.init.",
    "jittor.utils.data.": "jittor.dataset.",
    "jittor.transforms.": "jittor.transform.",
}


class Scope(NamedTuple):
    """What the caller knows of the code."""

    #: Each local name that stands for a module or an imported object, with its full path.
    imports: Mapping[str, str] = USUAL
    kind_of: Callable[[ast.expr], Receiver | None] = lambda _: "any"
    #: An expression for the optimizer, where there is no doubt which one is meant.
    optimizer: str | None = None
    #: The same, where it depends on the place.
    optimizer_at: Callable[[ast.expr | ast.stmt | ast.keyword], str | None] = lambda _: None


def imports_of(tree: ast.Module) -> dict[str, str]:
    """Names of real PyTorch resolve to `torch...`, which no pattern matches."""
    found = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                top = alias.name.partition(".")[0]
                found[alias.asname or top] = alias.name if alias.asname else top
        elif isinstance(node, ast.ImportFrom) and not node.level:
            found |= {alias.asname or alias.name: f"{node.module}.{alias.name}" for alias in node.names}
    return found


def path_of(node: ast.AST, imports: Mapping[str, str]) -> str | None:
    if isinstance(node, ast.Name):
        return imports.get(node.id)
    if isinstance(node, ast.Attribute) and (parent := path_of(node.value, imports)):
        prefix = f"{parent}."
        return _SAME_MODULE.get(prefix, prefix) + node.attr
    return None


def spell(module: str, imports: Mapping[str, str]) -> tuple[str, str | None]:
    """How this code can write a module of USUAL, and the import statement that it lacks for that."""
    path = USUAL[module]
    if imports.get(module) == path:
        return module, None
    for local, known in sorted(imports.items(), key=lambda each: -len(each[1])):
        if f"{path}.".startswith(f"{known}."):
            return local + path.removeprefix(known), None
    return module, f"import {path}" if path == module else f"import {path} as {module}"


def is_variable(name: str) -> bool:
    return name != "F" and bool(re.fullmatch(r"[A-Z]\d?|OPTIMIZER", name))


def key_of(node: ast.AST, imports: Mapping[str, str]) -> str:
    """The word under which the patterns that may match this node are filed."""
    if type(node) is ast.Attribute:
        return node.attr
    if type(node) is ast.Name:
        return imports.get(node.id, node.id).rpartition(".")[2]
    if type(node) is ast.Call:
        return key_of(node.func, imports)
    match node:
        case ast.Subscript(value=inner) | ast.Assign(targets=[inner]):
            return key_of(inner, imports)
        case ast.BinOp() | ast.UnaryOp() | ast.AugAssign():
            return type(node.op).__name__
    return ""
