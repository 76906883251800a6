"""A fake of the parts of Jittor that the capture hook touches. It computes nothing, and runs on Python 3.7."""

import sys
import traceback

__version__ = "0.0.fake"


class NanoString(str):
    pass


class NanoVector:
    def __init__(self, sizes):
        self._sizes = tuple(sizes)

    def __len__(self):
        return len(self._sizes)

    def __getitem__(self, axis):
        return self._sizes[axis]

    def __eq__(self, other):
        return self._sizes == other._sizes


class Var:
    alive = 0

    def __init__(self, *sizes):
        Var.alive += 1
        self.dtype, self.uncertain_shape = NanoString("float32"), NanoVector(sizes)

    def __reduce__(self):
        return Var, tuple(self.uncertain_shape)

    def __del__(self):
        type(self).alive -= 1

    def __repr__(self):
        print("FORCED")
        return "a Var"

    shape = data = property(__repr__)


class Module:
    def __init__(self, *args, **kw):
        pass

    def __call__(self, *args, **kw):
        return self.execute(*args, **kw)


class Function(Module):
    pass


from jittor import nn  # noqa: E402, F401

sys.excepthook = lambda *raised: traceback.print_exception(*raised)
