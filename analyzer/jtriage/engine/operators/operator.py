"""One row of the operator table: all that the engine knows of an op."""

from collections.abc import Callable
from typing import Any

from msgspec import Struct

from jtriage.engine.attributes import Attr
from jtriage.engine.graph import Var
from jtriage.model.ops import Operand

MAX_INPUTS = 512


class Call(Struct, frozen=True):
    """An op that holds only numbers, parsed expressions and names of ours, with its defaults filled in."""

    name: str
    inputs: tuple[Operand, ...]
    attrs: tuple[tuple[str, Any], ...]


class Operator(Struct, frozen=True):
    name: str
    #: Takes the inputs by position and the attrs by name.
    build: Callable[..., Var | tuple[Var, ...]]
    #: The inputs' names; `bias?` is optional and `extras*` stands for any number.
    inputs: str
    #: The op in Jittor, on inputs x0, x1, ...: a template, or a function that gives one. Its last line is
    #: the result. Its fields are the attrs, `name`, and all `inputs`, the `rest` after x0, or the `last`.
    spelling: str | Callable[[Call], str]
    attrs: tuple[Attr, ...] = ()
    #: Its inputs are NumPy arrays, so they may have a dtype that no Var has.
    from_numpy: bool = False
    #: It compares a model's output, which comes first, with a target.
    loss: bool = False

    def takes(self, count: int) -> bool:
        names = self.inputs.split()
        least = sum(not name.endswith(("?", "*")) for name in names)
        return least <= count <= (MAX_INPUTS if "*" in self.inputs else len(names))

    def statements(self, call: Call) -> list[str]:
        names = [f"x{position}" for position in range(len(call.inputs))]
        fields = {
            attr.name: attr.spell(value) for attr, (_, value) in zip(self.attrs, call.attrs, strict=True)
        }
        template = self.spelling if isinstance(self.spelling, str) else self.spelling(call)
        inputs, rest, last = (", ".join(some) for some in (names, names[1:], names[-1:]))
        return template.format(name=self.name, inputs=inputs, rest=rest, last=last, **fields).split("\n")
