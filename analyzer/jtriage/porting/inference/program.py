"""Follows calls, attributes and imports across the checked files.

A function is followed once for each set of arguments that it is given, up to a limit; one that nobody calls
is followed with unknown arguments. So an expression counts as a Var if some call makes it one.
"""

import ast
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress

from jtriage.catalogue import api
from jtriage.porting.inference import library
from jtriage.porting.inference.guesses import used_as_vars
from jtriage.porting.inference.modules import Modules
from jtriage.porting.inference.statements import Body
from jtriage.porting.inference.values import (
    MODULE,
    NOTHING,
    NUMBER,
    PLAIN,
    VAR,
    Class,
    File,
    Function,
    Known,
    Names,
    Value,
    join,
    join_all,
)

_MOST_RUNS = 4
_DEEPEST = 24
#: A file of the project with one of these names does not stand for the library.
_LIBRARIES = ("jittor", "torch", "numpy")
_WRAPPERS = {"tqdm.tqdm", "tqdm.auto.tqdm", "copy.deepcopy", "copy.copy"}
_NOT_VARS = {"data": PLAIN, "dtype": PLAIN, "ndim": NUMBER, "shape": Value("list", NUMBER)}
#: Decorators that leave a function's arguments and result as they are.
_TRANSPARENT = {"staticmethod", "classmethod", "property", "no_grad", "enable_grad", "flag_scope"}


