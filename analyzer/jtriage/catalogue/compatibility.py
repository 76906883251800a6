"""What stands in the way of a set-up, and what is known to work. docs/compatibility.md says how it is known.

    known = Compatibility(load_rulebook().rules.values())
    known.obstacles(Setup(os="linux", jittor="1.3.11.0", compiler="g++ 15"))

The rules say which conditions stop Jittor. The tables of rules/facts/ settle those conditions, and the cells
of matrix.json say which combinations were tried.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from types import MappingProxyType
from typing import Any, Literal, NamedTuple, Protocol

import msgspec

from jtriage.catalogue.support import TABLE_FACTS, Row, holds, looked_up, releases_of, toolkit_of
from jtriage.catalogue.tables import document, table
from jtriage.model.observed import Environment
from jtriage.model.versions import satisfies

Basis = Literal["measured", "source", "reported"]
BASES: tuple[Basis, ...] = ("measured", "source", "reported")  # the strongest first
Pair = tuple[str, str]
#: The axes that interact, each with the fact that stands in where no cell covers them.
PAIRS: Mapping[Pair, str | None] = {
    ("os", "jittor"): None,
    ("jittor", "python"): "python_supported",
    ("jittor", "numpy"): "numpy_supported",
    ("python", "numpy"): None,
    ("jittor", "compiler"): "compiler_builds_jittor",
    ("jittor", "nvcc"): None,
    ("jittor", "cudnn"): "cudnn_supported",
    ("jittor", "arch"): None,
    ("nvcc", "compiler"): "compiler_supported",
    ("nvcc", "arch"): "arch_supported",
    ("nvcc", "driver_cuda"): "driver_supported",
}
#: The column of releases.toml or of toolkits.toml that each fact is read from.
_RELEASE_COLUMNS = {
    "python_supported": "python",
    "numpy_supported": "numpy",
    "cudnn_supported": "cudnn",
    "compiler_builds_jittor": "max_gcc",
    "arch_targeted": "arch_caps",
}
_TOOLKIT_COLUMNS = {"arch_supported": "arch", "compiler_supported": "max_gcc", "driver_supported": "driver"}
_NONE: Mapping[str, str] = MappingProxyType({})


class Setup(NamedTuple):
    """None is unknown. A version may be partial, as "3.9" is."""

    os: str | None = None  # linux, windows, macos
    jittor: str | None = None
    python: str | None = None
    numpy: str | None = None
    compiler: str | None = None  # "g++ 12", "clang 14.0.6", "cl 19.29"
    #: False for a build for the CPU, in which the axes below do not count. Naming an nvcc implies True.
    cuda: bool | None = None
    nvcc: str | None = None
    cudnn: str | None = None
    arch: int | None = None
    driver_cuda: str | None = None  # the newest CUDA that the driver runs, as nvidia-smi shows it

    @classmethod
    def of(cls, environment: Environment) -> "Setup":
        """Of several cards, the oldest is taken."""
        facts = environment.as_facts()
        facts |= {"compiler": environment.compiler, "arch": min(environment.archs, default=None)}
        return cls(*map(facts.get, cls._fields))


class Workaround(NamedTuple):
    variables: Mapping[str, str]
    basis: Basis


class Obstacle(NamedTuple):
    cause: str
    basis: Basis
    #: The fields of Setup that bring it about. Changing one of them may clear it.
    axes: tuple[str, ...]
    workaround: Workaround | None = None


class Cell(msgspec.Struct, frozen=True):
    """A row of matrix.json. With no cause, the combination works."""

    given: dict[str, Any]
    basis: Basis
    cause: str | None = None
    #: With these variables set, the cause is gone.
    workaround: dict[str, str] = {}


class RuleLike(Protocol):
    """What is read of a rule. The rules themselves lie in a package above this one."""

    @property
    def id(self) -> str: ...
    @property
    def severity(self) -> str: ...
    @property
    def affects(self) -> str | None: ...
    @property
    def applies(self) -> Row | None: ...
    @property
    def matches(self) -> Sequence[Any]: ...


class _Claim(NamedTuple):
    """A rule's statement that Jittor fails under these conditions."""

    cause: str
    given: Row
    affects: str | None


