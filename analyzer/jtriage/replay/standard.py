"""Python's built-in functions, and the little of its library that models and their settings use."""

import copy
import math
import os
from collections.abc import Callable
from dataclasses import dataclass, replace

from jtriage.replay import imports, layers, objects, twins
from jtriage.replay.classes import Super, definer, lineage
from jtriage.replay.record import differs
from jtriage.replay.run import Call, Halt, Run
from jtriage.replay.sequences import derived, length, listed, series, truth, vague
from jtriage.replay.trace import Argument
from jtriage.replay.values import (
    SOME_FLOAT,
    SOME_INT,
    UNKNOWN,
    Class,
    External,
    Function,
    Instance,
    Layer,
    Method,
    Scope,
    Series,
    Shape,
    Tensor,
    Unknown,
    Value,
    leaves,
)

Builtin = Callable[[Run, Call], Value]

CONSTANTS = {
    **{
        f"{module}.{name}": getattr(math, name) for module in ("math", "numpy") for name in ("pi", "e", "inf")
    },
    "numpy.newaxis": None,
    # One process stands for all.
    "jittor.in_mpi": False,
    "jittor.mpi": None,
    "jittor.rank": 0,
}
_TYPES: dict[str, type | tuple[type, ...]] = {
    **{f"builtins.{kind.__name__}": kind for kind in (bool, int, float, str, list, tuple, dict, set, slice)},
    "builtins.NoneType": type(None),
    "collections.OrderedDict": dict,
    "collections.abc.Mapping": dict,
    "collections.abc.Sequence": (list, tuple, str),
    "collections.abc.Iterable": (list, tuple, str, dict, set, range),
    "numbers.Number": (int, float),
}


@dataclass(eq=False, slots=True)
class Partial:
    function: Value
    arguments: tuple[Argument, ...]


def is_literal(value: Value) -> bool:
    """Whether Python's own operations may be given it."""
    return all(leaf is None or isinstance(leaf, int | float | str) for leaf in leaves(value))


def _numeric(function: Callable[..., Value], otherwise: Value = SOME_FLOAT) -> Builtin:
    def apply(run: Run, call: Call) -> Value:
        if not is_literal(call.args) or call.kwargs:
            return otherwise
        return derived(function(*call.args), call.site, *leaves(call.args))

    return apply


def _extreme(function: Callable[..., Value]) -> Builtin:
    def apply(run: Run, call: Call) -> Value:
        items = call.args if len(call.args) > 1 else listed(run, call.args[0], call.site)
        if items and is_literal(items) and not call.kwargs:
            return function(items)
        kinds = {vague(item) for item in items or [UNKNOWN]}
        return SOME_INT if kinds == {SOME_INT} else SOME_FLOAT if kinds <= {SOME_INT, SOME_FLOAT} else UNKNOWN

    return apply


def _folded(run: Run, call: Call, operator: str, total: Value) -> Value:
    items = listed(run, call.args[0], call.site)
    for item in [UNKNOWN] if items is None else items:
        total = run.operate(operator, Call.of(call.site, total, item))
    return total


def _reduce(run: Run, call: Call) -> Value:
    total, *items = call.args[2:] + (listed(run, call.args[1], call.site) or [UNKNOWN])
    for item in items:
        total = run.call(call.args[0], Call.of(call.site, total, item))
    return total


def _collection(kind: Callable[[list[Value]], Value]) -> Builtin:
    def apply(run: Run, call: Call) -> Value:
        items = listed(run, call.get(0, default=()), call.site)
        if items is None:
            return UNKNOWN if kind is set else series(run, call.args[0], call.site)
        return UNKNOWN if kind is set and not is_literal(items) else kind(items)

    return apply


def _dict(run: Run, call: Call) -> Value:
    given = call.get(0, default={})
    pairs = given if isinstance(given, dict) else listed(run, given, call.site)
    return UNKNOWN if pairs is None else dict(pairs) | call.kwargs


def _sorted(run: Run, call: Call) -> Value:
    items = listed(run, call.args[0], call.site)
    if items is None or not is_literal(items) or "key" in call.kwargs:
        unsorted = series(run, call.args[0], call.site)
        return Series(unsorted.length, lambda _: UNKNOWN)
    return sorted(items, reverse=call.kwargs.get("reverse") is True)


def _range(run: Run, call: Call) -> Value:
    if not all(isinstance(arg, int) for arg in call.args):
        first = call.args[0] if len(call.args) > 1 else 0
        return Series(None, lambda _: first if isinstance(first, int) else SOME_INT)
    return range(*call.args)


