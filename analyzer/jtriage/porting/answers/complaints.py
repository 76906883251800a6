"""What an error message says was wrong with a name, a call or a value."""

from typing import Literal, NamedTuple

from jtriage.model.events import Frame, Traceback
from jtriage.model.text import compiled

Kind = Literal["attribute", "import", "call", "pair", "unpacking", "array", "item", "saving", "rate", "other"]

_ATTRIBUTE = r"(module|type object)? ?'([\w.]+)' (?:object )?has no attribute '(\w+)'"
_IMPORT = r"No module named '(jittor(?:\.\w+)+)'|cannot import name '(\w+)' from '(jittor(?:\.\w+)*)'"
_CALL = (
    r"([\w.<>]+)\(\) (?:got (?:an unexpected keyword|multiple values for) argument '(\w+)'"
    r"|missing \d+ required|takes .{1,40} given|takes no)"
)
_PAIR = (
    r"(?m)tuple indices must|(?:operand type|not supported between|argument must be|multiply seq).*'tuple'"
    r"|only concatenate tuple|'tuple' object (?:cannot|does not)|passed to tuple\.|type <tuple>"
    r"|^\s*(?:b|arg0)\s*= ?tuple,|args\s*= ?\((?:Var, )*tuple"
)
_TYPES = r"\bargs\s*= ?\(([\w, ]*)\)"


class Complaint(NamedTuple):
    kind: Kind
    #: What lacks the name: a module's path or a class's name. Of a call, the function as the error names it.
    owner: str = ""
    #: The missing name, or the keyword that was refused.
    name: str = ""
    #: The innermost frame outside Jittor.
    frame: Frame | None = None
    #: The frames outside Jittor that led to it, innermost first.
    callers: tuple[Frame, ...] = ()
    #: Jittor's functions that it went through from there, outermost first.
    entered: tuple[str, ...] = ()
    #: The types of a C++ function's positional arguments.
    types: tuple[str, ...] = ()
    message: str = ""
    exception: str = ""


def complaint_of(traceback: Traceback) -> Complaint:
    frames = traceback.frames
    outside = max((place + 1 for place, frame in enumerate(frames) if frame.owner != "jittor"), default=0)
    own = [frame for frame in reversed(frames[:outside]) if frame.owner != "jittor"]
    entered = tuple(frame.function for frame in frames[outside:])
    # Module.__getattr__ only passes on a failed look-up.
    is_inside = any(
        frame.function.strip("_") != "getattr" and "object.__getattribute__" not in frame.code
        for frame in frames[outside:]
    )
    said = _said(traceback.message, is_inside)
    if traceback.binding and said.kind in ("call", "other"):
        said = said._replace(owner=traceback.binding.rpartition(".")[2])
    if traceback.exception == "AssertionError" and entered[-1:] == ("set_attrs",):
        said = Complaint("call", "set_attrs", traceback.message.strip())
    if "safepickle" in entered and "No module named 'torch'" in traceback.message:
        said = Complaint("saving")
    if traceback.exception == "KeyError" and traceback.message.strip("'‘’ \n") == "lr" and not entered:
        said = Complaint("rate")
    types = traceback.binding and compiled(_TYPES).search(traceback.message)
    return said._replace(
        frame=own[0] if own else None,
        callers=tuple(own[1:]),
        entered=entered,
        types=tuple(types[1].replace(",", " ").split()) if types else (),
        message=traceback.message,
        exception=traceback.exception or "",
    )


def quoted_complaint(line: str) -> Complaint:
    """For an error's words that someone quoted with no traceback."""
    return _said(line, False)._replace(message=line)


def _said(message: str, is_inside: bool) -> Complaint:
    if "partially initialized" in message:
        return Complaint("other")
    if "no attribute" in message and (found := compiled(_ATTRIBUTE).search(message)):
        owner = found[2] if found[1] == "module" else found[2].rpartition(".")[2]
        kinds: dict[str, Kind] = {"tuple": "pair", "ndarray": "array"}
        return Complaint(kinds.get(owner, "other" if is_inside else "attribute"), owner, found[3])
    if "'jittor" in message and not is_inside and (found := compiled(_IMPORT).search(message)):
        owner, _, name = (found[1] or f"{found[3]}.{found[2]}").rpartition(".")
        return Complaint("import", owner, name)
    if "valid keyword" in message and (found := compiled(r"Not a valid keyword: ?(\w+)").search(message)):
        return Complaint("call", "", found[1])
    if "() " in message and (found := compiled(_CALL).match(message)):
        return Complaint("call", found[1], found[2] or "")
    if "tuple" in message and compiled(_PAIR).search(message):
        return Complaint("pair")
    if "values to unpack" in message:
        return Complaint("unpacking")
    return Complaint("item" if "Item var size should be 1" in message else "other")
