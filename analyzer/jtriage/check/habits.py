"""The porting table's findings, where what is known of the code bears them out."""

import ast
import re
from collections.abc import Iterator
from functools import partial
from itertools import takewhile

from jtriage.catalogue import api
from jtriage.check.problems import PORTING, SILENT, Problem
from jtriage.check.subject import Subject
from jtriage.porting.inference import library
from jtriage.porting.inference.optimizers import optimizer_at
from jtriage.porting.inference.vectors import is_vector
from jtriage.porting.names import Scope
from jtriage.porting.rewriter import Finding, findings_in
from jtriage.porting.table import load_table


def habits_in(subject: Subject) -> Iterator[tuple[list[ast.AST], Problem]]:
    """Each with the nodes that it speaks of."""
    scope = Scope(subject.imports, subject.receiver, optimizer_at=partial(optimizer_at, subject.file))
    file = subject.file
    for finding in findings_in(file.tree, subject.text, scope, load_table().rewrites, among=subject.suspects):
        if (not finding.rewrite.if_failed or _must_fail(finding, subject)) and _stands(finding, subject):
            yield _named_by(finding), _problem(finding, subject)


def _named_by(finding: Finding) -> list[ast.AST]:
    """The part of the code that the pattern spells out, without the receiver."""
    words = {*re.findall(r"\w+", finding.rewrite.pattern), "functional"}
    return list(takewhile(lambda node: getattr(node, "attr", None) in (None, *words), spine(finding.node)))


def _must_fail(finding: Finding, subject: Subject) -> bool:
    """Whether it calls a method that the object's class in Jittor is known to lack."""
    method = subject.value(getattr(finding.node, "func", finding.node))
    if not (isinstance(finding.node, ast.Call) and method and method.kind == "member"):
        return False
    path, owner = method.of
    return owner.kind == "instance" and not library.receiver_of(owner) and api.has(path) is False


def _norm_of(finding: Finding) -> ast.expr | None:
    """The operand of a `norm` with no axis."""
    match finding.node:
        case ast.Call(ast.Attribute(owner, "norm"), arguments) if finding.rewrite.silent:
            return owner if finding.row.name.startswith("Tensor.") else next(iter(arguments), None)
    return None


def _is_softmax_of_vector(finding: Finding, subject: Subject) -> bool:
    """It needs no axis. Mostly it is of a few learnt weights, which are an attribute."""
    match finding.node:
        case ast.Call(ast.Attribute(_, "softmax" | "log_softmax"), [operand]) if finding.rewrite.silent:
            made = [operand]
        case _:
            return False
    if isinstance(operand, ast.Attribute):
        assignments = (each for each in ast.walk(subject.file.tree) if isinstance(each, ast.Assign))
        made = [each.value for each in assignments if ast.unparse(each.targets[0]) == ast.unparse(operand)]
    return bool(made) and all(is_vector(_unwrapped(each), subject.file) for each in made)


def _unwrapped(node: ast.expr) -> ast.expr:
    match node:
        case ast.Call(ast.Attribute(attr="Parameter"), [value]):
            return value
    return node


def _stands(finding: Finding, subject: Subject) -> bool:
    chain = list(spine(finding.node))
    if any(map(subject.is_provided, _named_by(finding))) or subject.is_guarded(finding.line):
        return False
    if isinstance(chain[-1], ast.Name) and subject.is_shadowed(chain[-1]):
        return False
    # Who runs both frameworks in one file is comparing them. `//` is left to surprises.py.
    if finding.rewrite.silent and (subject.uses_pytorch or finding.row.jittor == "//"):
        return False
    if (operand := _norm_of(finding)) and is_vector(operand, subject.file):
        return False
    if _is_softmax_of_vector(finding, subject):
        return False
    return not ("pair" in finding.rewrite.unless and finding.node in subject.program.pairs_taken_apart)


def spine(node: ast.AST) -> Iterator[ast.AST]:
    """`a.b(c)[0]`, then `a.b(c)`, `a.b` and `a`."""
    yield node
    match node:
        case ast.Call(func=inner) | ast.Assign(targets=[inner]):
            yield from spine(inner)
        case ast.Attribute(value=inner) | ast.Subscript(value=inner):
            yield from spine(inner)


def _problem(finding: Finding, subject: Subject) -> Problem:
    rewrite = finding.rewrite
    is_used_whole = "pair" in rewrite.unless and finding.node in subject.program.pairs_used_whole
    is_safe = finding.safe or (is_used_whole and rewrite.safe and bool(finding.splices))
    # `max(dim)[0]` may mean the first of the values, but not beside a keyword in PyTorch's spelling.
    if isinstance(finding.node, ast.Subscript) and finding.row.name.endswith((".max", ".min")):
        keywords = [each.arg for each in getattr(finding.node.value, "keywords", ())]
        is_safe |= "keepdim" in keywords and bool(finding.splices)
    # `item()` takes one number, so the norm of the whole was meant.
    if _norm_of(finding) and subject.text.startswith(".item()", subject.source.span(finding.node).end):
        is_safe = bool(finding.splices)
    return Problem(
        SILENT if rewrite.silent else PORTING,
        finding.line,
        finding.node.col_offset,
        finding.message,
        "possible" if rewrite.silent and not is_safe else "likely",
        finding.edits,
        finding.splices,
        is_safe and not _meets_a_shadow(finding, subject),
        finding.imports,
    )


def _meets_a_shadow(finding: Finding, subject: Subject) -> bool:
    """Whether the edit writes a module's name that means something else there."""
    written = {name for each in finding.splices for name in re.findall(r"(?<![\w.])(\w+)\.", each.new)}
    added = {each.split()[-1] for each in finding.imports}
    written &= added | subject.imports.keys()
    if any(name in subject.file.names for name in added):
        return True
    scope = subject.file.scope_of(finding.line)
    if not written or scope is subject.file.tree:
        return False
    return any(
        (isinstance(node, ast.arg) and node.arg in written)
        or (
            isinstance(node, ast.Name)
            and node.id in written
            and (isinstance(node.ctx, ast.Store) or subject.is_shadowed(node))
        )
        for node in ast.walk(scope)
    )