def _zip(run: Run, call: Call) -> Value:
    parts = [series(run, arg, call.site) for arg in call.args]
    lengths = [part.length for part in parts if part.length is not None]
    count = min(lengths, default=0) if len(lengths) == len(parts) else None
    return Series(
        count, lambda index: tuple(part.item(index) for part in parts), any(p.batches for p in parts)
    )


def _enumerate(run: Run, call: Call) -> Value:
    items, start = series(run, call.args[0], call.site), call.get(1, "start", 0)
    return replace(
        items, item=lambda index: (start + index if isinstance(start, int) else SOME_INT, items.item(index))
    )


def _map(run: Run, call: Call) -> Value:
    rows = _zip(run, call.rest())
    return replace(rows, item=lambda index: run.call(call.args[0], Call.of(call.site, *rows.item(index))))


def _reversed(run: Run, call: Call) -> Value:
    return run.operate(
        "getitem", Call.of(call.site, series(run, call.args[0], call.site), slice(None, None, -1))
    )


def _next(run: Run, call: Call) -> Value:
    items = series(run, call.args[0], call.site)
    items.position += 1
    if items.length is not None and items.position > items.length:
        return call.get(1, default=UNKNOWN)
    return items.item(items.position - 1)


def _quantifier(decisive: bool) -> Builtin:
    def apply(run: Run, call: Call) -> Value:
        items = listed(run, call.args[0], call.site)
        truths = {truth(run, item) for item in ([UNKNOWN] if items is None else items)}
        return decisive if decisive in truths else UNKNOWN if None in truths else not decisive

    return apply


def _isinstance(run: Run, call: Call) -> Value:
    answers = {_is_of(call.args[0], kind) for kind in leaves(call.args[1])}
    return True if True in answers else UNKNOWN if None in answers else False


def _is_of(value: Value, kind: Value) -> bool | None:
    if isinstance(value, Unknown | Series) or not isinstance(kind, Class | External):
        return None
    if isinstance(kind, Class):
        return isinstance(value, Instance) and kind in lineage(value.cls)
    if kind.name in ("jittor.Var", "jittor.jittor_core.Var", "numpy.ndarray"):
        return isinstance(value, Tensor) and value.is_var == kind.name.endswith("Var")
    if (builtin := layers.builtin_of(kind)) is not None:
        return isinstance(value, Layer) and (
            not builtin or twins.family(builtin) == twins.family(value.builtin)
        )
    if isinstance(value, Instance) and not isinstance(value, Layer):
        return kind in lineage(value.cls) or None
    native = _TYPES.get(kind.name.replace("typing.", "collections.abc."))
    return None if native is None else isinstance(value, native) and not isinstance(value, Shape)


def _type(run: Run, call: Call) -> Value:
    (value,) = call.args
    if isinstance(value, Instance):
        return value.cls
    if isinstance(value, Tensor):
        return External("jittor.Var" if value.is_var else "numpy.ndarray")
    return next((External(name) for name, kind in _TYPES.items() if isinstance(value, kind)), UNKNOWN)


def _hasattr(run: Run, call: Call) -> Value:
    holder, name = call.args
    if isinstance(holder, Instance) and (name in holder.attrs or definer(holder.cls, name)):
        return True
    if isinstance(holder, Instance) and (isinstance(holder, Layer) or holder.attrs):
        return run.attribute(holder, name, call.site) is not UNKNOWN
    return hasattr(holder, name) if is_literal(holder) and not isinstance(holder, dict) else UNKNOWN


def _getattr(run: Run, call: Call) -> Value:
    holder, name, *default = call.args
    if default and _hasattr(run, Call.of(call.site, holder, name)) is False:
        return default[0]
    return run.attribute(holder, name, call.site) if isinstance(name, str) else UNKNOWN


def _super(run: Run, call: Call) -> Value:
    scope: Scope | None = call.site.scope
    while scope is not None and scope.method is None:
        scope = scope.outer
    return Super(*call.args) if call.args else Super(*scope.method) if scope and scope.method else UNKNOWN


