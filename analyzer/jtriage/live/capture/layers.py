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
def make(passes):
    def __call__(self, *args, **kw):
        if passes.skipping: return self.execute(*args, **kw)
        try: _call = passes.begin(self, args, kw)
        except Exception: _call = None
        try: _output = self.execute(*args, **kw)
        except:
            try: passes.fail(_call)
            except Exception: pass
            raise
        try: passes.end(_call, _output)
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
        "output_shape",
        "passes",
        "shapes",
    )

    def __init__(self, number: int, layer: Callable[[], Any], names: tuple[str, str, str]) -> None:
        self.number, self.layer, self.names = number, layer, names
        self.arguments: list[Any] = []
        self.keywords: dict[str, Any] = {}
        self.built: list[dict[str, Any]] = []
        #: As an outermost layer: how many passes were followed, and the calls of the last, its own first.
        self.passes = 0
        self.last_pass: list[Any] = []
        #: Of that pass's inputs, if they are all Vars and the next like it need not be followed.
        self.shapes: list[Any] = []
        self.output_shape: Any = None


class Layers:
    def __init__(self, jittor: Any) -> None:
        self.jittor = jittor
        self.calls: deque[list[Any]] = deque(maxlen=LAST_CALLS)
        self.call_code: Any = None
        self.births: dict[int, Birth] = {}
        self._numbers = count()
        self._builds: dict[Any, int] = {}

    def describer(self, room: int) -> Describer:
        return Describer(self.jittor, self.birth, room)

    def birth(self, layer: Any) -> Birth:
        key, births = id(layer), self.births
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
            original = self.births.get(id(frames.variables(caller.f_back).get("x")))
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
            elif name == "self" and id(value) in self.births:
                found[name] = self.births[id(value)]
        return found

    def follow_calls(self, failed: Callable[[], None], passed: Callable[[], bool]) -> None:
        passes = _Passes(self, failed, passed)
        original = self.jittor.Module.__call__
        call = _in_place_of(original, passes)
        if call:
            self.call_code = call.__code__
            self.jittor.Module.__call__ = call

    def brief(self, value: Any) -> Any:
        cls = type(value)
        if cls is self.jittor.Var:
            return value.dtype, value.uncertain_shape
        return value if cls in _SCALARS else self.describer(64)(value, 2)

    def call(self, layer: Any, args: Any, keywords: dict[str, Any]) -> list[Any]:
        birth = self.births.get(id(layer)) or self.birth(layer)
        named = {name: self.brief(value) for name, value in keywords.items()} if keywords else None
        return [birth, list(map(self.brief, args)), named, get_ident()]


class _Passes:
    """A pass is a call of an outermost layer. Following each call within it costs 7% with small layers.

    So one with the inputs of that layer's last pass is not followed. If it gives the same output too, the
    calls of that pass stand for its own. `failed` is called as an exception ends a pass. `passed` is
    called after a pass with other inputs, and after each one from then on until it gives True.
    """

    def __init__(self, layers: Layers, failed: Callable[[], None], passed: Callable[[], bool]) -> None:
        self.skipping = False
        self._layers, self._calls, self._births, self._var = (
            layers,
            layers.calls,
            layers.births,
            layers.jittor.Var,
        )
        self._failed, self._passed = failed, passed
        self._depth = self._followed = 0
        self._has_news = False
        self._affordable_from = monotonic() - _CALLS_AT_FIRST * _SECONDS_FOR_A_CALL

    def begin(self, layer: Any, args: Any, keywords: dict[str, Any]) -> Any:
        """The call, or the layer's `Birth` if it repeats its last pass."""
        birth = self._births.get(id(layer))
        if birth and birth.shapes and not (self._depth or keywords):
            # Each step leaves the processor's caches cold, so the usual case does as little as it can.
            shapes = []
            for each in args:
                if type(each) is not self._var:
                    break
                shapes.append(each.uncertain_shape)
            else:
                if shapes == birth.shapes:
                    self.skipping = True
                    return birth
        call = self._layers.call(layer, args, keywords)
        if not self._depth:
            birth, self._followed = call[BIRTH], 0
            if birth.passes >= _FIRST_PASSES and birth.last_pass[0][:THREAD] == call[:THREAD]:
                self.skipping = True
                return birth
            self.skipping = monotonic() < self._affordable_from
        self._calls.append(call)
        self._depth += 1
        self._followed += 1
        return call

    def end(self, call: Any, output: Any) -> None:
        if type(call) is Birth:
            self.skipping = False
            shape = call.output_shape
            if shape is not None and type(output) is self._var and output.uncertain_shape == shape:
                self._calls.extend(call.last_pass)
            else:
                self._end_repeat(call, self._layers.brief(output))
        elif call:
            self._depth -= 1
            call.append(self._layers.brief(output))
            if self._depth:
                return
            self._end_pass(call)
        if self._has_news:
            self._has_news = not self._passed()

    def _end_repeat(self, birth: Birth, output: Any) -> None:
        last = birth.last_pass[0]
        if output == last[OUTPUT]:
            self._calls.extend(birth.last_pass)
        else:
            self._calls.append([*last[:THREAD], get_ident(), output])
            birth.passes, birth.shapes = 0, []

    def _end_pass(self, call: list[Any]) -> None:
        skipped, self.skipping = self.skipping, False
        if not skipped:
            birth = call[BIRTH]
            self._has_news |= not birth.last_pass or birth.last_pass[0][:THREAD] != call[:THREAD]
            self._affordable_from += self._followed * _SECONDS_FOR_A_CALL
            within = list(islice(reversed(self._calls), self._followed - 1))
            birth.last_pass = [call, *reversed(within)]
            birth.passes += 1
            only_vars = not call[KEYWORDS] and all(type(each) is tuple for each in call[INPUTS])
            settled = only_vars and birth.passes >= _FIRST_PASSES
            birth.shapes = [shape for _, shape in call[INPUTS]] if settled else []
            birth.output_shape = call[OUTPUT][1] if type(call[OUTPUT]) is tuple else None

    def fail(self, call: Any) -> None:
        if type(call) is list:
            self._depth -= 1
        if not self._depth:
            self.skipping = False
            self._failed()


def _in_place_of(original: Any, passes: _Passes) -> Any:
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
    made = scope["make"](passes)
    call = FunctionType(made.__code__, original.__globals__, "__call__", None, made.__closure__)
    call.__qualname__, call.__doc__ = original.__qualname__, original.__doc__
    return call
