"""Imports. A module that is followed is its `Scope`, and any other is a name."""

import ast

from jtriage.replay.run import Run
from jtriage.replay.sources import in_zoo
from jtriage.replay.values import UNKNOWN, External, Scope, Value

#: The name under which a scope keeps the modules of its `import *`.
STARRED = "*"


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


def module(run: Run, name: str) -> Value:
    file = run.sources.locate(name)
    return load(run, file, name) if file else External(name)


def member(run: Run, holder: Scope | External, name: str) -> Value:
    """An attribute of a module, which may be a module below it."""
    if isinstance(holder, External):
        dotted = f"{holder.name}.{name}"
        is_library = dotted.startswith(("numpy.", "builtins.", "jittor.")) and dotted != "jittor.models"
        return External(dotted) if is_library else module(run, dotted)
    found = global_value(run, holder, name)
    if (
        found is UNKNOWN
        and holder.file.endswith("__init__.py")
        and (file := run.sources.beside(holder.file, 1, name))
    ):
        return load(run, file)
    return found


def global_value(run: Run, scope: Scope, name: str, depth: int = 4) -> Value:
    if name in scope.variables:
        return scope.variables[name]
    for source in reversed(scope.variables.get(STARRED, ()) if depth else ()):
        if isinstance(source, Scope) and (found := global_value(run, source, name, depth - 1)) is not UNKNOWN:
            return found
    recorded = run.record.snapshot.globals.get(scope.file, {})
    if name in recorded:
        scope.variables[name] = UNKNOWN  # while it is looked for, as it may be defined by this very name
        scope.variables[name] = run.revive(recorded[name])
        return scope.variables[name]
    return UNKNOWN


def starred_name(scope: Scope, name: str) -> Value:
    """A name that may have come by `import *` from one of Jittor's modules."""
    sources = [source for source in scope.variables.get(STARRED, ()) if isinstance(source, External)]
    ours = [source for source in sources if source.name.startswith(("jittor", "numpy", "math"))]
    return External(f"{ours[-1].name}.{name}") if ours else UNKNOWN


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
            scope.variables[STARRED] = [*scope.variables.get(STARRED, ()), source]
            continue
        value = member(run, source, alias.name) if isinstance(source, Scope | External) else UNKNOWN
        if value is UNKNOWN and node.level:
            file = run.sources.beside(scope.file, node.level, f"{name}.{alias.name}".lstrip("."))
            value = load(run, file) if file else UNKNOWN
        scope.variables[alias.asname or alias.name] = value
