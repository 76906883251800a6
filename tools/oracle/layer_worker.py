"""Runs in Jittor's Python: builds and calls the layer, or calls the function, on each line of stdin.

Programs and answers are Python literals, in which a Var is a dict of its dtype and shape. No Var is read, so
next to no kernel is compiled.
"""

import ast
import importlib
import sys
from typing import Any

MARK = "layer-answer:"


def made(jt: Any, value: Any, seen: "dict[str, Any]") -> Any:
    """Equal Vars are one Var, as in self-attention."""
    if isinstance(value, dict) and "shape" in value:
        return seen.setdefault(repr(value), jt.zeros(value["shape"], dtype=value["dtype"]))
    if isinstance(value, dict):
        return {name: made(jt, each, seen) for name, each in value.items()}
    return type(value)(made(jt, each, seen) for each in value) if isinstance(value, (list, tuple)) else value


def described(jt: Any, value: Any) -> Any:
    if isinstance(value, jt.Var):
        return {"dtype": str(value.dtype), "shape": tuple(value.shape)}
    if isinstance(value, (jt.Module, dict)):
        entries = value if isinstance(value, dict) else vars(value)
        return {name: described(jt, each) for name, each in entries.items()}
    return type(value)(described(jt, each) for each in value) if isinstance(value, (list, tuple)) else value


def answer(jt: Any, name: str, built: Any, called: Any) -> "dict[str, Any]":
    found: dict[str, Any] = {}
    module, _, last = name.rpartition(".")
    try:
        target = getattr(importlib.import_module(module), last)
        if built:
            args, kwargs = made(jt, built, {})
            target = target(*args, **kwargs)
            found.update(type=type(target).__name__, attrs=described(jt, target))
        args, kwargs = made(jt, called, {})
        found["value"] = described(jt, target(*args, **kwargs))
    except Exception as error:
        found["error"] = type(error).__name__
    return found


if __name__ == "__main__":
    jittor = importlib.import_module("jittor")
    for line in sys.stdin:
        print(f"\n{MARK}{answer(jittor, *ast.literal_eval(line))!r}", flush=True)
