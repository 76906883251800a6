"""Imports that Jittor cannot satisfy, and what is left of PyTorch in a Jittor file."""

import ast
import re
from collections.abc import Iterator
from functools import cache

from jtriage.catalogue import api
from jtriage.check.habits import spine
from jtriage.check.lacking import is_missing, missing, short
from jtriage.check.problems import LEFTOVER, PORTING, Problem
from jtriage.check.subject import Subject
from jtriage.model.language import Text
from jtriage.porting.inference import library
from jtriage.porting.inference.values import VAR, VARS
from jtriage.porting.names import spell
from jtriage.porting.splices import Span

_Import = ast.Import | ast.ImportFrom
_MOVED = Text("This import fails in Jittor. Write `{new}`.", "这样导入在 Jittor 里会失败，请写成 `{new}`。")
_UNUSED = Text(
    "This file uses Jittor and never uses `{name}`, so the import only makes it depend on PyTorch. "
    "Remove it.",
    "这个文件用的是 Jittor，并没有用到 `{name}`，这行导入只会让它依赖 PyTorch，请删掉。",
)
_GIVEN_A_VAR = Text(
    "`{name}` is a PyTorch function, but is given a Jittor Var. Use `{new}`.",
    "`{name}` 是 PyTorch 的函数，传给它的却是 Jittor 的 Var，请改用 `{new}`。",
)
_UNDEFINED = Text(
    "`{name}` is not imported in this file. Write `{new}`.", "这个文件没有导入 `{name}`，请写成 `{new}`。"
)
#: PyTorch's names for two modules, and Jittor's as the porting table calls them.
_HABITUAL = {"torch": "jt", "F": "nn"}
#: What converters call on purpose.
_CONVERTS = re.compile(r"(?i)tensor|numpy|save|is_|dlpack|testing|manual_seed")
#: A module of Jittor's that is one file, so that nothing below it can be imported by its path.
_FLAT = ("jittor.nn.", "jittor.optim.")


def imports_in(subject: Subject) -> Iterator[Problem]:
    for statement in dict.fromkeys(subject.file.imports):
        if not getattr(statement, "level", 0) and not subject.is_guarded(statement.lineno):
            yield from _failing(statement, subject)
    if "torch" in subject.text or ("F." in subject.text and "F" not in subject.file.names):
        yield from _unused(subject)
        yield from _uses_of_pytorch(subject)


def _paths(statement: _Import) -> list[str]:
    prefix = f"{statement.module}." if isinstance(statement, ast.ImportFrom) else ""
    return [prefix + alias.name for alias in statement.names]


def _failing(statement: _Import, subject: Subject) -> Iterator[Problem]:
    paths, version = _paths(statement), subject.version
    is_from = isinstance(statement, ast.ImportFrom)
    failing = {
        alias: path
        for alias, path in zip(statement.names, paths, strict=True)
        if path not in subject.program.patched
        and (is_missing(path.removesuffix(".*"), version) or _is_misplaced(path, is_from, version))
    }
    if not failing:
        return
    places = [library.usual(path) for path in paths]
    is_moved = all(api.has(place.removesuffix(".*"), version) for place in places)
    if is_moved and (new := _written(statement, places)):
        problem = Problem(PORTING, statement.lineno, statement.col_offset, _MOVED.filled(new=new))
        whole = subject.source.span(statement)
        module = re.compile(r"from\s+[\w.]+").match(subject.text, whole.start)
        if statement.lineno == statement.end_lineno:
            problem = subject.edited(problem, {whole: new}, safe=True)
        elif module and new.partition(" import ")[2] == ast.unparse(statement).partition(" import ")[2]:
            problem = subject.edited(problem, {Span(*module.span()): new.partition(" import ")[0]}, safe=True)
        yield problem
        return
    for alias, path in failing.items():
        if is_missing(place := library.usual(path), version):
            yield _without(alias, statement, missing(alias.lineno, alias.col_offset, place, version), subject)


def _is_misplaced(path: str, is_from: bool, version: str | None) -> bool:
    if library.usual(path) != path and not api.has(path.removesuffix(".*"), version):
        return True
    module = path.rpartition(".")[0] if is_from else path
    return module.startswith(_FLAT) and not api.has("jittor.nn.functional", version)


def _written(statement: _Import, places: list[str]) -> str | None:
    """The statement that binds the same names to these places."""
    if isinstance(statement, ast.Import):
        alias = statement.names[0]
        return f"import {places[0]} as {alias.asname}" if alias.asname and len(places) == 1 else None
    modules = {place.rpartition(".")[0] for place in places}
    pairs = (
        (place.rpartition(".")[2], each.asname or each.name)
        for place, each in zip(places, statement.names, strict=True)
    )
    names = ", ".join(name if name == local else f"{name} as {local}" for name, local in pairs)
    return f"from {modules.pop()} import {names}" if len(modules) == 1 else None


