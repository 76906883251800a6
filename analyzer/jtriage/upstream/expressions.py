"""Writes a size as the author would have, from the names that are at hand."""

import ast
import re
from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

from jtriage.replay.values import Class, External, Instance, Layer, Number, Shape, Site, Tensor, Value
from jtriage.upstream.code import bracketed, references
from jtriage.upstream.definitions import Definitions
from jtriage.upstream.problem import Problem
from jtriage.upstream.sizes import Term, are_kin, formula, history, key

_MOST_ITEMS = 8
#: A replay keeps the options in its attributes, which the real one does not have.
_PARSER = External("argparse.ArgumentParser")
_LONGEST = 60
_COUNT = re.compile(r"^len\(.*(kernel|size|window|branch|conv|scale|rate)|depth|layers|heads")
_MULTIPLE = re.compile(r"(?:(\d+) ?\* ?)?([^\s*+/()-]+?)(?: ?\* ?(\d+))?")


class Name(NamedTuple):
    """A variable, an attribute, a setting or the size of an axis."""

    text: str
    value: int


class Phrase(NamedTuple):
    text: str
    #: How many bare numbers it has in place of sizes that have no name there.
    bare: int = 0


class Vocabulary:
    """The numbers that can be named at a place."""

    def __init__(self, problem: Problem, site: Site) -> None:
        self._problem, self._site = problem, site
        self._variables = problem.variables(site)
        self._quote = "'" if re.search(r"\['\w+'\]", "".join(problem.code[site.file].lines)) else '"'
        self._uses_size = any(".size(" in line for line in problem.code[site.file].lines)
        # A function does not reach for the script's data.
        named = [
            each
            for each in self._variables.items()
            if each[0] in site.scope.variables or not isinstance(each[1], Tensor)
        ]
        self._defined = Definitions(site)
        found = [name for text, value in named if text != "_" for name in self._names(text, value, 2)]
        found = [name for name in found if self._defined.allow(name.text)]
        self.names = sorted(found, key=lambda name: self._remoteness(name.text))

    def _remoteness(self, text: str) -> tuple[bool, int]:
        return text not in self._site.scope.variables, text.count(".") + text.count("[")

    def _names(self, text: str, value: Value, depth: int) -> Iterator[Name]:
        if isinstance(value, int) and not isinstance(value, bool):
            yield Name(text, value)
        elif isinstance(value, Tensor) and text.isidentifier():
            yield from (Name(self.axis(text, axis, value), size) for axis, size in enumerate(value.sizes()))
        elif depth:
            if isinstance(value, list | tuple) and not isinstance(value, Shape):
                yield Name(f"len({text})", len(value))
            for suffix, part in self._parts(text, value):
                yield from self._names(text + suffix, part, depth - 1)

    def _parts(self, text: str, value: Value) -> list[tuple[str, Value]]:
        if isinstance(value, dict):
            keys = [each for each in value if isinstance(each, str) and each.isidentifier()]
            return [(f"[{self._quote}{each}{self._quote}]", value[each]) for each in keys]
        if isinstance(value, list | tuple) and len(value) <= _MOST_ITEMS:
            return [(f"[{-1 if 1 < at == len(value) - 1 else at}]", each) for at, each in enumerate(value)]
        if isinstance(value, Instance) and value.cls == _PARSER:
            return []
        is_held = isinstance(value, Class) and text in self._site.scope.variables
        if is_held or (isinstance(value, Instance) and (text == "self" or not isinstance(value, Layer))):
            attrs = {**getattr(getattr(value, "cls", None), "attrs", {}), **value.attrs}
            return [(f".{name}", each) for name, each in attrs.items() if name.isidentifier()]
        return []

    def axis(self, text: str, axis: int, tensor: Tensor) -> str:
        return f"{text}.size({axis})" if self._uses_size and tensor.is_var else f"{text}.shape[{axis}]"

    def kin(self, size: int) -> str | None:
        """A name for that very size. Of the axes that have it, the nearest."""
        found = [name for name in self.names if are_kin(name.value, size)]
        order = [key(link) for link in history(size)]
        nearest = sorted(found, key=lambda name: (is_measured(name.text), key(name.value) not in order))
        return nearest[0].text if nearest else None

    def equal(self, size: int) -> str | None:
        return next((name.text for name in self.names if name.value == size), None)

    def phrase(self, term: Term) -> Phrase:
        """The formula of a size from elsewhere in the program, in the words of this place."""
        size = term.size
        if named := self.kin(size):
            return Phrase(named)
        if own := self._written_here(size):
            return Phrase(own)
        if term.operator == "=":
            return self.phrase(term.parts[0])
        parts = (
            self._addends(term)
            if term.operator == "+"
            else [part for part in term.parts if term.operator != "*" or part.size != 1]
        )
        phrases = [self.phrase(part) for part in parts]
        texts = [each.text for each in phrases]
        text = _sum(texts, self._count) if term.operator == "+" else _joined(term.operator, texts)
        if text and len(text) <= _LONGEST:
            return Phrase(text, sum(each.bare for each in phrases))
        return Phrase(str(int(size)), bare=int(not self._is_coefficient(size)))

    def _addends(self, term: Term) -> list[Term]:
        """With a concatenation of concatenations as one."""
        nested = [
            part.operator == "+" and not self.kin(part.size) and not getattr(part.size, "site", None)
            for part in term.parts
        ]
        return [
            each
            for part, inner in zip(term.parts, nested, strict=True)
            for each in (self._addends(part) if inner else [part])
        ]

    def _count(self, count: int) -> str:
        counts = [name.text for name in self.names if name.value == count and _COUNT.search(name.text)]
        return counts[0] if counts else str(count)

    def _written_here(self, size: int) -> str | None:
        if isinstance(size, Number) and size.site and size.site.scope is self._site.scope:
            node = size.site.node
            if isinstance(node, ast.BinOp | ast.Call | ast.Subscript | ast.IfExp):
                links = [link for term, _ in formula(size).walk() if isinstance(link := term.size, Number)]
                named = [link for link in links if link.site and link.site.scope is self._site.scope]
                text = self._problem.text(size.site)
                if all(map(self._still_holds, named)) and all(map(self._defined.allow, references(text))):
                    return text
        return None

    def _still_holds(self, link: Number) -> bool:
        node = link.site and link.site.node
        return not isinstance(node, ast.Name) or self._variables.get(node.id) == link

    def _is_coefficient(self, size: int) -> bool:
        if not isinstance(size, Number):
            return True
        site = size.site
        return bool(site and isinstance(self._problem.code[site.file].parent(site.node), ast.BinOp))


def is_measured(text: str) -> bool:
    return ".shape[" in text or ".size(" in text


def _joined(operator: str, texts: list[str]) -> str:
    if len(texts) < 2:
        return "".join(texts)
    least = 3 if operator == "//" else 4 if operator == "**" else 2
    divided = [3 if "/" in text else least for text in texts[1:]]
    return f" {operator} ".join(map(bracketed, texts, [4 if operator == "**" else 2, *divided]))


def _sum(texts: list[str], written: Callable[[int], str]) -> str:
    """`base * 2 + base` is `base * 3`."""
    counts = Counter[str]()
    for text in texts:
        found = _MULTIPLE.fullmatch(text)
        if found and not found[2].isdigit():
            counts[found[2]] += int(found[1] or 1) * int(found[3] or 1)
        else:
            counts[text] += 1
    if list(counts) == ["1"]:
        return written(counts["1"])
    return " + ".join(
        text if count == 1 else f"{bracketed(text, 2)} * {written(count)}" for text, count in counts.items()
    )
