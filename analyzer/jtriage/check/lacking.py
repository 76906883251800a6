"""Names and keywords that Jittor lacks, by the API catalogue."""

import ast
from collections.abc import Container, Iterator
from functools import cache

from jtriage.catalogue import api
from jtriage.check.problems import KEYWORD, MISSING, NEWER, Problem
from jtriage.check.subject import Subject
from jtriage.model.language import Text
from jtriage.porting.inference import library
from jtriage.porting.inference.values import VAR
from jtriage.porting.names import spell
from jtriage.porting.splices import Span
from jtriage.porting.table import load_table

_LACKS = Text("Jittor {version} has no `{name}`.", "Jittor {version} 没有 `{name}`。")
_SINCE = Text(
    "{fault} It was added in {since}, so upgrade Jittor.", "{fault}它是 {since} 版本才加入的，请升级 Jittor。"
)
_UNTIL = Text("{fault} The last release that had it is {last}.", "{fault}最后一个有它的版本是 {last}。")
_NEAREST = Text("{fault} Did you mean `{name}`?", "{fault}是不是想写 `{name}`？")
_REFUSES = Text(
    "`{name}` has no `{keyword}` argument in Jittor {version}: it takes `{signature}`.",
    "Jittor {version} 的 `{name}` 没有 `{keyword}` 参数，它的参数是 `{signature}`。",
)
_IGNORES = Text(
    "`{name}` ignores `{keyword}` without an error in Jittor {version}: it takes only `{signature}`.",
    "Jittor {version} 的 `{name}` 会悄悄忽略 `{keyword}`，它的参数只有 `{signature}`。",
)
#: What was taken for a Var is more likely one of these, if it is used so.
_OF_COLLECTIONS = frozenset(dir(list) + dir(dict) + dir(str)) - {"values"}


def lacking_in(subject: Subject, explained: Container[ast.AST]) -> Iterator[Problem]:
    """`explained` are the nodes of which the porting table has more to say."""
    for node in subject.suspects:
        if type(node) is ast.Attribute:
            path = _missing_path(node, subject)
            if path and node not in explained and _is_unforeseen(node, subject):
                yield _missing_attribute(node, path, subject)
        elif type(node) is ast.Call and node.keywords and node not in explained:
            yield from _refused_keywords(node, subject)


def _is_unforeseen(node: ast.expr, subject: Subject) -> bool:
    return not (subject.is_guarded(node.lineno) or subject.is_provided(node))


def _missing_path(node: ast.Attribute, subject: Subject) -> str | None:
    owner = subject.value(node.value)
    if owner is VAR and node.attr not in _OF_COLLECTIONS:
        place = "jittor.Var"
    elif owner and owner.kind == "name" and library.is_jittor(owner.of):
        place = owner.of
    else:
        return None
    path = f"{place}.{node.attr}"
    is_first = is_missing(path, subject.version) and api.has(place, subject.version)
    return path if is_first and isinstance(node.ctx, ast.Load) else None


@cache
def is_missing(path: str, version: str | None) -> bool:
    is_judged = library.is_jittor(path) and not path.startswith(tuple(library.listed("sometimes")))
    return is_judged and api.has(path, version) is False


def short(path: str) -> str:
    inner = path.removeprefix("jittor.")
    return inner if "." in inner else f"jt.{inner}"


@cache
def _nearest(path: str, version: str | None) -> list[str]:
    """A name that Jittor once had, or that PyTorch has, is no misspelling."""
    name = path.rpartition(".")[2]
    if name.startswith("_"):
        return []
    is_real = api.last_in(path) or load_table().named(name)
    return api.elsewhere(name, version) if is_real else api.nearest(path, version)


def missing(line: int, offset: int, path: str, version: str | None) -> Problem:
    fault = _LACKS.filled(version=version or api.latest(), name=short(path))
    if since := api.added_after(path, version):
        return Problem(NEWER, line, offset, _SINCE.filled(fault=fault, since=since))
    if last := api.last_in(path):
        fault = _UNTIL.filled(fault=fault, last=last)
    if nearest := _nearest(path, version):
        fault = _NEAREST.filled(fault=fault, name=short(nearest[0]))
    return Problem(MISSING, line, offset, fault)


def _missing_attribute(node: ast.Attribute, path: str, subject: Subject) -> Problem:
    """A name that is only like the one written may do something else, so its edit is never safe."""
    problem = missing(node.lineno, node.col_offset, path, subject.version)
    nearest = _nearest(path, subject.version)
    if problem.code is NEWER or not nearest:
        return problem
    place, _, name = nearest[0].rpartition(".")
    whole = subject.source.span(node)
    if place == path.rpartition(".")[0]:
        return subject.edited(problem, {Span(whole.end - len(node.attr), whole.end): name}, safe=False)
    if "jittor.Var" in (place, path.rpartition(".")[0]) or node.lineno != node.end_lineno:
        return problem
    top, lacked = spell("jt", subject.imports)
    edited = subject.edited(problem, {whole: top + nearest[0].removeprefix("jittor")}, safe=False)
    return problem if lacked else edited


def _refused_keywords(call: ast.Call, subject: Subject) -> Iterator[Problem]:
    function, version = subject.value(call.func), subject.version
    if function is None or function.kind not in ("name", "member"):
        return
    path = function.of if function.kind == "name" else function.of[0]
    # A Module of unknown class may have its own method of this name.
    if not library.is_jittor(path) or (function.kind == "member" and path.startswith("jittor.Module.")):
        return
    for keyword in call.keywords:
        fault = keyword.arg and api.mismatch(path, len(call.args), [keyword.arg], version)
        if fault and fault.kind in ("keyword", "ignored") and _is_unforeseen(call.func, subject):
            signatures = api.signatures(path, version)
            if any(fault.name in each.keywords for each in signatures):
                continue
            message = (_IGNORES if fault.kind == "ignored" else _REFUSES).filled(
                name=short(path),
                keyword=fault.name,
                version=version or api.latest(),
                signature="` / `".join(each.text for each in signatures),
            )
            since = api.added_after(path, version, [fault.name])
            message = _SINCE.filled(fault=message, since=since) if since else message
            yield Problem(NEWER if since else KEYWORD, keyword.lineno, keyword.col_offset, message)