def _copied(run: Run, value: Value, depth: int) -> Value:
    run.spend()
    if depth and type(value) in (list, tuple):
        return type(value)(_copied(run, item, depth - 1) for item in value)
    if depth and isinstance(value, dict):
        return {key: _copied(run, item, depth - 1) for key, item in value.items()}
    if not depth or not isinstance(value, Instance):
        return value
    twin = copy.copy(value)
    twin.attrs = {key: _copied(run, item, depth - 1) for key, item in value.attrs.items()}
    if isinstance(twin, Layer):
        twin.parent, twin.key, twin.recorded, twin.children = None, "", None, list(twin.children)
        run.layers.append(twin)
        for key, child in twin.attrs.items():
            layers.adopt(twin, key, child)
    return twin


def _field(run: Run, call: Call) -> Value:
    factory = call.kwargs.get("default_factory")
    return run.call(factory, Call.of(call.site)) if factory else call.kwargs.get("default", UNKNOWN)


def _namedtuple(run: Run, call: Call) -> Value:
    name, fields = call.args
    names = fields.replace(",", " ").split() if isinstance(fields, str) else fields
    return Class(name, call.site.file, {}, fields=tuple(names), is_record=True)


def _exit(run: Run, call: Call) -> None:
    if not run.doubt and not run.is_searching:
        raise Halt


def _first(run: Run, call: Call) -> Value:
    return call.get(0, "iterable", UNKNOWN)


def _settings(run: Run, call: Call) -> Value:
    return Instance(External("argparse.Namespace"), dict(call.kwargs), call.site, call.arguments)


def _of_paths(function: Callable[..., str]) -> Builtin:
    return lambda run, call: (
        function(*call.args) if all(isinstance(each, str) for each in call.args) else UNKNOWN
    )


def _is_callable(run: Run, call: Call) -> Value:
    value = call.args[0]
    return isinstance(value, Function | Method | Class | Layer | Partial) or (
        not is_literal(value) and UNKNOWN
    )


_BUILTINS: dict[str, Builtin] = {
    "abs": _numeric(abs, UNKNOWN), "round": _numeric(round, UNKNOWN), "divmod": _numeric(divmod, UNKNOWN),
    "int": _numeric(int, SOME_INT), "float": _numeric(float), "str": _numeric(str, UNKNOWN),
    "min": _extreme(min), "max": _extreme(max), "any": _quantifier(True), "all": _quantifier(False),
    "list": _collection(list), "tuple": _collection(tuple), "set": _collection(set), "dict": _dict,
    "sorted": _sorted, "range": _range, "zip": _zip, "enumerate": _enumerate, "map": _map,
    "reversed": _reversed, "next": _next, "isinstance": _isinstance, "type": _type, "hasattr": _hasattr,
    "getattr": _getattr, "super": _super, "callable": _is_callable, "exit": _exit, "quit": _exit,
    "bool": lambda run, call: UNKNOWN if (known := truth(run, call.get(0))) is None else known,
    "iter": lambda run, call: replace(series(run, call.args[0], call.site), position=0),
    "len": lambda run, call: length(run, call.args[0], call.site),
    "pow": lambda run, call: run.operate("pow", call),
    "print": lambda run, call: None,
    "setattr": lambda run, call: objects.set_attribute(run, *call.args),
    "slice": lambda run, call: slice(*call.args),
    "sum": lambda run, call: _folded(run, call, "add", call.get(1, "start", 0)),
    "vars": lambda run, call: call.args[0].attrs,
}  # fmt: skip
FUNCTIONS: dict[str, Builtin] = {
    **{f"builtins.{name}": function for name, function in _BUILTINS.items()},
    **{f"math.{name}": _numeric(getattr(math, name), SOME_INT) for name in ("ceil", "floor", "gcd", "isqrt")},
    **{
        f"math.{n}": _numeric(getattr(math, n))
        for n in ("sqrt", "log", "log2", "log10", "exp", "pow", "sin", "cos")
    },
    **dict.fromkeys(("tqdm.tqdm", "tqdm.auto.tqdm", "rich.progress.track", "easydict.EasyDict"), _first),
    **dict.fromkeys(("argparse.Namespace", "types.SimpleNamespace"), _settings),
    **dict.fromkeys(("random.random", "random.uniform", "time.time"), lambda run, call: SOME_FLOAT),
    **dict.fromkeys(("random.randint", "random.randrange"), lambda run, call: SOME_INT),
    "argparse.ArgumentParser": lambda run, call: Instance(External("argparse.ArgumentParser")),
    **dict.fromkeys(
        ("json.load", "json.loads", "yaml.load", "yaml.safe_load", "yaml.full_load"), imports.settings
    ),
    "builtins.open": imports.opened,
    "collections.OrderedDict": _dict,
    "collections.namedtuple": _namedtuple,
    "copy.copy": lambda run, call: _copied(run, call.args[0], 1),
    "copy.deepcopy": lambda run, call: _copied(run, call.args[0], 12),
    "dataclasses.field": _field,
    "functools.partial": lambda run, call: Partial(call.args[0], call.arguments[1:]),
    "functools.reduce": _reduce,
    "importlib.import_module": lambda run, call: imports.module(run, call.args[0]),
    "itertools.repeat": lambda run, call: Series(call.get(1), lambda _: call.args[0]),
    "math.prod": lambda run, call: _folded(run, call, "mul", 1),
    "operator.mul": lambda run, call: run.operate("mul", call),
    "os.path.abspath": _of_paths(str),
    "os.path.dirname": _of_paths(os.path.dirname),
    "os.path.join": _of_paths(os.path.join),
    "sys.exit": _exit,
    "tqdm.trange": _range,
}

