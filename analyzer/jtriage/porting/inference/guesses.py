"""Which parameters of `execute` are Vars, where no call says so. They may be lists, dicts or arrays too."""

import ast
from functools import cache

from jtriage.catalogue import api
from jtriage.porting.rewriter import parents_in
from jtriage.porting.table import load_table

_OF_COLLECTIONS = frozenset(dir(list) + dir(dict))
#: Code that is written for arrays has these; code for tensors seldom does.
_OF_ARRAYS = frozenset({"astype", "ravel", "tobytes"})


@cache
def tensor_names() -> frozenset[str]:
    """The attributes of a Var or of PyTorch's Tensor."""
    rows = (name.removeprefix("Tensor.") for name in load_table().names() if name.startswith("Tensor."))
    return frozenset([*rows, *api.members("jittor.Var"), "T", "device"]) - _OF_COLLECTIONS


def used_as_vars(function: ast.AST) -> set[str]:
    """The names that are used as only a tensor is, and never as something else."""
    like: set[str] = set()
    unlike: set[str] = set()
    for node in parents_in(function):
        if type(node) is ast.Attribute:
            if type(node.value) is ast.Name:
                is_like = node.attr in tensor_names() and node.attr not in _OF_ARRAYS
                (like if is_like else unlike).add(node.value.id)
        elif type(node) is ast.Call and node.args and type(node.args[0]) is ast.Name:
            called = getattr(node.func, "id", None) or getattr(node.func, "attr", "")
            if called in ("isinstance", "type", "array", "Var", "from_numpy", "hasattr"):
                unlike.add(node.args[0].id)
        elif type(node) is ast.Subscript and type(node.value) is ast.Name:
            if type(node.slice) is ast.Tuple:
                like.add(node.value.id)
            elif isinstance(getattr(node.slice, "value", None), str):
                unlike.add(node.value.id)
    return like - unlike
