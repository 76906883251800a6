"""One row of the operator table."""

from collections.abc import Callable
from typing import NamedTuple

from jtriage.engine.attributes import Attr
from jtriage.engine.graph import Var

MAX_INPUTS = 512


class Operator(NamedTuple):
    name: str
    #: Takes the inputs by position and the attrs by name.
    build: Callable[..., Var | tuple[Var, ...]]
    #: The inputs' names; `bias?` is optional and `extras*` stands for any number.
    inputs: str
    attrs: tuple[Attr, ...] = ()

    def takes(self, count: int) -> bool:
        names = self.inputs.split()
        least = sum(not name.endswith(("?", "*")) for name in names)
        return least <= count <= (MAX_INPUTS if "*" in self.inputs else len(names))
