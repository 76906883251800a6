"""Looks names up in the program's classes."""

from dataclasses import dataclass

from jtriage.replay.values import Class, External, Function, Instance, Method, Unknown, Value


@dataclass(eq=False, slots=True)
class Super:
    cls: Class
    receiver: Value


def lineage(cls: Class | External | Unknown) -> tuple[Class | External | Unknown, ...]:
    return (cls, *cls.ancestors) if isinstance(cls, Class) else (cls,)


def linearised(bases: list[Class | External | Unknown]) -> tuple[Class | External | Unknown, ...]:
    """A shared ancestor comes after all that inherit from it."""
    ancestors = [ancestor for base in bases for ancestor in lineage(base)]
    return tuple(reversed(dict.fromkeys(reversed(ancestors))))


def definer(cls: Class | External, name: str, after: Class | None = None) -> Class | None:
    """The first of the program's classes in the lineage that defines the name."""
    if isinstance(cls, External):
        return None
    ancestors = lineage(cls)
    if after and after in ancestors:
        ancestors = ancestors[ancestors.index(after) + 1 :]
    for each in ancestors:
        if isinstance(each, Class) and name in each.attrs:
            return each
    return None


def own_method(value: Value, name: str) -> Method | None:
    """A method that the program's source defines."""
    owner = definer(value.cls, name) if isinstance(value, Instance) else None
    function = owner.attrs[name] if owner else None
    return Method(value, function) if isinstance(function, Function) else None


def foreign_bases(cls: Class | External) -> tuple[str, ...]:
    if isinstance(cls, External):
        return (cls.name,)
    return tuple(ancestor.name for ancestor in cls.ancestors if isinstance(ancestor, External))
