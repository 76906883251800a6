"""Runs where Jittor is: `inside.py PROGRAMS.json RESULTS.json`. One import, and a fork per program."""

import ast
import json
import linecache
import os
import signal
import sys
import tempfile
import traceback
from pathlib import Path

PRELUDE = """
import numpy as np, jittor as jt
from jittor import nn, init, optim, transform, dataset, linalg
from PIL import Image
def A(*shape): return jt.array(np.ones(shape, "float32"))
def I(*shape): return jt.array(np.zeros(shape, "int32"))
def P(w=8, h=8, mode="RGB"): return Image.new(mode, (w, h))
"""
SECONDS = 600  # the wait for the lock of a shared cache counts too


def attempt(program, names):
    """The traceback, or "" if the program ran. The value of its last expression is computed too."""
    linecache.cache["program.py"] = (len(program), None, program.splitlines(True), "program.py")
    try:
        tree = ast.parse(program)
        last = tree.body.pop() if isinstance(tree.body[-1], ast.Expr) else None
        exec(compile(tree, "program.py", "exec"), names)
        names["kept"] = last and eval(compile(ast.Expression(last.value), "program.py", "eval"), names)
        names["jt"].sync_all()
    except Exception as error:
        return "".join(traceback.format_exception(type(error), error, error.__traceback__.tb_next))
    return ""


def forked(program, names):
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+", encoding="utf-8") as result:
        if not (child := os.fork()):
            os.chdir(folder)
            signal.alarm(SECONDS)
            result.write(attempt(program, names))
            result.flush()
            os._exit(0)
        status = os.waitpid(child, 0)[1]
        result.seek(0)
        return result.read() or (f"The program ended with the status {status}." if status else "")


def main():
    names = {}
    exec(PRELUDE, names)
    jt = names["jt"]
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # Jittor exits when a child is killed
    paths = {
        jt.flags.cache_path: "/home/user/.cache/jittor/default",
        Path(jt.__file__).parents[1]: "/venv/site-packages",
        Path(os.__file__).parent: "/usr/lib/python3",
        sys.prefix: "/venv",
        sys.base_prefix: "/usr",
        Path(__file__).parent: "/tools",
        Path.home(): "/home/user",
    }
    with Path(sys.argv[1]).open(encoding="utf-8") as file:
        printed = {program: forked(program, names) for program in json.load(file)}
    for real, neutral in paths.items():
        printed = {program: text.replace(str(real), neutral) for program, text in printed.items()}
    with Path(sys.argv[2]).open("w", encoding="utf-8") as file:
        json.dump({"jittor": jt.__version__, "printed": printed}, file)


if __name__ == "__main__":
    main()
