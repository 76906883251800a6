"""Follows what the top level of Jittor's Python modules binds, in the order of a real import. Nothing is run.

Both arms of a condition count, so a name that only a CUDA or an MPI build has is listed too.
"""

import ast
import warnings
from collections.abc import Mapping
from functools import cache

from tools.api_catalogue.entries import Entry, Function, Namespace, Value


@cache
def parsed(source: str) -> list[ast.stmt]:
    with warnings.catch_warnings(action="ignore"):
        module = ast.parse(source)
    slim(module)
    return module.body


def slim(statement: ast.AST) -> None:
    """Hundreds of releases are held at once, so a function keeps only its assignments to attributes."""
    if isinstance(statement, ast.FunctionDef):
        statement.body = [
            ast.Assign(node.targets, node.value if isinstance(node.value, ast.Name) else ast.Constant(None))
            for node in ast.walk(statement)
            if isinstance(node, ast.Assign)
            and any(isinstance(t, ast.Attribute | ast.Tuple) for t in node.targets)
        ]
    elif not isinstance(statement, ast.expr):
        for inner in ast.iter_child_nodes(statement):
            slim(inner)


@cache
def signature(arguments: ast.arguments, receiver: str = "") -> str:
    for node in ast.walk(arguments):
        if isinstance(node, ast.arg):
            node.annotation = None
    return f"({', '.join(filter(None, (receiver, ast.unparse(arguments))))})"


@cache
def arguments_of(written: str) -> ast.arguments:
    return ast.parse(f"def f{written}: ...").body[0].args


@cache
def fields(method: ast.FunctionDef) -> list[str]:
    return [
        node.attr
        for assignment in method.body
        for target in assignment.targets
        for node in getattr(target, "elts", [target])
        if isinstance(node, ast.Attribute) and getattr(node.value, "id", "") == "self"
    ]


def strings(node: ast.AST) -> list[str]:
    return [each.value for each in ast.walk(node) if isinstance(getattr(each, "value", None), str)]


def class_path(module: str, name: str) -> str:
    """Classes move between the files of a subpackage, so their place is the subpackage."""
    return ".".join([*(part for part in module.split(".")[:2] if not part.startswith("_")), name])


class Release:
    """`sources` holds each Python file by its path, such as jittor/nn.py."""

    def __init__(self, sources: Mapping[str, str], core: Namespace) -> None:
        self.sources = sources
        self.modules = {"jittor_core": core, "jittor_core.ops": core.names["ops"]}
        self.definitions: dict[int, tuple[Function, ast.FunctionDef, Scope]] = {}

    def load(self, path: str) -> Namespace | None:
        parent, _, name = path.rpartition(".")
        package = self.load(parent) if parent else None
        if path in self.modules:
            return self.modules[path]
        stem = path.replace(".", "/")
        file = next((file for file in (f"{stem}/__init__.py", f"{stem}.py") if file in self.sources), None)
        if file is None and not (package and any(each.startswith(f"{stem}/") for each in self.sources)):
            return None
        module = self.modules[path] = Namespace(path)
        if file:
            Scope(self, module, path if file.endswith("/__init__.py") else parent).run(
                parsed(self.sources[file])
            )
        if package:
            package.names[name] = module
        return module


