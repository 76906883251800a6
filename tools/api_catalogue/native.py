"""Reads the names that Jittor's C++ gives to Python: `@pyjt` comments, op constructors and flags."""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from typing import NamedTuple

from tools.api_catalogue.entries import Function, Namespace, Value

BLOCK_COMMENT = re.compile(r"/\*.*?\*/", re.DOTALL)
TOKEN = re.compile(
    r"//\s*@pyjt\((?P<names>[^\n]*)\)\s*(?://\s*@attrs\((?P<attrs>[^\n]*)\)\s*)?(?P<declaration>[^{;]*)"
    r"""|//[^\n]*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])'|(?P<brace>[{}])"""
)
PYBIND = r"(?://\s*@pybind\(([^\n]*)\)\s*)?(?://\s*@attrs\([^\n]*\)\s*)?"
FLAG = re.compile(r"DEFINE_FLAG(?:_WITH_SETTER)?\(\s*[^,]+,\s*(\w+)\s*,")
FLAG_ALIASES = re.compile(r'name == "(\w+)":\s*alias = \[(.*?)\]')
TYPES = (
    (r"vector<Var(Holder)?\*>", "list[Var]"),
    (r"Var(Holder)?\*", "Var"),
    (r"vector<.*", "list"),
    (r"(unordered_)?map<.*|loop_options_t|DataMap", "dict"),
    (r"NanoVector", "tuple"),
    (r"NanoString|string|char\*", "str"),
    (r"u?int\d*|size_t", "int"),
    (r"float\d*|double", "float"),
    (r"bool", "bool"),
)
#: Where the name of the op stands among the arguments of the three ops that have a function for each name.
FAMILIES = {"unary": 1, "binary": 2, "reduce": 1}


class Binding(NamedTuple):
    """`parameters` is None for a property or a scope."""

    owner: str
    name: str
    parameters: tuple[str, ...] | None = None
    scope: str = ""


def split_arguments(text: str) -> list[str]:
    parts, depth = [""], 0
    for char in text:
        depth += (char in "(<{") - (char in ")>}")
        if depth < 0:
            break
        if char == "," and not depth:
            parts.append("")
        else:
            parts[-1] += char
    return [part.strip() for part in parts if part.strip()]


def parameter(declaration: str) -> str:
    left, _, default = (part.strip() for part in declaration.partition("="))
    written, name = re.fullmatch(r"(.*?)(\w+)", left, re.DOTALL).groups()
    written = re.sub(r"\bconst\b|[&\s]", "", written)
    kind = next((kind for pattern, kind in TYPES if re.fullmatch(pattern, written)), "object")
    name += "_" * (name in ("from", "in", "lambda"))
    return f"{name}: {kind}" + (f" = {python_default(default, kind)}" if default else "")


def python_default(text: str, kind: str) -> str:
    if re.fullmatch(r'-?\d+(\.\d*)?(e-?\d+)?|"[^"]*"', text):
        return text.replace('"', "'")
    if text.startswith("ns_"):
        return "None" if text == "ns_void" else repr(text[3:])
    empty = {"tuple": "()", "list": "[]", "list[Var]": "[]", "dict": "{}"}
    return {"true": "True", "false": "False"}.get(text) or empty.get(kind, "...")


def parameters(declaration: str) -> tuple[str, ...]:
    return tuple(map(parameter, split_arguments(declaration.partition("(")[2])))


@cache
def annotated(header: str) -> list[Binding]:
    found, scopes, depth = [], [], 0
    for token in TOKEN.finditer(BLOCK_COMMENT.sub("", header)):
        if token["brace"]:
            depth += 1 if token["brace"] == "{" else -1
            scopes = [scope for scope in scopes if scope[1] < depth]
        elif token["names"] and re.match(r"(struct|class|namespace)\b", token["declaration"]):
            kind = "module" if "submodule" in (token["attrs"] or "") else "class"
            found.append(Binding("", token["names"], scope=kind))
            scopes.append((token["names"], depth, kind))
        elif token["names"]:
            owner, _, kind = scopes[-1] if scopes else ("", 0, "module")
            found += declared(token["names"], token["declaration"], owner, ("self",) * (kind == "class"))
    return found


def declared(names: str, declaration: str, scope: str, receiver: tuple[str, ...]) -> Iterator[Binding]:
    for written in split_arguments(names):
        owner, _, name = written.rpartition(".")
        if name.startswith(("__get__", "__set__")):
            yield Binding(owner or scope, name[len("__get__") :])
        else:
            yield Binding(owner or scope, name, receiver + parameters(declaration))


@cache
def operators(op: str, header: str, source: str) -> list[Binding]:
    """Each constructor of an op is a function of `ops`, and a method of Var if it takes a Var first."""
    struct = "".join(word.capitalize() for word in op.split("_")) + "Op"
    found = []
    for names, constructor in re.findall(rf"{PYBIND}[^~]({struct}\([^\n]*\))", BLOCK_COMMENT.sub("", header)):
        taken = parameters(constructor)
        found += bound(names or op, taken)
        if op in FAMILIES:
            listed = BLOCK_COMMENT.sub("", source).partition(f"{op}_ops = {{")[2].partition("};")[0]
            for aliases, member in re.findall(rf'{PYBIND}"(\w+)"', listed):
                default = f"reduce_{member}" if op == "reduce" else member
                found += bound(aliases or default, taken[: FAMILIES[op]] + taken[FAMILIES[op] + 1 :])
    return found


def bound(names: str, taken: tuple[str, ...]) -> Iterator[Binding]:
    for name in split_arguments(names) if names != "None" else ():
        if not name.startswith("__"):
            yield Binding("ops", name, taken)
        if taken and taken[0].endswith(": Var"):
            yield Binding("Var", name, taken)


@cache
def flags(source: str) -> list[str]:
    return FLAG.findall(source)


def bindings(sources: Mapping[str, str], compiler: str) -> Iterator[Binding]:
    flags_class = re.search(r"@pyjt\(([Ff]lags)\)", compiler)[1]
    aliases = {name: re.findall(r"\w+", listed) for name, listed in FLAG_ALIASES.findall(compiler)}
    yield from (Binding("", "ops", scope="module"), Binding("", flags_class, scope="class"))
    for path, text in sorted(sources.items()):
        if path.endswith(".cc"):
            names = (name for flag in flags(text) for name in (flag, *aliases.get(flag, ())))
            yield from (Binding(flags_class, name) for name in names)
        elif op := re.fullmatch(r"ops/(\w+)_op\.h", path):
            yield from operators(op[1], text, sources.get(f"ops/{op[1]}_op.cc", ""))
        else:
            yield from annotated(text)


def read_core(sources: Mapping[str, str], compiler: str) -> Namespace:
    """The module jittor_core, from the files under src/ and the text of compiler.py."""
    core = Namespace("jittor.core")
    found = list(bindings(sources, compiler))
    for each in (each for each in found if each.scope):
        path = "jittor.Flags" if each.name == "flags" else f"jittor.{each.name}"
        core.names[each.name] = Namespace(path, each.scope == "class")
    for each in (each for each in found if not each.scope):
        names = core.names[each.owner].names if each.owner else core.names
        if each.parameters is None:
            names[each.name] = Value()
        else:
            earlier = getattr(names.get(each.name), "signatures", ())
            signatures = dict.fromkeys((*earlier, f"({', '.join(each.parameters)})"))
            names[each.name] = Function(tuple(signatures), native=True)
    return core
