"""What the hook inside a program reports. It stays on the user's machine, and holds no Var's contents."""

from typing import Literal

from msgspec import Struct


class _Described(Struct, frozen=True, tag_field="is"):
    pass


class VarValue(_Described, frozen=True, tag="var"):
    dtype: str
    shape: tuple[int, ...]  # negative where Jittor does not know a size yet


class ArrayValue(_Described, frozen=True, tag="array"):
    """A NumPy array."""

    dtype: str
    shape: tuple[int, ...]


class LayerValue(_Described, frozen=True, tag="layer"):
    layer: int  # a key of `Snapshot.layers`


class ItemsValue(_Described, frozen=True, tag="items"):
    kind: Literal["list", "tuple", "shape"]
    items: tuple["Value", ...]
    length: int  # of the whole, of which `items` may be the start
    names: tuple[str, ...] = ()  # of a named tuple's fields


class DictValue(_Described, frozen=True, tag="dict"):
    entries: dict[str, "Value"]
    length: int


class ObjectValue(_Described, frozen=True, tag="object"):
    """Anything else. `attrs` is filled for what may hold settings, such as a Namespace or a Dataset."""

    type: str  # with its module; for a function, a class or a module, "function", "class" or "module"
    name: str = ""  # the dotted name of such a function, class or module
    file: str = ""  # where the user defined it, or its class
    attrs: dict[str, "Value"] = {}


Value = (
    bool
    | int
    | float
    | str
    | VarValue
    | ArrayValue
    | LayerValue
    | ItemsValue
    | DictValue
    | ObjectValue
    | None
)


class LiveFrame(Struct, frozen=True):
    file: str
    line: int
    function: str
    module: str
    #: As they were when the frame was seen, so an argument may have been rebound.
    variables: dict[str, Value] = {}
    #: Of the expression at hand, as `ast` counts: line, column, end line, end column. From Python 3.11.
    span: tuple[int, int, int, int] | None = None


class Layer(Struct, frozen=True):
    type: str  # its class's name
    module: str  # its class's module
    file: str = ""  # where that class is defined
    #: Its attributes: settings, parameters, and child layers under the names by which a path goes.
    attrs: dict[str, Value] = {}
    arguments: tuple[Value, ...] = ()  # of its constructor
    keywords: dict[str, Value] = {}
    #: The user's frames as it was constructed, outermost first.
    built: tuple[LiveFrame, ...] = ()


class LayerCall(Struct, frozen=True):
    layer: int
    inputs: tuple[Value, ...]
    keywords: dict[str, Value] = {}
    output: Value = None
    returned: bool = True


class Observation(Struct, frozen=True):
    """A wrong result that `--watch` saw. `figures` are sizes and counts, and the bounds of indices."""

    kind: str
    figures: dict[str, Value] = {}
    layer: int | None = None
    inputs: tuple[Value, ...] = ()


#: How the hook came to report. After a `crash` or a `hang` there may be little but the last calls.
Occasion = Literal["raised", "caught", "crash", "hang", "watched"]


class Snapshot(Struct, frozen=True):
    occasion: Occasion
    error: str = ""  # the exception's class
    message: str = ""
    in_worker: bool = False
    jittor: str | None = None
    #: The whole stack, outermost first, Jittor's frames too.
    frames: tuple[LiveFrame, ...] = ()
    #: By file, for the user's modules.
    globals: dict[str, dict[str, Value]] = {}
    layers: dict[int, Layer] = {}
    #: In the order in which they began. Those that have not returned are the stack of open calls.
    calls: tuple[LayerCall, ...] = ()
    observation: Observation | None = None