class Program:
    def __init__(self, files: Sequence[File]) -> None:
        self._modules = Modules(files)
        self._functions: dict[ast.AST, Function] = {}
        self._waiting: list[Function] = []
        self._depth = 0
        #: Classes whose objects are called.
        self.called: set[Class] = set()
        #: Classes whose objects are asked for batches.
        self.loaded: set[Class] = set()
        #: The names of the project's own functions.
        self.defined: set[str] = set()
        self.stars: dict[File, list[str]] = {}
        #: Paths in Jittor that the project assigns to.
        self.patched: set[str] = set()
        #: Attributes that the project asks about, or puts on a Var or on something unknown.
        self.expected: set[str] = set()
        #: Calls that give (indices, values), by what becomes of the result.
        self.pairs_taken_apart: set[ast.AST] = set()
        self.pairs_used_whole: set[ast.AST] = set()

    def follow(self, files: Iterable[File]) -> None:
        wanted = dict.fromkeys(files)
        for file in wanted:
            self._start(file)
        # Plain functions go first: they call most methods, which then need no run with unknown arguments.
        self._waiting.sort(key=lambda each: each.owner is not None)
        for function in self._waiting:
            if not function.results and function.file in wanted:
                self._run(function, [_subject(function)] if function.owner else [], {})

    def _start(self, file: File) -> File:
        if not file.is_started:
            file.is_started = True
            with suppress(RecursionError):
                Body(self, file, file.names, ()).run(file.tree.body)
        return file

    def define(
        self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda, file: File, outer: tuple[Names, ...]
    ) -> Function:
        if node not in self._functions:
            self._functions[node] = Function(node, file, outer)
            self.defined.add(getattr(node, "name", ""))
            self._waiting.append(self._functions[node])
        return self._functions[node]

    def module(self, dotted: str, importer: File, level: int = 0) -> Known:
        is_library = not level and dotted.partition(".")[0] in _LIBRARIES
        if not is_library and (file := self._modules.find(dotted, importer, level)):
            return Value("file", self._start(file))
        return None if level else Value("name", library.usual(dotted))

    def imported(self, module: Value, name: str) -> Known:
        """An import from the wrong place is reported once, and the name is then taken as it was meant."""
        found = self.attribute(module, name)
        return Value("name", library.usual(found.of)) if found and module.kind == "name" else found

    def starred(self, file: File, name: str) -> Known:
        for module in self.stars.get(file, ()):
            if library.is_jittor(module) and api.has(f"{module}.{name}"):
                return Value("name", f"{module}.{name}")
        return None

    def attribute(self, owner: Value, name: str) -> Known:
        match owner.kind:
            case "name":
                return Value("name", f"{owner.of}.{name}")
            case "var" | "pair":
                if owner.kind == "pair":
                    self.pairs_used_whole.add(owner.of)
                if name in _NOT_VARS:
                    return _NOT_VARS[name]
                return (
                    VAR
                    if name in library.listed("var_fields")
                    else Value("member", (f"jittor.Var.{name}", VAR))
                )
            case "object":
                return self._of_object(owner, owner.of.lineage, name)
            case "super":
                return self._of_object(owner.of[1], owner.of[0].lineage[1:], name)
            case "instance":
                return _of_instance(owner, owner.of, name)
            case "class":
                return next((each.names[name] for each in owner.of.lineage if name in each.names), None)
            case "file":
                inner = None if name in owner.of.names else self._modules.inside(owner.of, name)
                return Value("file", self._start(inner)) if inner else owner.of.names.get(name)
        return PLAIN if owner is PLAIN else None

    def _of_object(self, subject: Value, lineage: Sequence[Class], name: str) -> Known:
        for each in lineage:
            found = each.names.get(name)
            if found and found.kind == "function":
                if "property" in found.of.decorators:
                    return self._run(found.of, [subject], {})
                return (
                    found if "staticmethod" in found.of.decorators else Value("method", (found.of, subject))
                )
        if not subject.of.is_built:
            self._build(subject.of, [], {})
        held = [
            names[name] for each in subject.of.lineage for names in (each.fields, each.names) if name in names
        ]
        if held:
            return join_all(held)
        return subject.of.root and _of_instance(subject, subject.of.root, name)

    def store(self, owner: Known, name: str, value: Known) -> None:
        if owner and owner.kind in ("object", "class"):
            owner.of.fields[name] = join(owner.of.fields.get(name, NOTHING), value)
        elif owner and owner.kind == "name":
            self.patched.add(f"{library.usual(owner.of)}.{name}")
        elif not api.has(f"jittor.Var.{name}"):
            self.expected.add(name)

    def expect(self, owner: Known, name: object, *, is_set: bool) -> None:
        if isinstance(name, str):
            self.store(owner, name, None) if is_set else self.expected.add(name)

    def instance_of(self, kind: Known) -> Known:
        """What an annotation or an `isinstance` says."""
        if kind and kind.kind == "tuple":
            return join_all(map(self.instance_of, kind.of))
        if kind and kind.kind == "class":
            return Value("object", kind.of)
        if kind is None or kind.kind != "name":
            return None
        if not library.is_jittor(kind.of):
            return PLAIN if kind.of.startswith(_LIBRARIES) else None
        return VAR if kind.of.endswith((".Var", ".Tensor")) else Value("instance", library.usual(kind.of))

    def item_of(self, value: Known, *, is_unpacked: bool = False) -> Known:
        """What a loop over it gives."""
        if value is None or value is VAR or value is PLAIN:
            return value
        if value.kind == "pair":
            (self.pairs_taken_apart if is_unpacked else self.pairs_used_whole).add(value.of)
            return VAR
        if value.kind in ("list", "tuple"):
            return value.of if value.kind == "list" else join_all(value.of)
        if library.receiver_of(value) == "Dataset":
            return self._batch_of(value)
        return MODULE if library.holds_layers(value) else None

    def sample_of(self, subject: Value) -> Known:
        """What indexing an object of the project's gives."""
        getter = self.attribute(subject, "__getitem__") if subject.kind == "object" else None
        return self._run(getter.of[0], [subject, NUMBER], {}) if getter and getter.kind == "method" else None

    def _batch_of(self, dataset: Value) -> Known:
        if dataset.kind == "instance":
            return Value("list", VAR)
        self.loaded.update(dataset.of.lineage)
        if any(map(dataset.of.defines, ("collate_batch", "__iter__", "to_jittor", "keep_numpy_array"))):
            return None
        if not dataset.of.defines("__getitem__"):
            return Value("list", VAR)
        sample = self.sample_of(dataset)
        if sample and sample.kind == "tuple":
            return Value(
                "tuple", tuple(VAR if each in (VAR, PLAIN, NUMBER, None) else None for each in sample.of)
            )
        return Value("dict", VAR) if sample and sample.kind == "dict" else VAR if sample is VAR else None

    def call(
        self, function: Value, node: ast.Call, arguments: list[Known], keywords: Mapping[str | None, Known]
    ) -> Known:
        match function.kind:
            case "name" if function.of in _WRAPPERS:
                return arguments[0] if arguments else None
            case "name":
                if library.is_jittor(function.of):
                    self.pairs_used_whole.update(
                        each.of for each in arguments if each and each.kind == "pair"
                    )
                return library.result_of(function.of, node, arguments)
            case "member" if function.of[0].endswith(".apply") and arguments and arguments[0]:
                if library.receiver_of(function.of[1]) == "Module":
                    self._call_own(arguments[0], [MODULE], {})
                return None
            case "member":
                return library.result_of(function.of[0], node, arguments, function.of[1])
            case "instance":
                return library.output_of(function.of, arguments)
            case "plain":
                return PLAIN
        if ast.Starred in map(type, node.args):
            arguments = arguments[: list(map(type, node.args)).index(ast.Starred)]
        return self._call_own(function, arguments, keywords)

    def _call_own(
        self, function: Value, arguments: list[Known], keywords: Mapping[str | None, Known]
    ) -> Known:
        match function.kind:
            case "function":
                is_bound = "classmethod" in function.of.decorators
                return self._run(function.of, [None, *arguments] if is_bound else arguments, keywords)
            case "method":
                return self._run(function.of[0], [function.of[1], *arguments], keywords)
            case "class":
                return self._build(function.of, arguments, keywords)
            case "object":
                self.called.update(function.of.lineage)
                for name in ("__call__", "execute", "forward"):
                    method = self.attribute(function, name) if function.of.defines(name) else None
                    if method and method.kind == "method":
                        return self._call_own(method, arguments, keywords)
                return library.output_of(function.of.root, arguments) if function.of.root else None
        return None

    def _build(self, defined: Class, arguments: list[Known], keywords: Mapping[str | None, Known]) -> Value:
        defined.is_built = True
        made = Value("object", defined)
        if (start := self.attribute(made, "__init__")) and start.kind == "method":
            self._run(start.of[0], [made, *arguments], keywords)
        return made

    def _run(
        self, function: Function, arguments: Sequence[Known], keywords: Mapping[str | None, Known]
    ) -> Known:
        names = self._parameters(function, arguments, keywords)
        # Numbers and None teach nothing, and would use up the runs.
        key = tuple(None if each is NUMBER or each is NOTHING else each for each in names.values())
        if key in function.results or len(function.results) >= _MOST_RUNS or self._depth >= _DEEPEST:
            return function.results.get(key)
        function.results[key] = None
        body = Body(self, function.file, dict(zip(names, key, strict=True)), function.outer)
        if function.owner and key and key[0] and key[0].kind == "object":
            body.parent = Value("super", (function.owner, key[0]))
        self._depth += 1
        with suppress(RecursionError):
            if isinstance(function.node, ast.Lambda):
                body.returned = body.value(function.node.body)
            else:
                body.run(function.node.body)
                body.returned = body.yielded or body.returned
                if function.node.returns and not body.returned:
                    body.returned = self.instance_of(body.value(function.node.returns))
            if body.returned is not NOTHING and _TRANSPARENT.issuperset(function.decorators):
                function.results[key] = body.returned
        self._depth -= 1
        return function.results[key]

    def _parameters(
        self, function: Function, arguments: Sequence[Known], keywords: Mapping[str | None, Known]
    ) -> Names:
        taken = function.node.args
        positional = [*taken.posonlyargs, *taken.args]
        names: Names = {each.arg: keywords.get(each.arg) for each in (*positional, *taken.kwonlyargs)}
        names.update(zip((each.arg for each in positional), arguments, strict=False))
        for each in (*positional, *taken.kwonlyargs):
            if each.annotation:
                meant = Body(self, function.file, {}, function.outer).value(each.annotation)
                names[each.arg] = names[each.arg] or self.instance_of(meant)
        if None in names.values() and _is_execute(function):
            if function.guesses is None:
                function.guesses = used_as_vars(function.node)
            names.update({name: VAR for name in function.guesses if names.get(name, VAR) is None})
        return names | {each.arg: None for each in (taken.vararg, taken.kwarg) if each}


def _subject(function: Function) -> Known:
    is_plain = {"staticmethod", "classmethod"}.isdisjoint(function.decorators)
    return Value("object", function.owner) if is_plain else None


def _is_execute(function: Function) -> bool:
    name = getattr(function.node, "name", "")
    return name in ("execute", "forward") and bool(function.owner and function.owner.root)


def _of_instance(subject: Value, path: str, name: str) -> Known:
    if name in library.listed("layer_fields") and library.role(path) == "Module":
        return VAR
    return Value("member", (f"{path}.{name}", subject))
