"""Remembers how each layer was built, and the last calls. This is all that runs while a program is well."""

from __future__ import annotations

import ast
import sys
import weakref
from collections import deque
from itertools import count
from threading import get_ident
from types import FrameType, FunctionType
from typing import Any, Callable

from . import frames
from .values import LONGEST_TEXT, MOST_ITEMS, Describer, class_names

LAST_CALLS = 400
#: A line that builds more layers than this does so in a loop of the training, where time counts.
_BUILDS_OF_A_LINE = 400
_SCALARS = frozenset((int, float, bool, type(None)))
#: Where a frame of `_CALL` holds its call.
CALL_VARIABLE = "_call"
#: A call is a list of these. A lone Var is a tuple of its dtype and shape, which is quickest to make.
BIRTH, INPUTS, KEYWORDS, THREAD, OUTPUT = range(5)

_PLAIN_CALL = "def __call__(self, *args, **kw): return self.execute(*args, **kw)"
_CALL = """
def make(begin, end, fail, Exception):
    def __call__(self, *args, **kw):
        try: _call = begin(self, args, kw)
        except Exception: _call = None
        try: _output = self.execute(*args, **kw)
        except:
            try: fail()
            except Exception: pass
            raise
        try: end(_call, _output)
        except Exception: pass
        return _output
    return __call__
"""


class Birth:
    """Stands for a layer, which it does not keep alive."""

    __slots__ = ("arguments", "built", "keywords", "last_inputs", "layer", "names", "number")

    def __init__(self, number: int, layer: Callable[[], Any], names: tuple[str, str, str]) -> None:
        self.number, self.layer, self.names = number, layer, names
        self.arguments: list[Any] = []
        self.keywords: dict[str, Any] = {}
        self.built: list[dict[str, Any]] = []
        self.last_inputs: Any = None


