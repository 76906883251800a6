"""Remembers how each layer was built, and the last calls. This is all that runs while a program is well."""

from __future__ import annotations

import ast
import sys
import weakref
from collections import deque
from itertools import count, islice
from threading import get_ident
from time import monotonic
from types import FrameType, FunctionType
from typing import Any, Callable

from . import frames
from .values import LONGEST_TEXT, MOST_ITEMS, Describer, class_names

LAST_CALLS = 400
#: A line that builds more layers than this does so in a loop of the training, where time counts.
_BUILDS_OF_A_LINE = 400
_FIRST_PASSES = 3
#: Where the shapes never settle, a call is followed for each millisecond that has passed.
_CALLS_AT_FIRST, _SECONDS_FOR_A_CALL = 10_000, 0.001
_SCALARS = frozenset((int, float, bool, type(None)))
#: Where a frame of `_CALL` holds its call, if that is followed.
CALL_VARIABLE = "_call"
#: A call is a list of these. A lone Var is a tuple of its dtype and shape, which is quickest to make.
BIRTH, INPUTS, KEYWORDS, THREAD, OUTPUT = range(5)

_PLAIN_CALL = "def __call__(self, *args, **kw): return self.execute(*args, **kw)"
_CALL = """
def make(skipping, begin, end, fail, Exception):
    def __call__(self, *args, **kw):
        if skipping: return self.execute(*args, **kw)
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

    __slots__ = (
        "arguments",
        "built",
        "keywords",
        "last_pass",
        "layer",
        "names",
        "number",
        "passes",
        "within",
    )

    def __init__(self, number: int, layer: Callable[[], Any], names: tuple[str, str, str]) -> None:
        self.number, self.layer, self.names = number, layer, names
        self.arguments: list[Any] = []
        self.keywords: dict[str, Any] = {}
        self.built: list[dict[str, Any]] = []
        #: As an outermost layer: how many passes were followed, the last one, and the calls within it.
        self.passes = 0
        self.last_pass: list[Any] = []
        self.within: list[Any] = []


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
        passes = _Passes(self, failed, passed)
        original = self.jittor.Module.__call__
        call = _in_place_of(original, passes.skipping, passes.begin, passes.end, passes.fail)
        if call:
            self.call_code = call.__code__
            self.jittor.Module.__call__ = call

    def brief(self, value: Any) -> Any:
        cls = type(value)
        if cls is self.jittor.Var:
            return value.dtype, value.uncertain_shape
        return value if cls in _SCALARS else self.describer(64)(value, 2)

    def call(self, layer: Any, args: Any, keywords: dict[str, Any]) -> list[Any]:
        birth = self._births.get(id(layer)) or self.birth(layer)
        named = {name: self.brief(value) for name, value in keywords.items()} if keywords else None
        return [birth, list(map(self.brief, args)), named, get_ident()]


class _Passes:
    """A pass is a call of an outermost layer. Following each call within it costs 7% with small layers.

    So one with the inputs of that layer's last pass is not followed. If it gives the same output too, the
    calls of that pass stand for its own. `failed` is called as an exception ends a pass. `passed` is
    called after a pass with other inputs, and after each one from then on until it gives True.
    """

    def __init__(self, layers: Layers, failed: Callable[[], None], passed: Callable[[], bool]) -> None:
        self.skipping: list[Any] = []  # in a pass that is not followed, holds whether it repeats the last
        self._layers, self._calls = layers, layers.calls
        self._failed, self._passed = failed, passed
        self._depth = self._followed = 0
        self._has_news = False
        self._affordable_from = monotonic() - _CALLS_AT_FIRST * _SECONDS_FOR_A_CALL

    def begin(self, layer: Any, args: Any, keywords: dict[str, Any]) -> list[Any]:
        call = self._layers.call(layer, args, keywords)
        self._calls.append(call)
        self._depth += 1
        if self._depth > 1:
            self._followed += 1
            return call
        birth = call[BIRTH]
        repeats = birth.passes >= _FIRST_PASSES and birth.last_pass[INPUTS:THREAD] == call[INPUTS:THREAD]
        if repeats or monotonic() < self._affordable_from:
            self.skipping.append(repeats)
        self._followed = 0
        return call

    def end(self, call: list[Any], output: Any) -> None:
        self._depth -= 1
        repeats = self.skipping.pop() if self.skipping and not self._depth else None
        call.append(self._layers.brief(output))
        if self._depth:
            return
        birth = call[BIRTH]
        if repeats is None:
            self._has_news |= birth.last_pass[INPUTS:THREAD] != call[INPUTS:THREAD]
            self._affordable_from += (self._followed + 1) * _SECONDS_FOR_A_CALL
            birth.passes += 1
            birth.last_pass = call
            birth.within = list(islice(reversed(self._calls), self._followed))[::-1]
        elif repeats and birth.last_pass[OUTPUT] == call[OUTPUT]:
            self._calls.extend(birth.within)
        else:
            birth.passes = 0
        if self._has_news:
            self._has_news = not self._passed()

    def fail(self) -> None:
        self._depth -= 1
        if not self._depth:
            self.skipping.clear()
            self._failed()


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
