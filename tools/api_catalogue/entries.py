"""What a name of Jittor can stand for, while a release is being read."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Function:
    """A method's signatures include its receiver."""

    signatures: tuple[str, ...]
    native: bool = False


@dataclass(eq=False)
class Namespace:
    """A module or a class."""

    path: str
    is_class: bool = False
    names: dict[str, "Entry"] = field(default_factory=dict)
    bases: list["Entry"] = field(default_factory=list)
    exported: list[str] | None = None

    def find(self, name: str) -> "Entry | None":
        inherited = (base.find(name) for base in self.bases if isinstance(base, Namespace))
        return self.names.get(name) or next(filter(None, inherited), None)


@dataclass(frozen=True)
class Value:
    """Anything else. A `field` is set on an instance, and an `instance` is of one of Jittor's classes."""

    kind: str = "value"
    of: Namespace | None = None


Entry = Function | Namespace | Value
