"""Imports, and files of settings. A module that is followed is its `Scope`, and any other is a name."""

import ast

from jtriage.replay.run import Call, Run
from jtriage.replay.settings_files import holds_settings
from jtriage.replay.sources import ZOO, in_zoo
from jtriage.replay.values import UNKNOWN, External, Opened, Scope, Value


def load(run: Run, file: str, name: str = "") -> Value:
    if file in run.imported:
        return run.imported[file]
    tree = run.tree(file)
    if tree is None:
        return UNKNOWN
    name = run.sources.modules.get(file) or name
    scope = Scope(file, "<module>", tree, {"__name__": name, "__file__": file}, users=not in_zoo(file))
    run.imported[file] = scope
    run.execute(tree.body, scope)
    return scope


def opened(run: Run, call: Call) -> Value:
    file = call.get(0, "file")
    return Opened(file=file) if isinstance(file, str) and holds_settings(file) else UNKNOWN


def settings(run: Run, call: Call) -> Value:
    """What `json.load` or `yaml.safe_load` gives."""
    source = call.get(0, "stream")
    if not isinstance(source, Opened) or not (tree := run.tree(source.file)):
        return UNKNOWN
    (statement,) = tree.body
    assert isinstance(statement, ast.Expr)
    return run.evaluate(statement.value, Scope(source.file, "<module>", tree))


def module(run: Run, name: str) -> Value:
    file = None if name == ZOO else run.sources.locate(name)
    return load(run, file, name) if file else External(name)


def member(run: Run, holder: Scope | External, name: str) -> Value:
    """An attribute of a module, which may be a module below it."""
    if isinstance(holder, External):
        if holder.name == ZOO and (file := run.sources.zoo_file(name)):
            return member(run, load(run, file), name)
        dotted = f"{holder.name}.{name}"
        is_library = dotted.startswith(("numpy.", "builtins.", "jittor.")) and holder.name != ZOO
        return External(dotted) if is_library else module(run, dotted)
    found = global_value(run, holder, name)
    if found is UNKNOWN and holder.file.endswith("__init__.py"):
        return load(run, file) if (file := run.sources.beside(holder.file, 1, name)) else UNKNOWN
    return found


def global_value(run: Run, scope: Scope, name: str) -> Value:
    recorded = run.record.snapshot.globals.get(scope.file, {})
    if name not in scope.variables and name in recorded:
        scope.variables[name] = UNKNOWN  # while it is looked for, as it may be defined by this very name
        scope.variables[name] = run.revive(recorded[name])
    return scope.variables.get(name, UNKNOWN)


def starred_name(run: Run, scope: Scope, name: str) -> Value:
    """A name that may have come by `import *` from one of Jittor's modules."""
    sources = [
        each for each in run.starred.get(scope.file, ()) if each.name.startswith(("jittor", "numpy", "math"))
    ]
    return member(run, sources[-1], name) if sources else UNKNOWN


def _import_all(run: Run, source: Value, scope: Scope) -> None:
    starred = run.starred.setdefault(scope.file, [])
    if isinstance(source, External):
        starred.append(source)
    elif isinstance(source, Scope):
        starred += run.starred.get(source.file, []) if source is not scope else []
        public = source.variables.get("__all__")
        scope.variables |= {
            name: value
            for name, value in source.variables.items()
            if (name in public if isinstance(public, list | tuple) else not name.startswith("_"))
        }


def run_import(run: Run, node: ast.Import, scope: Scope) -> None:
    for alias in node.names:
        parts = alias.name.split(".")
        chain = [module(run, ".".join(parts[: count + 1])) for count in range(len(parts))]
        scope.variables[alias.asname or parts[0]] = chain[-1 if alias.asname else 0]


def run_import_from(run: Run, node: ast.ImportFrom, scope: Scope) -> None:
    name = node.module or ""
    if node.level:
        file = run.sources.beside(scope.file, node.level, name)
        source = load(run, file) if file else UNKNOWN
    else:
        # A package's own code runs first, and may fill a registry.
        module(run, name.partition(".")[0])
        source = module(run, name)
    for alias in node.names:
        if alias.name == "*":
            _import_all(run, source, scope)
            continue
        value = member(run, source, alias.name) if isinstance(source, Scope | External) else UNKNOWN
        if value is UNKNOWN and node.level:
            file = run.sources.beside(scope.file, node.level, f"{name}.{alias.name}".lstrip("."))
            value = load(run, file) if file else UNKNOWN
        scope.variables[alias.asname or alias.name] = value