class Layers:
    def __init__(self, jittor: Any) -> None:
        self.jittor = jittor
        self.calls: deque[list[Any]] = deque(maxlen=LAST_CALLS)
        self.call_code: Any = None
        self._births: dict[int, Birth] = {}
        self._numbers = count()
        self._builds: dict[Any, int] = {}

    def describer(self, room: int) -> Describer:
        return Describer(self.jittor, self.birth, room)

    def birth(self, layer: Any) -> Birth:
        key, births = id(layer), self._births
        if key not in births:
            reference = weakref.ref(layer, lambda _: births.pop(key, None))
            births[key] = Birth(next(self._numbers), reference, class_names(type(layer)))
        return births[key]

    def follow_constructors(self) -> None:
        module, function, note = self.jittor.Module, self.jittor.Function, self._note_built

        def new(*args: Any, **keywords: Any) -> Any:
            cls = args[0]
            make: Any = super(module, cls).__new__
            layer = make(cls) if make is object.__new__ else make(*args, **keywords)
            try:
                if not issubclass(cls, function):  # one of those is made for every call
                    note(layer, args[1:], keywords, sys._getframe(1))
            except Exception:
                pass
            return layer

        # `inspect.signature` passes over a method-wrapper, and goes on to the layer's `__init__`.
        module.__new__ = staticmethod(new.__call__)  # type: ignore[operator]

    def _note_built(self, layer: Any, args: Any, keywords: dict[str, Any], caller: FrameType) -> None:
        birth = self.birth(layer)
        if caller.f_code.co_name == "__newobj__" and caller.f_back:
            original = self._births.get(id(frames.variables(caller.f_back).get("x")))
            if original:  # of `copy.deepcopy`
                birth.arguments, birth.keywords = original.arguments, original.keywords
                birth.built = original.built
                return
        describe = self.describer(400)
        birth.arguments = [describe(each, 3) for each in args]
        birth.keywords = describe.named(keywords.items(), 3)
        line = caller.f_code.co_filename, caller.f_lineno
        self._builds[line] = builds = self._builds.get(line, 0) + 1
        birth.built = [
            {
                "file": frame.f_code.co_filename,
                "line": frame.f_lineno or 0,
                "function": frame.f_code.co_name,
                "module": str(frame.f_globals.get("__name__")),
                "variables": self._plain_variables(frame) if builds <= _BUILDS_OF_A_LINE else {},
            }
            for frame in frames.stack(caller)
            if frames.is_users(frame.f_code.co_filename)
        ]

    def _plain_variables(self, frame: FrameType) -> dict[str, Any]:
        found = {}
        for name, value in frames.variables(frame).items():
            cls = type(value)
            if name[:2] == "__":
                continue
            if cls in _SCALARS or (cls is str and len(value) <= LONGEST_TEXT):
                found[name] = value
            elif cls is list or cls is tuple:
                if len(value) <= MOST_ITEMS and _SCALARS.issuperset(map(type, value)):
                    found[name] = {
                        "is": "items",
                        "kind": cls.__name__,
                        "items": value[:],
                        "length": len(value),
                    }
            elif name == "self" and id(value) in self._births:
                found[name] = self._births[id(value)]
        return found

    def follow_calls(self, failed: Callable[[], None], passed: Callable[[], bool]) -> None:
        """`failed` is called as an exception leaves the outermost layer. `passed` is called when that
        layer returns from inputs of new shapes, and after each pass from then on until it gives True."""
        var, births, birth_of, remember = self.jittor.Var, self._births, self.birth, self.calls.append
        describer = self.describer
        depth, news = 0, False

        def brief(value: Any) -> Any:
            cls = type(value)
            if cls is var:
                return value.dtype, value.uncertain_shape
            return value if cls in _SCALARS else describer(64)(value, 2)

        def begin(layer: Any, args: Any, keywords: dict[str, Any]) -> list[Any]:
            nonlocal depth
            depth += 1
            if len(args) == 1 and type(args[0]) is var:
                inputs = [(args[0].dtype, args[0].uncertain_shape)]
            else:
                inputs = list(map(brief, args))
            named = {name: brief(value) for name, value in keywords.items()} if keywords else None
            call = [births.get(id(layer)) or birth_of(layer), inputs, named, get_ident()]
            remember(call)
            return call

        def end(call: list[Any], output: Any) -> None:
            nonlocal depth, news
            depth -= 1
            call.append((output.dtype, output.uncertain_shape) if type(output) is var else brief(output))
            if not depth:
                shapes = [each[1] for each in call[INPUTS] if type(each) is tuple]
                if news or shapes != call[BIRTH].last_inputs:
                    call[BIRTH].last_inputs = shapes
                    news = not passed()

        def fail() -> None:
            nonlocal depth
            depth -= 1
            if not depth:
                failed()

        call = _in_place_of(self.jittor.Module.__call__, begin, end, fail)
        if call:
            self.call_code = call.__code__
            self.jittor.Module.__call__ = call


def _in_place_of(original: Any, *helpers: Any) -> Any:
    """`_CALL`, with the file, line and columns of Jittor's `__call__`, so that no traceback changes.

    None if Jittor's does more than call `execute`.
    """
    code, scope = original.__code__, {}  # type: Any, dict[str, Any]
    exec(_PLAIN_CALL, scope)
    plain = scope["__call__"].__code__
    if (code.co_code, code.co_names) != (plain.co_code, plain.co_names):
        return None
    import dis

    last_call = [each for each in dis.get_instructions(code) if each.opname.startswith("CALL")][-1]
    line = max(number or 0 for _, number in dis.findlinestarts(code))
    _, column, _, end_column = frames.span(code, last_call.offset) or (0, 0, 0, 0)
    tree = ast.parse(_CALL)
    for node in ast.walk(tree):
        at = code.co_firstlineno if isinstance(node, ast.FunctionDef) else line
        vars(node).update(lineno=at, end_lineno=line, col_offset=column, end_col_offset=end_column)
    exec(compile(tree, code.co_filename, "exec", dont_inherit=True), scope)
    made = scope["make"](*helpers, Exception)
    call = FunctionType(made.__code__, original.__globals__, "__call__", None, made.__closure__)
    call.__qualname__, call.__doc__ = original.__qualname__, original.__doc__
    return call
