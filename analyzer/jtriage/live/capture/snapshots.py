"""Puts a `Snapshot` together, as JSON."""

from __future__ import annotations

import json
import sys
from collections import deque
from threading import get_ident
from types import FrameType, TracebackType
from typing import Any, Iterable, Tuple

from . import frames, values
from .layers import BIRTH, CALL_VARIABLE, INPUTS, KEYWORDS, OUTPUT, THREAD, Birth, Layers

#: A frame, with the line and the instruction at which it is, or was when an exception left it.
Place = Tuple[FrameType, int, int]

_MOST_FRAMES = 200
_MOST_LAYERS = 5000
_MOST_MODULES = 200
_DEPTH = 5
#: How many values are described in full, of each frame's variable, each global and each layer.
_ROOM = 600
_ROOM_OF_ALL = 30_000


def places(frame: FrameType | None, traceback: TracebackType | None = None) -> list[Place]:
    """The stack down to `frame`, and on along the traceback."""
    found = [(each, each.f_lineno or 0, each.f_lasti) for each in frames.stack(frame)]
    while traceback:
        found.append((traceback.tb_frame, traceback.tb_lineno or 0, traceback.tb_lasti))
        traceback = traceback.tb_next
    found = [place for place in found if not frames.is_ours(place[0].f_code.co_filename)]
    half = _MOST_FRAMES // 2
    return found if len(found) <= _MOST_FRAMES else found[:half] + found[-half:]


class Snapshot:
    def __init__(self, layers: Layers, **fields: Any) -> None:
        self._layers, self._fields = layers, fields
        self._room = _ROOM_OF_ALL
        self._open_calls: list[list[Any]] = []
        self._unfollowed: list[list[Any]] = []
        self._met: set[int] = set()
        self._waiting: deque[Birth] = deque()

    def add_frames(self, stack: list[Place]) -> None:
        self._fields["frames"] = [self._frame(*place) for place in stack]

    def add_globals(self) -> None:
        found = self._fields["globals"] = {}
        for module in list(sys.modules.values()):
            file = values.module_file(module) if type(module) is type(sys) else ""
            if file.endswith(".py") and frames.is_users(file) and len(found) < _MOST_MODULES:
                found[file] = self._named(vars(module))

    def add_observation(self, kind: str, figures: dict[str, Any], layer: Any, inputs: Iterable[Any]) -> None:
        describe = self._layers.describer(_ROOM)
        self._fields["observation"] = {
            "kind": kind,
            "figures": describe.named(figures.items(), 3),
            "layer": None if layer is None else self._meet(self._layers.birth(layer))["layer"],
            "inputs": [describe(each, 2) for each in inputs],
        }

    def json(self) -> str:
        """Encoding a `Birth` is what brings its layer in, so the layers are encoded last."""
        encode = json.JSONEncoder(separators=(",", ":"), default=self._meet, check_circular=False).encode
        head = encode({**self._fields, "calls": self._calls()})
        layers: list[str] = []
        while self._waiting:
            birth = self._waiting.popleft()
            layers.append(f'"{birth.number}":{encode(self._layer(birth, len(layers) < _MOST_LAYERS))}')
        return head[:-1] + ',"layers":{' + ",".join(layers) + "}}"

    def _meet(self, birth: Birth) -> dict[str, Any]:
        if birth.number not in self._met:
            self._met.add(birth.number)
            self._waiting.append(birth)
        return {"is": "layer", "layer": birth.number}

    def _named(self, variables: dict[str, Any], depth: int = _DEPTH) -> dict[str, Any]:
        found = {}
        for name, value in list(variables.items())[:1000]:
            if type(name) is str and not name.startswith("__"):
                describe = self._layers.describer(_ROOM)
                found[name] = describe(value, depth if self._room > 0 else 1)
                self._room -= _ROOM - describe.room - 1
        return found

    def _frame(self, frame: FrameType, line: int, offset: int) -> dict[str, Any]:
        code = frame.f_code
        users = frames.is_users(code.co_filename)
        module = str(frame.f_globals.get("__name__"))
        wanted = users or (module.startswith("jittor") and code.co_name != "<module>")
        variables = frames.variables(frame) if wanted else {}
        if code is self._layers.call_code:
            if type(variables.get(CALL_VARIABLE)) is list:
                self._open_calls.append(variables[CALL_VARIABLE])
            else:
                self._unfollowed.append(
                    self._layers.call(variables["self"], variables["args"], variables["kw"])
                )
            variables = {name: variables.get(name) for name in ("self", "args", "kw")}
        return {
            "file": code.co_filename,
            "line": line,
            "function": code.co_name,
            "module": module,
            "variables": self._named(variables, _DEPTH if users else 3),
            "span": frames.span(code, offset),
        }

    def _calls(self) -> list[dict[str, Any]]:
        """A call that never returned, and is not on this stack, ended in some other exception."""
        last, thread = list(self._layers.calls), get_ident()
        kept, is_open = set(map(id, last)), set(map(id, self._open_calls))
        calls = [call for call in self._open_calls if id(call) not in kept]
        calls += [call for call in last if id(call) in is_open or (call[OUTPUT:] and call[THREAD] == thread)]
        return [
            {
                "layer": self._meet(call[BIRTH])["layer"],
                "inputs": [_full(each) for each in call[INPUTS]],
                "keywords": {name: _full(each) for name, each in (call[KEYWORDS] or {}).items()},
                "output": _full(call[OUTPUT]) if call[OUTPUT:] else None,
                "returned": bool(call[OUTPUT:]),
            }
            for call in calls + self._unfollowed
        ]

    def _layer(self, birth: Birth, in_full: bool) -> dict[str, Any]:
        module, name, file = birth.names
        found = {"type": name, "module": module, "file": file}
        if not in_full:
            return found
        layer = birth.layer()
        attrs = (
            {} if layer is None else {**values.class_constants(type(layer)), **values.own_attributes(layer)}
        )
        if issubclass(type(layer), self._layers.jittor.nn.Sequential) and isinstance(
            attrs.get("layers"), dict
        ):
            children = attrs.pop("layers")
            attrs = {**{str(key): child for key, child in children.items()}, **attrs}
        how = {"arguments": birth.arguments, "keywords": birth.keywords, "built": birth.built}
        return {**found, "attrs": self._named(attrs, 3), **how}


def _full(brief: Any) -> Any:
    return values.var(*brief) if type(brief) is tuple else brief
