"""A call's arguments, named by Jittor's own signatures, and read as an op's inputs and attrs."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from msgspec import Struct

from jtriage.catalogue.signatures import Signature
from jtriage.engine.attributes import MAX_ITEMS
from jtriage.engine.calls.applied import Source
from jtriage.engine.graph import MAX_RANK
from jtriage.model.ops import Operand

#: The name of each argument that `*args` takes.
EXTRA = "*"
NARROWED = {"float64": "float32", "int64": "int32"}
_SCALARS = {bool: "bool", int: "int32", float: "float32"}


class NumpyArray(Struct, frozen=True):
    """A NumPy array among the arguments, of which only these two are known."""

    dtype: str
    shape: tuple[int, ...]


class Argument(NamedTuple):
    name: str
    value: Any
    source: Source | None

    def items(self) -> list["Argument"]:
        """Those of a list or a tuple."""
        if not is_sequence(self.value):
            raise UnreadableError
        at = self.source and self.source.argument
        return [
            Argument(self.name, each, None if at is None else Source(at, item))
            for item, each in enumerate(self.value)
        ]


class UnreadableError(Exception):
    """An argument is not known, or is not of a kind that the function takes."""


def is_sequence(value: object) -> bool:
    return isinstance(value, list | tuple) and not isinstance(value, Operand)


def bind(
    signatures: Sequence[Signature], args: Sequence[object], kwargs: Mapping[str, object], *, method: bool
) -> list[Argument]:
    """The arguments given, in the order of the first overload that takes them. A receiver is `self`."""
    for signature in signatures:
        given = {"keepdims" if signature.native and name == "keepdim" else name: name for name in kwargs}
        if len(args) < method or signature.mismatch(len(args) - method, list(given)):
            continue
        names = ["self"] * method + [each.name for each in signature.positional]
        keywords = sorted(given, key=lambda name: names.index(name) if name in names else len(names))
        bound = [
            *(
                Argument(names[at] if at < len(names) else EXTRA, value, Source(at))
                for at, value in enumerate(args)
            ),
            *(Argument(name, kwargs[given[name]], Source(given[name])) for name in keywords),
        ]
        if not signature.native or _converts(signature, bound):
            return bound
    raise UnreadableError


def _converts(signature: Signature, arguments: Sequence[Argument]) -> bool:
    """C++ takes no None, and tells a number from a tuple: `sum(dim=(1, 2))` is an error."""
    types = {each.name: each.type for each in signature.positional}
    return not any(
        value is None or types.get(name) == ("int" if is_sequence(value) else "tuple")
        for name, value, _ in arguments
    )


def array_of(value: object, depth: int = 0) -> Operand:
    """The dtype and shape of a Var, a NumPy array, a number, or nested lists of numbers."""
    if isinstance(value, Operand):
        return value
    if isinstance(value, NumpyArray):
        return Operand(value.dtype, value.shape)
    if type(value) in _SCALARS:
        return Operand(_SCALARS[type(value)], ())
    if not isinstance(value, list | tuple | range) or depth >= MAX_RANK:
        raise UnreadableError
    if isinstance(value, range):
        return Operand("int32", (len(value),))
    parts = {array_of(each, depth + 1) for each in value} or {Operand("float32", ())}
    if len({part.shape for part in parts}) > 1:
        raise UnreadableError
    dtypes = {part.dtype for part in parts}
    if len(dtypes) > 1 and not dtypes <= set(_SCALARS.values()):
        raise UnreadableError
    widest = "float32" if "float32" in dtypes else max(dtypes)
    return Operand(widest, (len(value), *parts.pop().shape))


def operand(value: object) -> Operand:
    """The Var that Jittor makes of an operand."""
    if isinstance(value, Operand):
        return value
    dtype, shape = array_of(value)
    return Operand(NARROWED.get(dtype, dtype), shape or (1,))


def attr(value: object) -> object:
    """As JSON."""
    if value is None or type(value) in (bool, int, float, str):
        return value
    if isinstance(value, Operand) or not isinstance(value, list | tuple | range) or len(value) > MAX_ITEMS:
        raise UnreadableError
    if any(type(each) not in _SCALARS and not isinstance(each, str) for each in value):
        raise UnreadableError
    return list(value)
