"""Finds the value of an expression, and notes it in its file."""

import ast
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from jtriage.porting.inference import library
from jtriage.porting.inference.values import (
    MODULE,
    NOTHING,
    NUMBER,
    PLAIN,
    VAR,
    File,
    Known,
    Names,
    Value,
    join,
    join_all,
)

if TYPE_CHECKING:
    from jtriage.porting.inference.program import Program

_CONSTANTS = {int: NUMBER, float: NUMBER, bool: NUMBER, type(None): NOTHING}
_Comprehension = ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp


class Expressions:
    """One run through one body of code."""

    def __init__(self, program: "Program", file: File, names: Names, outer: tuple[Names, ...]) -> None:
        self.program, self.file, self.names, self.outer = program, file, names, outer
        #: The value of `super()`.
        self.parent: Known = None
        self.yielded: Known = None

    def value(self, node: ast.expr) -> Known:
        if type(node) is ast.Constant:
            return _CONSTANTS.get(type(node.value), PLAIN)
        reader = self._READERS.get(type(node))
        found = reader(self, node) if reader else self._parts(node)
        if found is None:
            found = self.file.presumed.get(node)
        before = self.file.values.setdefault(node, found)
        if before is not found and found is not None and found is not NOTHING:
            if before is None or before is NOTHING:
                self.file.values[node] = found
            elif before.kind != found.kind or (found.kind == "name" and before != found):
                self.file.mixed.add(node)
        return found

    def bind(self, target: ast.expr, value: Known) -> None:
        if type(target) is ast.Name:
            self.names[target.id] = value
        elif isinstance(target, ast.Tuple | ast.List):
            items = value.of if value and value.kind == "tuple" else ()
            if len(items) != len(target.elts):
                items = [self.program.item_of(value, is_unpacked=True)] * len(target.elts)
            for each, item in zip(target.elts, items, strict=True):
                self.bind(each, item)
        elif isinstance(target, ast.Attribute):
            self.program.store(self.value(target.value), target.attr, value)
            self.file.values[target] = None
        elif isinstance(target, ast.Subscript):
            self.value(target)
            self._add_item(target.value, value)
        elif isinstance(target, ast.Starred):
            self.bind(target.value, None)

    def narrow(self, test: ast.expr, holds: bool) -> None:
        """After a test of a name's type, the name is a Var only where the test says so."""
        match test:
            case ast.UnaryOp(op=ast.Not(), operand=inner):
                self.narrow(inner, not holds)
            case ast.BoolOp(values=parts):
                for part in parts:
                    self.narrow(part, holds)
            case ast.Call(func=ast.Name(id="isinstance"), args=[ast.Name(id=name), kind]):
                meant = self.program.instance_of(self.file.values.get(kind))
                if holds or meant is VAR:
                    self.names[name] = meant if holds else None
            case (
                ast.Call(
                    func=ast.Name(id="hasattr") | ast.Attribute(attr="is_tensor"),
                    args=[ast.Name(id=name), *_],
                )
                | ast.Compare(left=ast.Call(func=ast.Name(id="type"), args=[ast.Name(id=name)]))
            ):
                if name in self.names and self.names[name] is VAR:
                    self.names[name] = None

    def _add_item(self, holder: ast.expr, item: Known) -> None:
        held = self.file.values.get(holder)
        if held and held.kind in ("list", "dict"):
            if isinstance(holder, ast.Name):
                now = self.names.get(holder.id)
                if now and now.kind == held.kind:
                    self.names[holder.id] = Value(now.kind, join(now.of, item))
            elif isinstance(holder, ast.Attribute):
                self.program.store(self.file.values.get(holder.value), holder.attr, Value(held.kind, item))

    def _parts(self, node: ast.AST) -> Known:
        for child in ast.iter_child_nodes(node):
            if isinstance(child, ast.expr):
                self.value(child)
        return None

    def _name(self, node: ast.Name) -> Known:
        name = node.id
        if name in self.names:
            return self.names[name]
        for names in self.outer:
            if name in names:
                return names[name]
        return self.program.starred(self.file, name)

    def _attribute(self, node: ast.Attribute) -> Known:
        owner = self.value(node.value)
        if owner is None and node.attr in library.listed("telltale"):
            owner = self._betrayed(node)
        return owner and self.program.attribute(owner, node.attr)

    def _betrayed(self, use: ast.Attribute) -> Known:
        """Its receiver is unknown, and is used as only a tensor is."""
        if not self.file.is_pure or use.attr in self.program.defined:
            return None
        self.file.values[use.value] = self.file.values.get(use.value) or VAR
        if isinstance(use.value, ast.Name) and use.value.id in self.names:
            self.names[use.value.id] = VAR
        return VAR

    def _subscript(self, node: ast.Subscript) -> Known:
        owner, index = self.value(node.value), self.value(node.slice)
        if owner is None or owner is PLAIN:
            return owner
        if owner is VAR:
            return None if isinstance(getattr(node.slice, "value", None), str) else VAR
        if owner.kind == "pair":
            is_half = index is NUMBER or isinstance(node.slice, ast.Slice)
            (self.program.pairs_taken_apart if is_half else self.program.pairs_used_whole).add(owner.of)
            return Value("list", VAR) if isinstance(node.slice, ast.Slice) else VAR
        if isinstance(node.slice, ast.Slice):
            return owner if owner.kind == "list" else None
        place = getattr(node.slice, "value", None)
        if owner.kind == "tuple" and type(place) is int and place < len(owner.of):
            item: Known = owner.of[place]
            return item
        if owner.kind in ("list", "dict", "tuple"):
            return join_all(owner.of) if owner.kind == "tuple" else owner.of
        return MODULE if library.holds_layers(owner) else self.program.sample_of(owner)

    def _call(self, node: ast.Call) -> Known:
        function = self.value(node.func)
        arguments = [self.value(each) for each in node.args]
        keywords = {each.arg: self.value(each.value) for each in node.keywords}
        if type(node.func) is ast.Attribute and function is None:
            if node.func.attr == "backward" and not arguments and not keywords:
                self._betrayed(node.func)
            return self._collection_method(node.func, arguments)
        if getattr(node.func, "attr", "") == "register_buffer" and len(arguments) > 1:
            holder = self.file.values.get(getattr(node.func, "value", node))
            self.program.store(holder, str(getattr(node.args[0], "value", "")), arguments[1])
        if type(node.func) is ast.Name and function is None:
            return self._builtin(node.func.id, node, arguments)
        return function and self.program.call(function, node, arguments, keywords)

    def _collection_method(self, method: ast.Attribute, arguments: Sequence[Known]) -> Known:
        if method.attr in ("append", "insert", "extend", "update") and arguments:
            is_one = method.attr in ("append", "insert")
            self._add_item(method.value, arguments[-1] if is_one else self.program.item_of(arguments[0]))
        owner = self.file.values.get(method.value)
        if owner and owner.kind in ("list", "dict") and method.attr in ("pop", "get") and len(arguments) < 2:
            item: Known = owner.of
            return item
        if owner and owner.kind == "dict" and method.attr in ("values", "items"):
            return Value("list", owner.of if method.attr == "values" else Value("tuple", (None, owner.of)))
        return None

    def _builtin(self, name: str, call: ast.Call, arguments: Sequence[Known]) -> Known:
        if name == "super":
            return self.parent
        if name in ("len", "int", "float"):
            return NUMBER
        if not arguments:
            return None
        if name in ("hasattr", "getattr", "setattr") and len(call.args) > 1:
            self.program.expect(arguments[0], getattr(call.args[1], "value", None), is_set=name == "setattr")
        if name == "zip":
            return Value("list", Value("tuple", tuple(map(self.program.item_of, arguments))))
        if name == "enumerate":
            return Value("list", Value("tuple", (NUMBER, self.program.item_of(arguments[0]))))
        if name in ("list", "tuple", "reversed", "sorted", "iter"):
            return Value("list", self.program.item_of(arguments[0]))
        if name == "next" or (name == "sum" and arguments[0] == Value("list", VAR)):
            return self.program.item_of(arguments[0])
        return {"range": Value("list", NUMBER), "abs": arguments[0], "str": PLAIN}.get(name)

    def combined(self, left: Known, right: Known) -> Known:
        """The result of arithmetic or a comparison. An array on the left decides it."""
        if left is VAR or right is VAR:
            for each in (left, right):
                if each and each.kind == "pair":
                    self.program.pairs_used_whole.add(each.of)
            return VAR if left is VAR or left is None or left.kind in ("number", "name", "pair") else None
        if left is PLAIN or right is PLAIN:
            return PLAIN if left and right else None
        return join(left, right) if left and left.kind in ("number", "list") else None

    def _binary(self, node: ast.BinOp) -> Known:
        return self.combined(self.value(node.left), self.value(node.right))

    def _unary(self, node: ast.UnaryOp) -> Known:
        operand = self.value(node.operand)
        return NUMBER if isinstance(node.op, ast.Not) else operand

    def _compare(self, node: ast.Compare) -> Known:
        left, right, *_ = (self.value(each) for each in (node.left, *node.comparators))
        is_plain = isinstance(node.ops[0], ast.Is | ast.IsNot | ast.In | ast.NotIn)
        return NUMBER if is_plain else self.combined(left, right)

    def _either(self, node: ast.IfExp) -> Known:
        self.value(node.test)
        before, results = dict(self.names), []
        for holds, branch in ((True, node.body), (False, node.orelse)):
            self.narrow(node.test, holds)
            results.append(self.value(branch))
            self.restore(before)
        return join(*results)

    def _boolean(self, node: ast.BoolOp) -> Known:
        before = dict(self.names)
        for part in node.values:
            self.value(part)
            self.narrow(part, isinstance(node.op, ast.And))
        self.restore(before)
        return None

    def restore(self, names: Names) -> None:
        """In place, since inner functions hold the same dict."""
        self.names.clear()
        self.names.update(names)

    def _tuple(self, node: ast.Tuple) -> Known:
        items = tuple([self.value(each) for each in node.elts])
        return None if ast.Starred in map(type, node.elts) else Value("tuple", items)

    def _list(self, node: ast.List) -> Known:
        return Value("list", join_all([self.value(each) for each in node.elts]))

    def _dict(self, node: ast.Dict) -> Known:
        for key in filter(None, node.keys):
            self.value(key)
        items = join_all([self.value(each) for each in node.values])
        return None if None in node.keys else Value("dict", items)

    def _comprehension(self, node: _Comprehension) -> Known:
        inner = Expressions(self.program, self.file, {}, (self.names, *self.outer))
        for loop in node.generators:
            inner.bind(loop.target, self.program.item_of(inner.value(loop.iter)))
            for test in loop.ifs:
                inner.value(test)
                inner.narrow(test, True)
        if isinstance(node, ast.DictComp):
            inner.value(node.key)
            return Value("dict", inner.value(node.value))
        return Value("list", inner.value(node.elt))

    def _lambda(self, node: ast.Lambda) -> Known:
        return Value("function", self.program.define(node, self.file, (self.names, *self.outer)))

    def _yield(self, node: ast.Yield) -> Known:
        item = self.value(node.value) if node.value else None
        self.yielded = Value("list", join(self.yielded.of, item) if self.yielded else item)
        return None

    def _slice(self, node: ast.Slice) -> Known:
        for bound in (node.lower, node.upper, node.step):
            if bound:
                self.value(bound)
        return None

    def _named(self, node: ast.NamedExpr) -> Known:
        self.bind(node.target, found := self.value(node.value))
        return found

    _READERS: ClassVar[dict[type, Callable[["Expressions", Any], Known]]] = {
        ast.Name: _name,
        ast.Attribute: _attribute,
        ast.Subscript: _subscript,
        ast.Call: _call,
        ast.BinOp: _binary,
        ast.UnaryOp: _unary,
        ast.Compare: _compare,
        ast.IfExp: _either,
        ast.BoolOp: _boolean,
        ast.Tuple: _tuple,
        ast.List: _list,
        ast.Dict: _dict,
        ast.ListComp: _comprehension,
        ast.SetComp: _comprehension,
        ast.GeneratorExp: _comprehension,
        ast.DictComp: _comprehension,
        ast.Lambda: _lambda,
        ast.NamedExpr: _named,
        ast.Yield: _yield,
        ast.Slice: _slice,
    }
