"""What Jittor's own functions and classes give. The lists are in rules/facts/results.toml."""

import ast
from collections.abc import Sequence
from functools import cache

from jtriage.catalogue import api
from jtriage.catalogue.tables import table
from jtriage.porting.inference.values import MODULE, NUMBER, PLAIN, VAR, VARS, Known, Value
from jtriage.porting.names import Receiver


@cache
def listed(group: str) -> frozenset[str]:
    return frozenset(table("results")[group])


def is_jittor(path: str) -> bool:
    return path == "jittor" or path.startswith("jittor.")


@cache
def usual(path: str) -> str:
    """`jittor.nn.functional.relu` is `jittor.nn.relu`."""
    moved: dict[str, str] = table("results")["moved"]
    parent, _, name = path.rpartition(".")
    return moved.get(path) or (f"{usual(parent)}.{name}" if parent else path)


@cache
def role(path: str) -> Receiver | None:
    """What an object of this class is. A class that Jittor lacks is judged by its place."""
    place, _, name = path.rpartition(".")
    if api.lookup(path) is None:
        places: dict[str, Receiver] = {"jittor.nn": "Module", "jittor.optim": "Optimizer"}
        return "Dataset" if usual(place) == "jittor.dataset" else places.get(place)
    marks: dict[str, Receiver] = {
        "named_parameters": "Module",
        "add_param_group": "Optimizer",
        "set_attrs": "Dataset",
    }
    found = (kind for mark, kind in marks.items() if api.has(f"{path}.{mark}"))
    return None if name == "Function" else next(found, None)


def receiver_of(value: Known) -> Receiver | None:
    if value is VAR:
        return "Var"
    path = class_of(value)
    return role(path) if path else None


def is_of_jittor(value: Value) -> bool:
    kind = value.kind
    return (
        is_jittor(value.of)
        if kind == "name"
        else kind == "instance" or (kind == "object" and bool(value.of.root))
    )


def class_of(value: Known) -> str | None:
    """The class of Jittor's that an object belongs to or inherits from."""
    if value and value.kind in ("instance", "object"):
        path: str | None = value.of if value.kind == "instance" else value.of.root
        return path
    return None


def result_of(path: str, call: ast.Call, arguments: Sequence[Known], receiver: Known = None) -> Known:
    place, _, name = path.rpartition(".")
    if not is_jittor(path):
        return PLAIN if path.startswith(("numpy.", "torch.", "cv2.", "os.")) else None
    if receiver and receiver is not VAR:
        return _method_result(name, receiver)
    if name in listed("pair") and (len(arguments) > (receiver is None) or call.keywords or name == "argsort"):
        return Value("pair", call)
    if name == "where" and len(arguments) + (receiver is VAR) == 3:
        return VAR
    if path == "jittor.grad" and len(arguments) > 1:
        return arguments[1]
    if name == "DataLoader" and arguments and receiver_of(arguments[0]) == "Dataset":
        return arguments[0]
    if name == "ModuleList" and arguments and (layers := arguments[0]) and layers.kind == "list":
        # As a list of the project's own class, a loop over it leads into their `execute`.
        return layers if layers.of and layers.of.kind == "object" else _result_by_name(usual(place), name)
    return _result_by_name(usual(place), name)


@cache
def _result_by_name(place: str, name: str) -> Known:
    path = f"{place}.{name}"
    if name in ("Var", "Parameter") or name.endswith("Tensor"):
        return VAR
    if place.startswith("jittor.models"):
        return MODULE
    entry = api.lookup(path)
    if name[:1].isupper() or (entry and entry.kind == "class"):
        return Value("instance", path)
    if place not in listed("makers") or name in listed("unknown"):
        return None
    if name.startswith(tuple(listed("unknown_prefixes"))):
        return None
    groups = {"several": VARS, "plain": PLAIN, "number": NUMBER}
    return next((value for group, value in groups.items() if name in listed(group)), VAR)


def _method_result(name: str, receiver: Value) -> Known:
    if name in listed("chained"):
        return receiver
    if receiver_of(receiver) != "Module":
        return None
    return {
        "parameters": VARS,
        "named_parameters": Value("list", Value("tuple", (PLAIN, VAR))),
        "modules": Value("list", MODULE),
        "children": Value("list", MODULE),
        "named_modules": Value("list", Value("tuple", (PLAIN, MODULE))),
    }.get(name)


def output_of(layer: str, arguments: Sequence[Known]) -> Known:
    """What calling an object of this class gives."""
    name = layer.rpartition(".")[2]
    if role(layer) != "Module":
        return None
    if name in listed("recurrent"):
        return Value("tuple", (VAR, VARS if name == "LSTM" else VAR))
    if name in listed("containers") or name in ("Module", "Identity"):
        return VAR if arguments and arguments[0] is VAR else None
    return VAR


def holds_layers(value: Known) -> bool:
    return (class_of(value) or "").rpartition(".")[2] in listed("containers")
