"""An observation of `--watch`, with the source that it points to."""

import ast
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from jtriage.captured.sayings.silent import fields_of
from jtriage.model.capture import Capture, Repair, Saying
from jtriage.model.report import Call, Confidence, SourceLine
from jtriage.model.snapshot import ItemsValue, Observation, Snapshot, Value
from jtriage.upstream.code import Change, Code, ReadSource

_Node = TypeVar("_Node", bound=ast.expr | ast.stmt)


def _plain(value: Value) -> Any:
    return [_plain(item) for item in value.items] if isinstance(value, ItemsValue) else value


def name_of(node: ast.AST) -> str:
    """The last word of a name, or of what a call calls."""
    node = node.func if isinstance(node, ast.Call) else node
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""


def only(nodes: Iterable[_Node]) -> _Node | None:
    found = list(nodes)
    return found[0] if len(found) == 1 else None


class Sighting:
    def __init__(self, snapshot: Snapshot, seen: Observation, read_source: ReadSource) -> None:
        self.kind, self.snapshot, self.code = seen.kind, snapshot, Code(read_source)
        self.figures = {name: _plain(value) for name, value in seen.figures.items()}
        self.at = SourceLine(self["file"], self["line"])
        self.file = self.code[self.at.file]
        self.layer = None if seen.layer is None else snapshot.layers.get(seen.layer)
        built = self.layer.built[-1] if self.layer and self.layer.built else None
        self.built = SourceLine(built.file, built.line) if built else None

    def __getitem__(self, figure: str) -> Any:
        return self.figures.get(figure)

    @property
    def name(self) -> str:
        """The layer's path, or else its variable or its class; or the function."""
        if not self.layer:
            return str(self["function"])
        if self["path"]:  # a place in a Sequential is no name
            return self.layer.type if self["path"].replace(".", "").isdigit() else str(self["path"])
        made = (each for each in self.nodes(ast.Assign, self.built) if name_of(each.value) == self.layer.type)
        return next((ast.unparse(each.targets[0]) for each in made), self.layer.type)

    def nodes(self, kind: type[_Node], at: SourceLine | None) -> Iterator[_Node]:
        """Those that lie on a line, outermost first."""
        for node in ast.walk(self.code[at.file].tree) if at else ():
            if at and isinstance(node, kind) and node.lineno <= at.line <= (node.end_lineno or 0):
                yield node

    def call_of(self, *names: str, at: SourceLine | None = None) -> ast.Call | None:
        return only(each for each in self.nodes(ast.Call, at or self.at) if name_of(each) in names)

    def scope(self, at: SourceLine) -> ast.AST:
        return [self.code[at.file].tree, *self.nodes(ast.FunctionDef, at)][-1]

    def value_of(self, name: ast.Name, at: SourceLine) -> ast.expr | None:
        """What the name was last given in its function."""
        given = [
            each
            for each in ast.walk(self.scope(at))
            if isinstance(each, ast.Assign)
            and (each.end_lineno or 0) < name.lineno
            and any(name_of(target) == name.id for target in each.targets)
        ]
        return max(given, key=lambda each: each.lineno).value if given else None

    def say(self, saying: str, /, **values: Any) -> Saying:
        """With the figures that the sentence has a field for."""
        known = {**self.figures, "name": self.name, **values}
        return Saying(saying, {field: known[field] for field in fields_of(saying)})

    def repair(self, saying: str, change: Change = (), /, **values: Any) -> Repair:
        return Repair(self.say(saying, **values), self.code.edits(change))

    def capture(
        self,
        cause: str,
        summary: Iterable[Saying],
        *repairs: Repair,
        edit_at: SourceLine | None = None,
        confidence: Confidence = "likely",
    ) -> Capture:
        edit = next((edit for repair in repairs[:1] for edit in repair.edits), None)
        return Capture(
            "watched",
            call=Call(self["path"] or None, self.layer.type, {}, ()) if self.layer else None,
            at=self.at,
            built=self.built,
            cause=cause,
            confidence=confidence,
            summary=tuple(summary),
            edit_at=SourceLine(edit.file, edit.line) if edit else edit_at or self.at,
            repairs=repairs,
        )


Explainers = dict[str, Callable[[Sighting], Capture | None]]