def _is_used(alias: ast.alias, subject: Subject) -> bool:
    """By the text, so that a docstring's example or `__all__` counts too."""
    name = alias.asname or alias.name.partition(".")[0]
    rest = re.sub(r"(?m)^[ \t]*(?:import|from) .*|#.*", "", subject.text)
    return (
        name == "*" or subject.file.path.stem == "__init__" or bool(re.search(rf"(?<![\w.]){name}\b", rest))
    )


def _without(alias: ast.alias, statement: _Import, problem: Problem, subject: Subject) -> Problem:
    """With an edit that takes the name out of its import, if nothing uses it."""
    if _is_used(alias, subject) or statement.lineno != statement.end_lineno:
        return problem
    whole = subject.source.span(statement)
    if others := [ast.unparse(each) for each in statement.names if each is not alias]:
        start = f"from {statement.module} " if isinstance(statement, ast.ImportFrom) else ""
        return subject.edited(problem, {whole: f"{start}import {', '.join(others)}"}, safe=True)
    ending = re.compile(r"\r\n?|\n").match(subject.text, whole.end)
    if statement.col_offset or not ending:
        return problem
    edited = subject.edited(problem, {whole: ""}, safe=True)
    return edited._replace(splices=(edited.splices[0]._replace(end=ending.end()),))


def _is_pytorch(path: str) -> bool:
    return path.partition(".")[0] in ("torch", "torchvision")


def _unused(subject: Subject) -> Iterator[Problem]:
    """A file that uses any of PyTorch needs it anyway."""
    found = [
        (statement, alias)
        for statement in dict.fromkeys(subject.file.imports)
        for alias, path in zip(statement.names, _paths(statement), strict=True)
        if _is_pytorch(path) and not getattr(statement, "level", 0)
    ]
    if not any(_is_used(alias, subject) for _, alias in found):
        for statement, alias in found:
            if not statement.col_offset:
                message = _UNUSED.filled(name=alias.asname or alias.name)
                problem = Problem(LEFTOVER, statement.lineno, 0, message, "possible")
                yield _without(alias, statement, problem, subject)


def _uses_of_pytorch(subject: Subject) -> Iterator[Problem]:
    is_bound = cache(lambda name: _is_bound(name, subject))
    for node in subject.file.values:
        if type(node) is ast.Attribute and type(node.value) is ast.Name:
            name = node.value
            if name.id in _HABITUAL and subject.value(name) is None and not is_bound(name.id):
                new, lacked = spell(_HABITUAL[name.id], subject.imports)
                message = _UNDEFINED.filled(name=name.id, new=new)
                problem = Problem(
                    LEFTOVER, name.lineno, name.col_offset, message, imports=(lacked,) if lacked else ()
                )
                # In `run_torch`, it is the import that is missing.
                if "torch" not in getattr(subject.file.scope_of(name.lineno), "name", ""):
                    yield subject.edited(problem, {subject.source.span(name): new}, safe=True)
        elif type(node) is ast.Call and node.args and subject.value(node.args[0]) in (VAR, VARS):
            yield from _given_a_var(node, subject)


def _is_bound(name: str, subject: Subject) -> bool:
    """Whether it stands anywhere but before a dot, as it does where it is defined."""
    code = re.sub(r"#.*", "", subject.text)
    return (
        "import *" in code
        or name in subject.file.names
        or bool(re.search(rf"(?<![\w.]){name}\b(?!\.)|import {name}\b", code))
    )


def _given_a_var(call: ast.Call, subject: Subject) -> Iterator[Problem]:
    function = subject.value(call.func)
    if not function or function.kind != "name" or not function.of.startswith("torch."):
        return
    if _CONVERTS.search(function.of) or subject.is_guarded(call.lineno) or len(list(spine(call.func))) < 2:
        return
    path = library.usual("jittor" + function.of.removeprefix("torch"))
    module = "nn" if path.startswith("jittor.nn.") else "jt"
    top, lacked = spell(module, subject.imports)
    new = top + path.removeprefix("jittor.nn" if module == "nn" else "jittor")
    message = _GIVEN_A_VAR.filled(name=function.of, new=new if api.has(path) else short(path))
    problem = Problem(LEFTOVER, call.lineno, call.col_offset, message, imports=(lacked,) if lacked else ())
    is_editable = call.func.lineno == call.func.end_lineno and not (lacked and module in subject.file.names)
    yield (
        subject.edited(problem, {subject.source.span(call.func): new}, safe=True) if is_editable else problem
    )
