"""The ways in which a function's arguments make an op."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from jtriage.engine.calls.arguments import EXTRA, Argument, UnreadableError, is_sequence
from jtriage.engine.operators import OPERATORS
from jtriage.model.ops import Operand


class Request(NamedTuple):
    """An op whose inputs and attrs are still as the program gave them."""

    op: str
    inputs: Sequence[Argument]
    attrs: Mapping[str, Any]


#: Raises UnreadableError.
Form = Callable[[list[Argument]], Request]


def named(arguments: Sequence[Argument]) -> dict[str, Any]:
    return {each.name: each.value for each in arguments if each.name != EXTRA and each.value is not None}


def var(argument: Argument) -> Operand:
    if not isinstance(argument.value, Operand):
        raise UnreadableError
    return argument.value


def plain(op: str, renamed: Mapping[str, str] | None = None, **fixed: object) -> Form:
    """The op's inputs come first, and its optional inputs and attrs go by the names of the parameters.

    Parameters that the op does not have are dropped.
    """
    names = renamed or {}

    def form(arguments: list[Argument]) -> Request:
        operator = OPERATORS[op]
        inputs = operator.inputs.split()
        count = sum(not name.endswith(("?", "*")) for name in inputs)
        rest = arguments[count:]
        optional = [each for each in rest if f"{each.name}?" in inputs and each.value is not None]
        given = {names.get(name, name): value for name, value in named(rest).items()}
        attrs = {
            attr.name: given[name]
            for attr in operator.attrs
            for name in (attr.name, attr.alias)
            if name in given
        }
        return Request(op, [*arguments[:count], *optional], {**attrs, **fixed})

    return form


def demanding(form: Form, **tests: Callable[[object], bool]) -> Form:
    """For arguments that the op could read, but on which Jittor's Python fails."""

    def checked(arguments: list[Argument]) -> Request:
        if not all(tests[name](value) for name, value, _ in arguments if name in tests):
            raise UnreadableError
        return form(arguments)

    return checked


def reflected(form: Form) -> Form:
    return lambda arguments: form(arguments[::-1])


def spread(arguments: Sequence[Argument]) -> list[Argument]:
    """What `*args` took: several arguments, or one list of them."""
    extra = [each for each in arguments if each.name == EXTRA]
    return extra[0].items() if len(extra) == 1 and is_sequence(extra[0].value) else extra


def with_sizes(op: str, name: str = "shape") -> Form:
    """A Var, and then sizes."""
    return lambda arguments: Request(op, arguments[:1], {name: [each.value for each in spread(arguments)]})


def of_list(op: str) -> Form:
    """A list of Vars, and then attrs."""
    return lambda arguments: Request(op, arguments[0].items(), named(arguments[1:]))