_PURE_METHODS = {
    str: frozenset({
        "endswith", "find", "isdigit", "join", "lower", "lstrip", "partition", "replace", "rsplit", "rstrip",
        "split", "startswith", "strip", "upper",
    }),
    list: frozenset({"clear", "copy", "count", "index", "insert", "pop", "remove", "reverse", "sort"}),
    tuple: frozenset({"count", "index"}),
    dict: frozenset({"clear", "copy", "get", "items", "keys", "pop", "setdefault", "update", "values"}),
    set: frozenset({"add", "copy", "discard", "update"}),
}  # fmt: skip


def method(run: Run, receiver: Value, name: str, call: Call) -> Value:
    """A method of one of Python's own types."""
    if isinstance(receiver, list) and name in ("append", "extend"):
        return _grow(run, receiver, call.args if name == "append" else listed(run, call.args[0], call.site))
    if isinstance(receiver, Shape) and name == "numel":
        return _folded(run, Call.of(call.site, receiver), "mul", 1)
    if isinstance(receiver, str) and name == "format" and is_literal([call.args, call.kwargs]):
        # Only bare fields: a format's own syntax can read attributes, and pad to any width.
        is_bare = ":" not in receiver and "[" not in receiver and receiver.count("{") == receiver.count("{}")
        return receiver.format(*call.args) if is_bare else UNKNOWN
    is_pure = any(isinstance(receiver, kind) and name in names for kind, names in _PURE_METHODS.items())
    if not is_pure or (name in ("get", "pop") and isinstance(call.get(0), Unknown)):
        return UNKNOWN
    if isinstance(receiver, str):
        run.spend(len(receiver) * sum(len(arg) for arg in call.args if isinstance(arg, str | list)) // 100)
    result = getattr(receiver, name)(*call.args, **call.kwargs)
    if name in ("items", "keys", "values"):
        return Series(None, lambda _: UNKNOWN) if id(receiver) in run.open_ended else list(result)
    return result


def _grow(run: Run, items: list[Value], more: list[Value] | None) -> None:
    for item in more or ():
        run.append(items, item)
    if more is None:
        run.open_ended[id(items)] = items


def parser_method(run: Run, parser: Instance, name: str, call: Call) -> Value:
    """An option has its default, where it can be edited, unless the snapshot shows that it was given."""
    if name == "add_argument":
        flag = next((flag for flag in call.args if flag.startswith("--")), call.args[0])
        unset = {"store_true": False, "store_false": True}.get(call.kwargs.get("action", ""))
        dest = call.kwargs.get("dest", flag.lstrip("-").replace("-", "_"))
        parser.attrs[dest] = call.kwargs.get("default", unset if flag.startswith("-") else UNKNOWN)
    elif name == "set_defaults":
        parser.attrs |= call.kwargs
    elif name in ("parse_args", "parse_known_args"):
        options = {dest: _option(run, dest, default) for dest, default in parser.attrs.items()}
        parsed = Instance(External("argparse.Namespace"), options, call.site)
        return parsed if name == "parse_args" else (parsed, UNKNOWN)
    return parser if name.endswith("_group") else UNKNOWN


def _option(run: Run, dest: str, default: Value) -> Value:
    recorded = run.record.attribute("Namespace", {}, dest)
    if recorded is None:
        return default
    is_default = isinstance(default, int | list | tuple) and not differs(default, recorded)
    return default if run.record.decide(("option", dest), is_default, False) else run.revive(recorded)
