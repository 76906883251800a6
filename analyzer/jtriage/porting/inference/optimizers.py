"""Which optimizer a statement belongs to."""

import ast
import re

from jtriage.porting.inference import library
from jtriage.porting.inference.values import File
from jtriage.porting.splices import Located

_NAMED_LIKE_ONE = r"(?i)(?:^|[._])opt(?:im\w*|_\w+)?$"


def optimizer_at(file: File, node: Located) -> str | None:
    """The only one that steps before the next `backward`, or else the only one in sight."""
    scope = file.scope_of(node.lineno)
    uses = sorted(
        (each.lineno, each.attr, ast.unparse(each.value))
        for each in ast.walk(scope)
        if isinstance(each, ast.Attribute) and (each.attr == "backward" or _is_of_optimizer(file, each))
    )
    stepping: set[str] = set()
    for line, method, name in uses:
        if line > node.lineno and method == "backward" and stepping:
            break
        if line >= node.lineno and method == "step":
            stepping.add(name)
    found = stepping or {name for _, method, name in uses if method != "backward"} or _in_sight(file, scope)
    return found.pop() if len(found) == 1 else None


def _is_of_optimizer(file: File, use: ast.Attribute) -> bool:
    value = file.value(use.value)
    if value is None and use.attr in ("step", "zero_grad"):
        return bool(re.search(_NAMED_LIKE_ONE, ast.unparse(use.value)))
    return library.receiver_of(value) == "Optimizer" and not isinstance(use.value, ast.Call)


def _in_sight(file: File, scope: ast.AST) -> set[str]:
    """Those that the function makes, that its object holds, or that the module makes."""
    bodies = (*getattr(scope, "body", ()), *file.tree.body)
    made = {
        ast.unparse(each.targets[0]): file.value(each.value)
        for each in bodies
        if isinstance(each, ast.Assign)
    }
    for defined in file.classes:
        if scope in defined.node.body:
            made |= {f"self.{name}": value for name, value in defined.fields.items()}
    return {name for name, value in made.items() if library.receiver_of(value) == "Optimizer"}
