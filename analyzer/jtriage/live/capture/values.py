"""Describes the program's values as `model/snapshot.py` has them, and runs none of its code.

A description holds no reference to what it describes.
"""

from __future__ import annotations

import sys
from itertools import islice
from types import (
    BuiltinFunctionType,
    FunctionType,
    GetSetDescriptorType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
)
from typing import Any, Callable, Iterable

from .frames import is_users

LONGEST_TEXT = 200
MOST_ITEMS = 32
MOST_ENTRIES = 200
_LARGEST_INT = 1 << 64
#: Packages whose objects hold settings. Those of the user's own classes do too.
_SETTINGS = {"argparse", "types", "jittor", "omegaconf", "ml_collections", "mmcv", "mmengine"}


def text(value: str, longest: int = LONGEST_TEXT) -> str:
    return str.encode(str.__getitem__(value, slice(longest)), "utf-8", "replace").decode()


def sizes(shape: Any) -> list[int]:
    # Iteration would end in an exception from C++, which is slow.
    return [shape[axis] for axis in range(len(shape))]


def var(dtype: Any, shape: Any) -> dict[str, Any]:
    return {"is": "var", "dtype": str(dtype), "shape": sizes(shape)}


def class_names(cls: type) -> tuple[str, str, str]:
    """Its module, its name and its file."""
    module = str(type.__getattribute__(cls, "__module__"))
    return module, type.__getattribute__(cls, "__name__"), module_file(sys.modules.get(module))


def module_file(module: Any) -> str:
    members = vars(module) if type(module) is ModuleType else own_attributes(module)
    file = members.get("__file__")
    if file is None and members.get("__name__") == "__main__":  # Python deletes it when the script ends
        file = own_attributes(members.get("__loader__")).get("path")
    return file if type(file) is str else ""


def own_attributes(value: Any) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for base in type(value).__mro__:
        members = vars(base)
        if type(members.get("__dict__")) in (GetSetDescriptorType, MemberDescriptorType):
            found.update(members["__dict__"].__get__(value))
        if "__slots__" in members:
            for name, slot in members.items():
                if type(slot) is MemberDescriptorType:
                    try:
                        found[name] = slot.__get__(value)
                    except AttributeError:
                        continue
    return found


def class_constants(cls: type) -> dict[str, Any]:
    """What the user's classes set in their bodies, but for methods and properties."""
    return {
        name: value
        for base in cls.__mro__[-2::-1]
        if is_users(class_names(base)[2])
        for name, value in vars(base).items()
        if not name.startswith("_") and not any("__get__" in vars(each) for each in type(value).__mro__)
    }


class Describer:
    """Opens containers to a given depth, until it has described `room` values."""

    def __init__(self, jittor: Any, layer: Callable[[Any], Any], room: int) -> None:
        self._jittor, self._layer, self.room = jittor, layer, room

    def __call__(self, value: Any, depth: int) -> Any:
        self.room -= 1
        cls = type(value)
        if value is None or cls is bool or cls is float or (cls is int and abs(value) < _LARGEST_INT):
            return value
        try:
            return self._describe(value, cls, depth if self.room > 0 else 0)
        except Exception:
            return {"is": "object", "type": "unknown"}

    def named(self, pairs: Iterable[tuple[Any, Any]], depth: int, most: int = MOST_ENTRIES) -> dict[str, Any]:
        return {
            str(name): self(value, depth)
            for name, value in list(islice(pairs, most))
            if type(name) is int or (type(name) is str and not name.startswith("__"))
        }

    def _describe(self, value: Any, cls: type, depth: int) -> Any:
        jittor = self._jittor
        if cls is jittor.Var:
            return var(value.dtype, value.uncertain_shape)
        if issubclass(cls, str):
            return text(value)
        if issubclass(cls, jittor.Module):
            return self._layer(value)
        if issubclass(cls, (list, tuple)):
            return self._items(value, cls, depth)
        if issubclass(cls, dict):
            entries = self.named(dict.items(value), depth - 1) if depth > 0 else {}
            return {"is": "dict", "entries": entries, "length": dict.__len__(value)}
        if cls is jittor.NanoVector:
            return {"is": "items", "kind": "shape", "items": sizes(value), "length": len(value)}
        if cls is jittor.NanoString:
            return str(value)
        numpy = sys.modules.get("numpy")
        if numpy and issubclass(cls, numpy.ndarray):
            dtype, shape = numpy.ndarray.dtype.__get__(value), numpy.ndarray.shape.__get__(value)
            return {"is": "array", "dtype": str(dtype), "shape": shape}
        if numpy and issubclass(cls, (numpy.integer, numpy.bool_, numpy.float32, numpy.float64)):
            return numpy.generic.item(value)
        return self._object(value, cls, depth)

    def _items(self, value: Any, cls: type, depth: int) -> dict[str, Any]:
        base: Any = list if issubclass(cls, list) else tuple
        length = base.__len__(value)
        start = base.__getitem__(value, slice(MOST_ENTRIES))
        if length > MOST_ITEMS and not issubclass(type(start[0]), self._jittor.Module):
            start = start[:4]  # data, not settings
        if depth <= 0 and any(type(item) is not int for item in start):
            start = []
        items = [self(item, depth - 1) for item in start]
        found = {"is": "items", "kind": base.__name__, "items": items, "length": length}
        if cls is not base:
            fields = next((vars(each)["_fields"] for each in cls.__mro__ if "_fields" in vars(each)), ())
            found["names"] = [name for name in fields if type(name) is str]
        return found

    def _object(self, value: Any, cls: type, depth: int) -> dict[str, Any]:
        attrs: dict[str, Any] = {}
        if cls is MethodType and type(value.__func__) is FunctionType:
            kind, name, file = "function", _dotted(value.__func__), value.__func__.__code__.co_filename
            attrs = {"self": value.__self__}
        elif cls is FunctionType:
            kind, name, file = "function", _dotted(value), value.__code__.co_filename
        elif cls is BuiltinFunctionType:
            kind, name, file = "function", _dotted(value), ""
        elif issubclass(cls, ModuleType):
            members = own_attributes(value)
            kind, name, file = "module", members["__name__"], members.get("__file__") or ""
        elif issubclass(cls, type):
            module, name, file = class_names(value)
            kind, name = "class", module + "." + name
            attrs = class_constants(value) if depth > 0 else {}
        else:
            module, name, file = class_names(cls)
            kind, name = module + "." + name, ""
            if depth > 0 and (is_users(file) or module.partition(".")[0] in _SETTINGS):
                attrs = {**class_constants(cls), **own_attributes(value)}
            elif kind == "functools.partial":
                attrs = {"func": value.func, "args": value.args, "keywords": value.keywords}
        found = {"is": "object", "type": kind, "name": text(name), "file": file if is_users(file) else ""}
        return {**found, "attrs": self.named(attrs.items(), depth - 1)} if attrs and depth > 0 else found


def _dotted(function: Any) -> str:
    return f"{function.__module__}.{function.__qualname__}" if function.__module__ else function.__qualname__
