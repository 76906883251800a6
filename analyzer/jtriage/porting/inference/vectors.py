"""Whether an expression plainly has one axis."""

import ast

from jtriage.porting.inference.values import NUMBER, File

_FLAT = ("flatten", "ravel", "arange", "linspace", "randperm")
_OF_A_SHAPE = ("zeros", "ones", "empty", "rand", "randn", "random", "reshape", "view")
_OF_DATA = ("array", "asarray", "float32", "Var")
_SAME_SHAPE = ("astype", "float", "float32", "abs", "sqr", "sqrt", "exp", "clone", "detach", "stop_grad")


def is_vector(node: ast.expr, file: File) -> bool:
    match node:
        case ast.List(items):
            return all(isinstance(each, ast.Constant | ast.UnaryOp) for each in items)
        case ast.Name(name):
            made = [
                each
                for each in ast.walk(file.scope_of(node.lineno))
                if isinstance(each, ast.Assign)
                and (each.end_lineno or 0) < node.lineno
                and ast.unparse(each.targets[0]) == name
            ]
            return bool(made) and is_vector(max(made, key=lambda each: each.lineno).value, file)
        case ast.Attribute(attr="bias"):
            return True
        case ast.BinOp(left, _, right):
            sides = [each for each in (left, right) if not _is_number(each, file)]
            return bool(sides) and all(is_vector(each, file) for each in sides)
        case ast.Call(ast.Attribute(owner, name), []):
            return name in _FLAT or (name in _SAME_SHAPE and is_vector(owner, file))
        case ast.Call(ast.Attribute(owner, name), [first, *others]):
            if name in _OF_A_SHAPE:
                sizes = [*getattr(first, "elts", [first]), *others]
                return len(sizes) == 1 and _is_number(sizes[0], file)
            if name in _OF_DATA:
                return is_vector(first, file)
            return name in _FLAT[2:] or (name == "astype" and is_vector(owner, file))
    return False


def _is_number(node: ast.expr, file: File) -> bool:
    return isinstance(node, ast.Constant) or file.value(node) is NUMBER