class Compatibility:
    def __init__(self, rules: Iterable[RuleLike]) -> None:
        self._claims = [claim for rule in rules for claim in _claims_of(rule)]

    def obstacles(self, setup: Setup, variables: Mapping[str, str] = _NONE) -> list[Obstacle]:
        """What is known to stop this set-up, less what these environment variables get round."""
        facts, found = _facts(setup), []
        for claim in self._claims:
            if all(holds(facts, fact, wanted, claim.affects) for fact, wanted in claim.given.items()):
                found.append(Obstacle(claim.cause, _basis_of(claim, facts), _axes(claim.given)))
        for cell in _cells_for(facts):
            if cell.cause:
                workaround = Workaround(cell.workaround, cell.basis) if cell.workaround else None
                found.append(Obstacle(cell.cause, cell.basis, _axes(cell.given), workaround))
        return [each for each in _merged(found) if not _gets_round(variables, each)]

    def undecided(self, setup: Setup) -> list[Obstacle]:
        """What the rules can neither show nor rule out until more is known, such as the card."""
        facts = _facts(setup)
        met = {each.cause for each in self.obstacles(setup)}
        return _merged(
            Obstacle(claim.cause, _basis_of(claim, facts), _axes(claim.given))
            for claim in self._claims
            if claim.cause not in met and _is_open(claim, facts)
        )

    def pairs(self, setup: Setup, variables: Mapping[str, str] = _NONE) -> dict[Pair, Basis | None]:
        """For each pair that the set-up names, how it is known to work; None if it fails or nobody tried."""
        facts = _facts(setup)
        blocked = [set(each.axes) - {"cuda"} for each in self.obstacles(setup, variables)]
        working = [cell for cell in _cells_for(facts) if not cell.cause or _sets(variables, cell.workaround)]
        found: dict[Pair, Basis | None] = {}
        for pair, fact in PAIRS.items():
            if all(axis in facts for axis in pair):
                bases = [cell.basis for cell in working if set(pair) <= set(_axes(cell.given))]
                bases += [_column_basis(fact, facts)] if fact and facts.get(fact) else []
                fails = any(axes <= set(pair) or axes - {"os"} == set(pair) for axes in blocked)
                found[pair] = None if fails else min(bases, key=BASES.index, default=None)
        return found


def values(axis: str) -> tuple[Any, ...]:
    """Every value of a field of Setup that the tables know, oldest first."""
    toolkits = tuple(row["version"] for row in table("toolkits")["toolkit"])
    derived = {
        "cuda": (False, True),
        "nvcc": toolkits,
        "driver_cuda": toolkits,
        "arch": tuple(map(int, table("gpus")["arch"])),
    }
    return derived.get(axis) or tuple(document("matrix")["axes"][axis])


def numpy_for(python: str) -> str | None:
    """The newest NumPy 1 that has a wheel for this Python."""
    wheels = document("matrix")["numpy1"].items()
    return next((numpy for version, numpy in wheels if satisfies(python, version)), None)


def whole_builds() -> list[tuple[Setup, Mapping[str, str]]]:
    """The set-ups, with their variables, in which Jittor was built and passed its self-test."""
    return [(Setup(**row["setup"]), row.get("variables", {})) for row in document("matrix")["build"]]


_CUDA_AXES = ("nvcc", "cudnn", "arch", "driver_cuda")
_AXIS_OF = {"compiler_version": "compiler"}
_DECIDABLE = frozenset({*Setup._fields, *_AXIS_OF, *TABLE_FACTS})


def _tables() -> Row:
    return {name: table(name) for name in ("releases", "toolkits")}


@lru_cache(maxsize=4096)
def _facts(setup: Setup) -> Row:
    """By the names that conditions use, and only what is known."""
    name, _, version = (setup.compiler or "").partition(" ")
    facts = setup._asdict() | {"compiler": name, "compiler_version": version}
    facts["arch"] = setup.arch and (setup.arch,)
    if setup.cuda is False:
        facts |= dict.fromkeys(_CUDA_AXES)
    elif setup.nvcc:
        facts["cuda"] = True
    facts |= looked_up(facts, _tables())
    return {fact: value for fact, value in facts.items() if value not in (None, "")}


