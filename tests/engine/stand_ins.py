"""Stand-ins for `jt` and its Vars, on which a Python expression turns into calls of `call_function`."""

from functools import partial, partialmethod

from jtriage.engine.calls.arguments import NumpyArray
from jtriage.engine.calls.functions import call_function
from jtriage.engine.calls.spellings import OPERATOR_FORMS
from jtriage.model.ops import Operand
from tools.oracle.spellings import INPUTS


class StoppedError(Exception):
    """Its argument is "raised", or "unknown" where the engine does not say."""


def _unwrapped(value):
    if isinstance(value, Var):
        return value.operand
    if isinstance(value, Name):
        return value.path.rpartition(".")[2]
    return type(value)(map(_unwrapped, value)) if isinstance(value, list | tuple) else value


def _wrapped(value):
    return Var(value) if isinstance(value, Operand) else type(value)(map(_wrapped, value))


def _call(path, *args, **kwargs):
    applied = call_function(path, _unwrapped(args), {name: _unwrapped(each) for name, each in kwargs.items()})
    if applied is None or applied.outcome.state != "ran":
        raise StoppedError("raised" if applied and applied.outcome.state == "raised" else "unknown")
    if applied.in_place:
        args[0].operand = applied.value
    return _wrapped(applied.value)


class Name:
    def __init__(self, path):
        self.path = path

    def __getattr__(self, name):
        return Name(f"{self.path}.{name}")

    def __call__(self, *args, **kwargs):
        return _call(self.path, *args, **kwargs)


class Var:
    def __init__(self, operand):
        self.operand = operand

    def __getattr__(self, name):
        if name in Operand._fields:
            return getattr(self.operand, name)
        return partial(_call, f"jittor.Var.{name}", self)

    def operate(self, name, *others):
        return _call(f"jittor.Var.{name}", self, *others)

    def __iter__(self):
        return iter(self.operate("__iter__"))


for _name in OPERATOR_FORMS.keys() - {"__iter__"}:
    setattr(Var, _name, partialmethod(Var.operate, _name))


def _put(x, index, value):
    x[index] = value
    return x


def _written(value):
    if isinstance(value, Var):
        return f"{value.dtype}[{','.join(map(str, value.shape))}]"
    inner = " ".join(map(_written, value))
    return f"({inner})" if isinstance(value, tuple) else f"[{inner}]"


def result_of(call):
    """In the words of the record."""
    made = {
        name: NumpyArray(*each) if name[0] == "n" else Var(Operand(*each)) for name, each in INPUTS.items()
    }
    try:
        return _written(eval(call, {**made, "jt": Name("jittor"), "nn": Name("jittor.nn"), "put": _put}))
    except StoppedError as error:
        return str(error)
