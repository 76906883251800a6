"""Finds the checks in one of Jittor's source files."""

import ast
import re
import warnings
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import NamedTuple

from jtriage.catalogue.sites import HOLE, digest

OTHERS = re.compile(
    r"/(?:acl|corex|rocm|llvm|script|third_party|vcompiler|other)/|/log\.h$|/test_\w+\.\w+$"
    r"|/utils/(?:polish|publish|gen_pyi|local_doc|bench_|converter_server)"
)
STRING = r'"(?:\\.|[^"\\\n])*"'
TOKEN = re.compile(rf"{STRING}|'(?:\\.|[^'\\\n])'|//[^\n]*|/\*.*?\*/|<<|>>|->|\w+|\S", re.DOTALL)
MACRO = re.compile(r"(?:CHECK|ASSERT)(?:op)?|LOGf")
FUNCTION = re.compile(r"(?:(?=\w)| {4}(?=inline|static))[^(=]*?(\w+)(?:\s*[^\w\s(]{1,2})?\s*\((?!.*;\s*$)")
FIELD = re.compile(r"\{[^{}]*\}|%[-.\d]*[sdrf]")
SLUG_WORDS = 7
OPERATORS = {"==": "eq", "!=": "ne", "<=": "le", ">=": "ge", "<": "lt", ">": "gt", "%": "mod"}


class Check(NamedTuple):
    file: str  # as in a site's id
    module: str
    function: str  # with its class, in Python
    slug: str
    condition: str  # used only to follow a check whose message was reworded
    exception: str
    code: str
    message: str
    first: int
    last: int


def checks_in(path: str, content: bytes) -> tuple[Check, ...]:
    text = content.decode("utf-8", "replace")
    if OTHERS.search(path):
        return ()
    if not path.endswith(".py"):
        return tuple(_native(PurePosixPath(path).name, text)) if MACRO.search(text) else ()
    module = re.search(r"/python/(jittor(?:_utils)?/.*)", path)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = ast.parse(text)
    except SyntaxError:
        return ()
    return tuple(_python(module[1], tree, (), "", text.split("\n"))) if module else ()


def _slug(message: str, condition: str) -> str:
    words = re.findall(r"[a-z]\w*", message.lower())
    if len(words) < 2:
        tokens = re.findall(r"\w+|[=!<>]=|[<>%]", re.sub(r"self\.|->|_?jt\.", " ", condition).lower())
        words = [OPERATORS.get(token, token) for token in tokens] or words
    return "-".join(words[:SLUG_WORDS]) or "fails"


def _tidy(message: str) -> str:
    return re.sub(r"\{\}(?: ?\{\})+", HOLE, " ".join(message.split()))


def _python(
    module: str, node: ast.AST, scope: tuple[str, ...], guard: str, lines: list[str]
) -> Iterator[Check]:
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        scope, guard = (*scope, node.name), ""
    elif isinstance(node, ast.If):
        guard = ast.unparse(node.test)
    elif isinstance(node, ast.stmt) and (raised := _raised(node)):
        exception, message = raised[0], _tidy(raised[1])
        condition = ast.unparse(node.test) if isinstance(node, ast.Assert) else guard
        first, last = node.lineno, node.end_lineno or node.lineno
        code = " ".join(digest(line) for line in lines[first - 1 : last][:4])
        file, function = module.removeprefix("jittor/"), ".".join(scope) or "<module>"
        slug = _slug(message, condition or exception)
        yield Check(file, module, function, slug, condition, exception, code, message, first, last)
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.expr):
            yield from _python(module, child, scope, guard, lines)


def _raised(node: ast.stmt) -> tuple[str, str] | None:
    match node:
        case ast.Assert(msg=message):
            return "AssertionError", _printed(message) if message else ""
        case ast.Raise(exc=ast.Call(func=kind, args=arguments)):
            return ast.unparse(kind).rpartition(".")[2], " ".join(map(_printed, arguments[:1]))
        case ast.Raise(exc=ast.Name(id=name)) if name[0].isupper():
            return name, ""
        case ast.Expr(value=ast.Call(func=ast.Attribute(attr="f", value=log), args=arguments)):
            return ("", " ".join(map(_printed, arguments))) if ast.unparse(log).endswith("LOG") else None
    return None


def _printed(node: ast.expr) -> str:
    match node:
        case ast.Constant(value=str(text)):
            return text
        case ast.JoinedStr(values=parts):
            return "".join(map(_printed, parts))
        case ast.BinOp(op=ast.Add(), left=left, right=right):
            return _printed(left) + _printed(right)
        case ast.BinOp(op=ast.Mod(), left=text) | ast.Call(func=ast.Attribute(attr="format", value=text)):
            return FIELD.sub(HOLE, _printed(text))
        case ast.Tuple(elts=parts):
            return HOLE.join(map(_printed, parts))
    return HOLE


def _native(file: str, text: str) -> Iterator[Check]:
    tokens = [token for token in TOKEN.finditer(text) if not token[0].startswith(("//", "/*"))]
    lines = text.split("\n")
    for at, token in enumerate(tokens):
        if not MACRO.fullmatch(token[0]) or tokens[at - 1][0] in ("define", "ifndef", "ifdef", "undef"):
            continue
        arguments, streamed, end = _statement(text, tokens, at)
        if token[0].endswith("op") and len(arguments) == 3:
            condition = " ".join(arguments)
            head = f"Check failed {arguments[0]}({HOLE}) {arguments[1]} {arguments[2]}({HOLE})"
        else:
            condition = ", ".join(arguments)
            head = f"Check failed {condition}" if arguments else ""
        words = " ".join(map(_literal, streamed))
        first, last = (text.count("\n", 0, offset) + 1 for offset in (token.start(), end))
        above = (found[1] for line in reversed(lines[:first]) if (found := FUNCTION.match(line)))
        slug = _slug("", condition) if condition.strip("0false") else _slug(words, "")
        message = _tidy(f"{head} {words}")
        yield Check(file, "", next(above, "top"), slug, condition, "", "", message, first, last)


def _statement(text: str, tokens: list[re.Match[str]], at: int) -> tuple[list[str], list[str], int]:
    """A macro's arguments, the operands that are streamed to it, and where it ends."""
    arguments: list[str] = []
    streamed: list[str] = []
    depth, start, streaming = 0, tokens[at].end(), False
    for token in tokens[at + 1 :]:
        depth += (token[0] in "([{") - (token[0] in ")]}")
        if depth < 0 or (depth == 0 and token[0] in ("<<", ">>", ";")):
            if streaming:
                streamed.append(text[start : token.start()].strip())
            if token[0] not in ("<<", ">>"):
                return arguments, streamed, token.start()
            start, streaming = token.end(), True
        elif not streaming and (token[0], depth) in (("(", 1), (",", 1), (")", 0)):
            if token[0] != "(":
                arguments.append(" ".join(text[start : token.start()].split()))
            start = token.end()
    return arguments, streamed, start


def _literal(operand: str) -> str:
    if not re.fullmatch(rf"(?:{STRING}[\s\\]*)+|'\\?.'", operand):
        return HOLE
    joined = (
        "".join(each[1:-1] for each in re.findall(STRING, operand)) if operand[0] == '"' else operand[1:-1]
    )
    return re.sub(r"\\(.)", lambda escape: " " if escape[1] in "ntr" else escape[1], joined)
