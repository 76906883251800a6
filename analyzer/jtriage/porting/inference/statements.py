"""Follows a body of code once, from top to bottom, through every branch."""

import ast
import re
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

from jtriage.porting.inference.expressions import Expressions
from jtriage.porting.inference.values import NOTHING, Class, Known, Names, Value, join

_MISSING_NAME = {"AttributeError", "ImportError", "ModuleNotFoundError", "TypeError"}
#: A `try` that catches everything is a probe only if it is this short. A longer one is a safety net.
_PROBE_LINES = 4
_EXPECTS_FAILURE = re.compile(r"assertRaises|raises|suppress|expect_error")
_ENDS = (ast.Return, ast.Raise, ast.Continue, ast.Break)


class Body(Expressions):
    returned: Known = NOTHING
    #: The class whose body this is.
    owner: Class | None = None

    def run(self, statements: Sequence[ast.stmt]) -> None:
        for statement in statements:
            if runner := self._RUNNERS.get(type(statement)):
                runner(self, statement)
            else:
                self._parts(statement)

    def _expression(self, node: ast.Expr) -> None:
        self.value(node.value)

    def _assign(self, node: ast.Assign) -> None:
        found = self.value(node.value)
        for target in node.targets:
            self.bind(target, found)
        self.file.values[node] = None

    def _annotated(self, node: ast.AnnAssign) -> None:
        found = self.value(node.value) if node.value else None
        self.bind(node.target, found or self.program.instance_of(self.value(node.annotation)))

    def _augmented(self, node: ast.AugAssign) -> None:
        found = self.combined(self.value(node.target), self.value(node.value))
        self.file.values[node] = None
        if isinstance(node.target, ast.Name):
            self.bind(node.target, found)

    def _return(self, node: ast.Return) -> None:
        if node.value:
            self.returned = join(self.returned, self.value(node.value))

    def _if(self, node: ast.If) -> None:
        self.value(node.test)
        if isinstance(node.test, ast.Compare) and _is_version(node.test.left):
            self._guard(node)
        before, ends = dict(self.names), []
        for holds, branch in ((True, node.body), (False, node.orelse)):
            self.narrow(node.test, holds)
            self.run(branch)
            if not (branch and isinstance(branch[-1], _ENDS)):
                ends.append(dict(self.names))
            if holds:
                self.restore(before)
        if ends:
            self.restore(ends.pop())
        if ends:
            self._merge(ends[0])

    def _merge(self, other: Names) -> None:
        names = self.names
        for name, value in other.items():
            if (own := names.setdefault(name, value)) is not value:
                names[name] = join(own, value)

    def _loop(self, node: ast.For | ast.AsyncFor | ast.While) -> None:
        if isinstance(node, ast.While):
            self.value(node.test)
        else:
            self.bind(node.target, self.program.item_of(self.value(node.iter)))
        before = dict(self.names)
        self.run(node.body)
        self._merge(before)
        self.run(node.orelse)

    def _with(self, node: ast.With | ast.AsyncWith) -> None:
        for item in node.items:
            self.value(item.context_expr)
            if _EXPECTS_FAILURE.match(_last_name(item.context_expr)):
                self._guard(node)
            if item.optional_vars:
                self.bind(item.optional_vars, None)
        self.run(node.body)

    def _try(self, node: ast.Try | ast.TryStar) -> None:
        self.run(node.body)
        self.run(node.orelse)
        first, last = node.body[0].lineno, node.body[-1].end_lineno or 0
        for handler in node.handlers:
            caught = set(re.findall(r"\w+", ast.unparse(handler.type))) if handler.type else {"Exception"}
            if caught & _MISSING_NAME or ("Exception" in caught and last - first < _PROBE_LINES):
                self.file.guarded.add((first, last))
            before = dict(self.names)
            self.names[handler.name or "_"] = None
            self.run(handler.body)
            if isinstance(handler.body[-1], _ENDS):
                self.restore(before)
            self._merge(before)
        self.run(node.finalbody)

    def _match(self, node: ast.Match) -> None:
        self.value(node.subject)
        before = dict(self.names)
        for case in node.cases:
            for part in (node.subject, *ast.walk(case.pattern)):
                if name := getattr(part, "name", None) or getattr(part, "id", None):
                    self.names[name] = None
            self.run(case.body)
            self._merge(before)

    def _guard(self, node: ast.stmt) -> None:
        self.file.guarded.add((node.lineno, node.end_lineno or 0))

    def _enclosing(self) -> tuple[Names, ...]:
        return self.outer if self.owner else (self.names, *self.outer)

    def _function(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> None:
        for each in (*node.decorator_list, *node.args.defaults, *filter(None, [node.returns])):
            self.value(each)
        function = self.program.define(node, self.file, self._enclosing())
        function.owner, function.decorators = self.owner, tuple(map(_last_name, node.decorator_list))
        self.names[node.name] = Value("function", function)

    def _class(self, node: ast.ClassDef) -> None:
        defined = Class(node, [self.value(each) for each in node.bases])
        self.file.classes.append(defined)
        body = Body(self.program, self.file, defined.names, self._enclosing())
        body.owner = defined
        body.run(node.body)
        self.names[node.name] = Value("class", defined)

    def _import(self, node: ast.Import) -> None:
        self.file.imports.append(node)
        for alias in node.names:
            top = alias.name.partition(".")[0]
            self.names[alias.asname or top] = self.program.module(
                alias.name if alias.asname else top, self.file
            )

    def _import_from(self, node: ast.ImportFrom) -> None:
        self.file.imports.append(node)
        module = self.program.module(node.module or "", self.file, node.level)
        for alias in node.names:
            if alias.name != "*":
                self.names[alias.asname or alias.name] = module and self.program.imported(module, alias.name)
            elif module and module.kind == "file":
                self.names.update(module.of.names)
            elif module:
                self.program.stars.setdefault(self.file, []).append(module.of)

    def _global(self, node: ast.Global | ast.Nonlocal) -> None:
        """Another function may have changed it, and this one may change it for them."""
        for names in self.outer:
            names.update({name: None for name in node.names if name in names})

    _RUNNERS: ClassVar[dict[type, Callable[["Body", Any], object]]] = {
        ast.Expr: _expression,
        ast.Assign: _assign,
        ast.AnnAssign: _annotated,
        ast.AugAssign: _augmented,
        ast.Return: _return,
        ast.If: _if,
        ast.For: _loop,
        ast.AsyncFor: _loop,
        ast.While: _loop,
        ast.With: _with,
        ast.AsyncWith: _with,
        ast.Try: _try,
        ast.TryStar: _try,
        ast.Match: _match,
        ast.FunctionDef: _function,
        ast.AsyncFunctionDef: _function,
        ast.ClassDef: _class,
        ast.Import: _import,
        ast.ImportFrom: _import_from,
        ast.Global: _global,
        ast.Nonlocal: _global,
    }


def _last_name(node: ast.expr) -> str:
    called = node.func if isinstance(node, ast.Call) else node
    return getattr(called, "attr", None) or getattr(called, "id", "")


def _is_version(node: ast.expr) -> bool:
    """`jt.__version__`, `version.parse(...)`, `JT_VERSION[:2]`."""
    if isinstance(node, ast.Call):
        return any(map(_is_version, (node.func, *node.args)))
    is_part = isinstance(node, ast.Attribute | ast.Subscript) and _is_version(node.value)
    return is_part or "version" in _last_name(node).lower()
