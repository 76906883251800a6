"""One file as the checks see it: its text, and what is known of its expressions."""

import ast
from functools import cached_property
from typing import Any

from jtriage.check.problems import Problem
from jtriage.porting.inference import library
from jtriage.porting.inference.program import Program
from jtriage.porting.inference.values import VAR, File, Known
from jtriage.porting.names import USUAL, Receiver
from jtriage.porting.splices import Source, Span, Splice


class Subject:
    def __init__(self, text: str, file: File, program: Program, version: str | None) -> None:
        self.text, self.file, self.program, self.version = text, file, program, version

    @cached_property
    def source(self) -> Source:
        return Source(self.text)

    @cached_property
    def imports(self) -> dict[str, str]:
        """The names of the whole file. One that is imported twice counts as Jittor's; see `is_shadowed`."""
        statements = self.file.imports
        bound = {each.asname or each.name.partition(".")[0] for node in statements for each in node.names}
        names = self.file.names.items()
        found = {name: value.of for name, value in names if value and value.kind == "name"}
        for node in self.suspects:
            if type(node) is ast.Name and (value := self.file.values[node]) and value.kind == "name":
                found[node.id] = value.of
        is_starred = "*" in bound
        return {
            name: path
            for name, path in found.items()
            if name in bound or (is_starred and (path.endswith(f".{name}") or USUAL.get(name) == path))
        }

    @cached_property
    def suspects(self) -> dict[ast.AST, None]:
        """The nodes that are Jittor's or are made from something that is. Inner ones come first."""
        found: dict[ast.AST, None] = {}
        node: Any
        for node, value in self.file.values.items():
            kind = type(node)
            if kind is ast.Attribute or kind is ast.Subscript:
                is_made = node.value in found
            elif kind is ast.Call:
                is_made = node.func in found or (bool(node.args) and node.args[0] in found)
            elif kind is ast.Assign:
                is_made = type(node.targets[0]) is not ast.Name and node.targets[0] in found
            else:
                is_made = kind is ast.AugAssign and node.target in found
            if is_made or value is VAR or (value and library.is_of_jittor(value)):
                found[node] = None
        return found

    @cached_property
    def uses_pytorch(self) -> bool:
        return any(
            value and value.kind == "name" and value.of.startswith("torch.")
            for value in self.file.values.values()
        )

    def value(self, node: ast.AST) -> Known:
        return self.file.value(node)

    def receiver(self, node: ast.expr) -> Receiver | None:
        return library.receiver_of(self.value(node))

    def is_shadowed(self, name: ast.Name) -> bool:
        value = self.value(name)
        return name.id in self.imports and (value is None or value.of != self.imports[name.id])

    def is_guarded(self, line: int) -> bool:
        return any(first <= line <= last for first, last in self.file.guarded)

    def is_provided(self, node: ast.AST) -> bool:
        """Whether the project defines this attribute itself, or asks if it is there."""
        if not isinstance(node, ast.Attribute):
            return False
        owner = self.value(node.value)
        if owner and owner.kind == "object" and owner.of.defines(node.attr):
            return True
        if owner and owner.kind == "name":
            places = [library.usual(owner.of)]
        else:
            places = [library.class_of(owner) or "", f"jittor.{library.receiver_of(owner)}"]
        is_patched = any(f"{place}.{node.attr}" in self.program.patched for place in places)
        return is_patched or node.attr in self.program.expected

    def edited(self, problem: Problem, changes: dict[Span, str], *, safe: bool) -> Problem:
        """Each span lies on one line."""
        splices = tuple(Splice(*span, new) for span, new in changes.items())
        edits = tuple(edit for each in splices for edit in self.source.edits("", Span(*each[:2]), [each]))
        return problem._replace(edits=edits, splices=splices, safe=safe)
