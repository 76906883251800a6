"""Runs in Jittor's Python: takes a program on each line of stdin, and answers with one marked line."""

import faulthandler
import json
import sys
from typing import Any

MARK = "oracle-answer:"
HANG_SECONDS = 900


def describe(var: Any, valued: bool) -> "dict[str, Any]":
    dtype = str(var.dtype)
    if not valued:
        return {"dtype": dtype, "shape": list(var.shape)}
    values = (var.float32() if dtype == "bfloat16" else var).numpy().ravel().tolist()
    compact = [float(f"{value:.7g}") if "float" in dtype else int(value) for value in values]
    return {"dtype": dtype, "shape": list(var.shape), "values": compact}


def answer(source: str) -> "dict[str, Any]":
    scope: dict[str, Any] = {}
    exec(source, scope)
    try:
        result = scope["run"]()
        outputs = result if isinstance(result, (tuple, list)) else [result]
        return {"state": "ran", "outputs": [describe(var, scope.get("VALUES", True)) for var in outputs]}
    except Exception as error:
        return {"state": "raised", "error": f"{type(error).__name__}: {error}"}


if __name__ == "__main__":
    for line in sys.stdin:
        faulthandler.dump_traceback_later(HANG_SECONDS, exit=True)
        print(f"\n{MARK}{json.dumps(answer(json.loads(line)))}", flush=True)