def _claims_of(rule: RuleLike) -> Iterator[_Claim]:
    """Those on the set-up alone, and not on what only a live machine shows."""
    stated = [
        match.given
        for match in rule.matches
        if match.on_environment and (match.severity or rule.severity) == "error"
    ]
    if rule.affects and rule.applies is not None:
        stated = [{**each, "jittor": "affected"} for each in (rule.applies, *stated)]
    return (_Claim(rule.id, given, rule.affects) for given in stated if given and set(given) <= _DECIDABLE)


def _is_open(claim: _Claim, facts: Row) -> bool:
    answers = [holds(facts, fact, wanted, claim.affects) for fact, wanted in claim.given.items()]
    unknown = {axis for axis in _axes(claim.given) if axis not in facts}
    on_cpu = facts.get("cuda") is False and unknown.intersection(_CUDA_AXES)
    return False not in answers and bool(unknown) and not on_cpu


def _axes(given: Row) -> tuple[str, ...]:
    facts = {source for fact in given for source in TABLE_FACTS.get(fact, (fact,))}
    axes = {_AXIS_OF.get(fact, fact) for fact in facts}
    return tuple(axis for axis in Setup._fields if axis in axes)


def _basis_of(claim: _Claim, facts: Row) -> Basis:
    """A range of releases was read in Jittor's history. A rule's other conditions come from reports."""
    bases = [_column_basis(fact, facts) for fact in claim.given if fact in TABLE_FACTS]
    return max(bases, key=BASES.index, default="source" if claim.affects else "reported")


def _column_basis(fact: str, facts: Row) -> Basis:
    if fact in _TOOLKIT_COLUMNS:
        toolkit = toolkit_of(facts.get("nvcc"), _tables())
        bases = [toolkit["basis"][_TOOLKIT_COLUMNS[fact]]] if toolkit else []
    else:
        rows = releases_of(facts.get("jittor"), _tables())
        bases = [row["basis"].get(_RELEASE_COLUMNS.get(fact), "reported") for row in rows]
    # A measured limit says more than the cells that were tried, except that every architecture was tried.
    bases += [] if fact == "arch_supported" else ["source"]
    basis: Basis = max(bases, key=BASES.index, default="reported")
    return basis


def _merged(obstacles: Iterable[Obstacle]) -> list[Obstacle]:
    """One for each cause, with the best basis and workaround that any has."""
    by_cause: dict[str, list[Obstacle]] = {}
    for each in sorted(obstacles, key=lambda each: BASES.index(each.basis)):
        by_cause.setdefault(each.cause, []).append(each)
    return [
        alike[0]._replace(workaround=next((each.workaround for each in alike if each.workaround), None))
        for alike in by_cause.values()
    ]


def _gets_round(variables: Mapping[str, str], obstacle: Obstacle) -> bool:
    return obstacle.workaround is not None and _sets(variables, obstacle.workaround.variables)


def _sets(variables: Mapping[str, str], wanted: Mapping[str, str]) -> bool:
    return bool(wanted) and all(value in variables.get(name, "") for name, value in wanted.items())


@cache
def _cells_by_facts() -> dict[tuple[str, ...], list[Cell]]:
    grouped: dict[tuple[str, ...], list[Cell]] = {}
    for cell in msgspec.convert(document("matrix")["cell"], list[Cell]):
        grouped.setdefault(tuple(cell.given), []).append(cell)
    return grouped


def _cells_for(facts: Row) -> list[Cell]:
    return [cell for names in _cells_by_facts() for cell in _covering(names, tuple(map(facts.get, names)))]


@lru_cache(maxsize=8192)
def _covering(names: tuple[str, ...], stated: tuple[Any, ...]) -> list[Cell]:
    """A search asks about many set-ups, which share few pairs."""
    facts = dict(zip(names, stated, strict=True))
    cells = _cells_by_facts()[names]
    return [cell for cell in cells if all(holds(facts, fact, wanted) for fact, wanted in cell.given.items())]
