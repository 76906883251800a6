"""Small logs written for these tests, and shorthands for parsing them."""

from jtriage.intake import read
from jtriage.parsing import parse

PACKAGE = "/home/u/venv/lib/python3.9/site-packages/jittor"
CACHE = "/home/u/.cache/jittor/jt1.3.9/g++9.4.0/py3.9.19/Linux-5.4.0-17x95/AMDEPYC/a493/default"


def record(level, mark, message=""):
    return f"[{level} 0102 03:04:05.678901 12 {mark}] {message}"


def traceback(ending, code="y = model(x)", file="train.py"):
    return f'Traceback (most recent call last):\n  File "{file}", line 7, in main\n    {code}\n{ending}\n'


def wrapped(binding, reason):
    return (
        f"RuntimeError: Wrong inputs arguments, Please refer to examples(help(jt.{binding})).\n\n"
        "Types of your inputs are:\n self\t= Var,\n args\t= (),\n\n"
        f"The function declarations are:\n ArrayArgs fetch_sync()\n\nFailed reason:{reason}"
    )


def failed_command(command, status=256):
    return record("f", "log.cc:608", f"Check failed ret({status}) == 0(0) Run cmd failed: {command}")


def compile_block(source):
    command = f'"/usr/bin/g++" "{CACHE}/jit/{source}_op.cc" -I/usr/include -o "{CACHE}/jit/{source}_op.so"'
    return (
        record("f", "parallel_compiler.cc:331", "Error happend during compilation:\n")
        + f" [Error] source file location:{CACHE}/jit/{source}_op.cc\n"
        + "Compile fused operator(0/1)failed:[Op(3:0:1:1:i1:o1:s0:g1,unary.cosh->4),Op(5:0:1:1:i1:o1:s0:g1,reduce.add->6),]\n\n"
        + f"Reason: {failed_command(command)}"
    )


BANNER = "\n".join(
    [
        record("i", "compiler.py:956", f"Jittor(1.3.9.14) src: {PACKAGE}"),
        record("i", "compiler.py:957", "g++ at /usr/bin/g++(9.4.0)"),
        record("i", "compiler.py:958", f"cache_path: {CACHE}\n"),
    ]
)


def run_of(log):
    (run,) = parse(read(log))
    return run


def failure_of(log):
    (failure,) = run_of(log).failures
    return failure


def event_of(log, kind):
    return next(event for event in run_of(log).events if event.kind == kind)