class Scope:
    def __init__(self, release: Release, own: Namespace, package: str, outer: "Scope | None" = None) -> None:
        self.release, self.own, self.package, self.outer = release, own, package, outer
        self.literals: dict[str, list[str]] = {}

    def run(self, body: list[ast.stmt]) -> None:
        for statement in body:
            getattr(self, f"on_{type(statement).__name__.lower()}", self.run_inside)(statement)

    def run_inside(self, statement: ast.stmt) -> None:
        if not (isinstance(statement, ast.If) and "__main__" in strings(statement.test)):
            for part in ("handlers", "orelse", "body", "finalbody"):
                self.run(getattr(statement, part, []))

    def on_import(self, statement: ast.Import) -> None:
        for alias in statement.names:
            top = alias.name.partition(".")[0]
            module = self.release.load(alias.name)
            self.own.names[alias.asname or top] = (
                module if alias.asname else self.release.load(top)
            ) or Value()

    def on_importfrom(self, statement: ast.ImportFrom) -> None:
        base = self.package.rsplit(".", statement.level - 1)[0] if statement.level else ""
        path = ".".join(filter(None, (base, statement.module)))
        module = self.release.load(path) or Namespace(path)
        for alias in statement.names:
            wanted = [alias.name]
            if alias.name == "*":
                wanted = module.exported or [name for name in module.names if not name.startswith("_")]
            for name in wanted:
                found = module.names.get(name) or self.release.load(f"{path}.{name}")
                self.own.names[alias.asname or name] = found or Value()

    def on_functiondef(self, statement: ast.FunctionDef) -> None:
        decorators = {getattr(each, "id", getattr(each, "attr", "")) for each in statement.decorator_list}
        function = Function((signature(statement.args, "cls" * ("staticmethod" in decorators)),))
        is_property = decorators & {"property", "setter", "cached_property"}
        self.own.names[statement.name] = Value() if is_property else function
        self.release.definitions[id(function)] = (function, statement, self)
        if self.own.is_class:
            for name in fields(statement):
                if not self.own.find(name):
                    self.own.names[name] = Value("field")

    def on_classdef(self, statement: ast.ClassDef) -> None:
        bases = [self.value(base) for base in statement.bases if getattr(base, "id", "") != "object"]
        made = Namespace(class_path(self.own.path, statement.name), is_class=True, bases=bases)
        Scope(self.release, made, self.package, self).run(statement.body)
        self.own.names[statement.name] = made

    def on_assign(self, statement: ast.Assign) -> None:
        value = self.value(statement.value)
        for target in statement.targets:
            if isinstance(target, ast.Name):
                if isinstance(value, Namespace) and not value.path:
                    value.path = class_path(self.own.path, target.id)
                self.note_literal(target.id, statement.value)
            self.bind(target, value)

    def on_annassign(self, statement: ast.AnnAssign) -> None:
        if statement.value:
            self.bind(statement.target, self.value(statement.value))

    def on_delete(self, statement: ast.Delete) -> None:
        for target in statement.targets:
            self.own.names.pop(getattr(target, "id", ""), None)

    def on_expr(self, statement: ast.Expr) -> None:
        """A function that is called for its effect may put methods on Var."""
        called = isinstance(statement.value, ast.Call) and self.value(statement.value.func)
        if id(called) in self.release.definitions:
            _, definition, scope = self.release.definitions[id(called)]
            Scope(self.release, Namespace(scope.own.path), scope.package, scope).run(definition.body)

    def on_for(self, statement: ast.For) -> None:
        self.bind(statement.target, Value())
        if any(getattr(node, "name", "") == "inplace_wrapper" for node in statement.body):
            self.add_in_place_methods()
        self.run_inside(statement)

    def add_in_place_methods(self) -> None:
        """Jittor gives `f_` to each method `f` whose first parameter has one of a few names."""
        methods = self.named("Var").names
        for name, method in list(methods.items()):
            if isinstance(method, Function) and not name.startswith("_") and not name.endswith("_"):
                first = [
                    each.arg for each in arguments_of(method.signatures[0]).args[:1] if not method.native
                ]
                if name in self.literals.get("_white_list", ()) or set(first) & set(self.literals["args"]):
                    methods.setdefault(f"{name}_", method)

    def note_literal(self, name: str, value: ast.expr) -> None:
        if name in ("args", "_white_list"):
            self.literals[name] = strings(value)
        elif name == "__all__":
            self.own.exported = strings(value)

    def bind(self, target: ast.expr, value: Entry) -> None:
        if isinstance(target, ast.Name):
            self.own.names[target.id] = value
        elif isinstance(target, ast.Attribute) and isinstance(owner := self.value(target.value), Namespace):
            owner.names[target.attr] = value
        for each in getattr(target, "elts", ()):
            self.bind(each, Value())

    def named(self, name: str) -> Entry:
        return self.own.names.get(name) or (self.outer.named(name) if self.outer else Value())

    def value(self, node: ast.expr) -> Entry:
        match node:
            case ast.Name(name):
                return self.named(name)
            case ast.Attribute(inner, name) if isinstance(owner := self.value(inner), Namespace):
                found = owner.find(name)
                return (
                    Value()
                    if name == "apply"
                    else found or self.release.modules.get(f"{owner.path}.{name}") or Value()
                )
            case ast.Lambda(arguments):
                return Function((signature(arguments),))
            case ast.Call(ast.Name("make_module") | ast.Attribute(attr="make_module"), [function, *_]):
                return self.layer_of(self.value(function))
            case ast.Call(called) if isinstance(made := self.value(called), Namespace):
                return Value("instance", made)
        return Value()

    def layer_of(self, function: Entry) -> Namespace:
        """`make_module` keeps the layer's arguments, and passes them to the function after the input."""
        layer = Namespace("", is_class=True, bases=[self.release.modules["jittor"].names["Module"]])
        if isinstance(function, Function):
            layer.names["__init__"] = function
        return layer
