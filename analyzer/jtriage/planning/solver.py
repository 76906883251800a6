"""Finds the set-up with no known obstacle that is the least change from what a machine has."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import product
from typing import Literal, NamedTuple

from jtriage.catalogue.compatibility import Compatibility, Obstacle, Setup, values
from jtriage.catalogue.releases import download_for
from jtriage.model.versions import satisfies, span
from jtriage.planning.book import choices
from jtriage.planning.machine import Machine, series

Source = Literal["kept", "pip", "apt", "conda", "download", "system", "off"]
Variables = tuple[tuple[str, str], ...]
_NEVER = 10**9


class Target(NamedTuple):
    """A set-up, and where each part of it comes from. A kept part may be unknown."""

    setup: Setup
    jittor: Source
    python: Source
    compiler: Source
    toolkit: Source
    variables: Mapping[str, str]
    new_driver: bool

    @property
    def needs_conda(self) -> bool:
        return "conda" in (self.python, self.compiler, self.toolkit)


class _Option(NamedTuple):
    """One way to have a part. `setup` holds the axes that it settles."""

    cost: int
    source: Source
    setup: Setup
    variables: Variables = ()


class Solver:
    """The parts are chosen for one release at a time, since only the toolkit and the compiler interact."""

    def __init__(self, known: Compatibility) -> None:
        self.known = known
        self.solve = lru_cache(maxsize=64)(self._solve)
        self._look_up = lru_cache(maxsize=65536)(self._look_up_anew)
        self._risks = lru_cache(maxsize=256)(self._risks_anew)

    def _solve(self, machine: Machine, *, new_driver: bool = False) -> Target | None:
        best: Target | None = None
        least = _NEVER
        for release in sorted(self._releases(machine), key=_cost):
            if release.cost >= least:
                break
            pythons = self._cheapest(machine, self._pythons(machine, release))
            for offered in (
                sorted(_toolkits(machine, release.setup, new_driver), key=_cost) if pythons else ()
            ):
                if release.cost + min(map(_cost, pythons)) + offered.cost >= least:
                    break
                for cost, parts in self._completions(machine, pythons, offered):
                    if release.cost + cost < least:
                        target = _joined(machine, release, *parts, new_driver)
                        if self._works(machine, target):
                            best, least = target, release.cost + cost
        return best

    def _works(self, machine: Machine, target: Target) -> bool:
        """The parts were judged apart. This asks about the whole."""
        return not _unexcused(machine, self.known.obstacles(target.setup, target.variables), target.setup)

    def hindrances(self, machine: Machine) -> set[str]:
        """The causes that stand between this machine and the releases that it might use."""
        found: set[str] = set()
        for jittor in values("jittor"):
            if machine.accepts(jittor):
                base = Setup(machine.system, jittor, compiler=choices().system_compilers.get(machine.system))
                toolkits = [each.setup for each in _toolkits(machine, base, new_driver=False)]
                for setup in toolkits or [base._replace(cuda=machine.gpu, arch=machine.has.arch)]:
                    found |= {each.cause for each in self._look_up(setup)[0] if not each.workaround}
        return found

    def _releases(self, machine: Machine) -> Iterator[_Option]:
        cost, has = choices().cost, machine.has
        newest_first = [each for each in values("jittor")[::-1] if machine.accepts(each)]
        kept = None if machine.described or "jittor" in machine.broken else presumed_release(has.jittor)
        if kept and machine.accepts(kept):
            yield from self._judged(machine, _Option(0, "kept", Setup(machine.system, kept)))
        if "jittor" in machine.broken and is_exact(has.jittor) and machine.accepts(has.jittor):
            yield from self._judged(machine, _Option(cost["jittor"] // 2, "pip", Setup(has.os, has.jittor)))
        for rank, jittor in enumerate(newest_first):
            if jittor != kept:
                setup = Setup(machine.system, jittor)
                risks = self._risks(setup) if has.arch is None and machine.gpu is not False else 0
                price = cost["jittor"] + cost["older"] * rank + cost["risk"] * risks
                yield from self._judged(machine, _Option(price, "pip", setup))

    def _completions(
        self, machine: Machine, pythons: list[_Option], offered: _Option
    ) -> list[tuple[int, tuple[_Option, _Option, _Option]]]:
        found = []
        for toolkit in self._judged(machine, offered):
            for python, compiler in product(pythons, self._cheapest(machine, _compilers(machine, toolkit))):
                # A compiler of conda's does not look in the system's folders for Python's headers.
                if compiler.source == "conda" and python.source == "kept" and not machine.conda:
                    continue
                parts = (python, compiler, toolkit)
                lacks_conda = not machine.has_conda and any(part.source == "conda" for part in parts)
                found.append((sum(map(_cost, parts)) + lacks_conda * choices().cost["conda"], parts))
        return sorted(found, key=lambda each: each[0])

    def _pythons(self, machine: Machine, release: _Option) -> Iterator[_Option]:
        cost, has = choices().cost, machine.has
        if not machine.described and "python" not in machine.broken and self._fits_python(machine, release):
            setup = release.setup._replace(python=has.python)
            if has.numpy:
                yield _Option(0, "kept", setup._replace(numpy=has.numpy))
            if not satisfies(has.numpy, "<2"):
                yield _Option(cost["numpy"] if has.numpy else 0, "kept", setup._replace(numpy="1"))
        own = [series(has.python)] if has.python and "python" not in machine.broken else []
        offered = [each for each in own if each in values("python")] + list(choices().pythons)
        for rank, python in enumerate(dict.fromkeys(offered)):
            price = cost["environment"] + (0 if [python] == own else cost["python"] + rank)
            if [python] == own or not satisfies(has.python, python):
                yield _Option(price, "conda", release.setup._replace(python=python, numpy="1"))

    def _fits_python(self, machine: Machine, release: _Option) -> bool:
        """An unknown Python is kept only under a release that takes every one that NumPy 1 does."""
        if machine.has.python or release.source == "kept":
            return True
        pythons = [each for each in values("python") if not self._look_up(Setup(python=each, numpy="1"))[0]]
        return not any(self._look_up(release.setup._replace(python=each))[0] for each in pythons)

    def _cheapest(self, machine: Machine, offered: Iterator[_Option]) -> list[_Option]:
        """The best that works from each source."""
        best: dict[Source, _Option] = {}
        for option in offered:
            if option.source not in best or option.cost < best[option.source].cost:
                for each in self._judged(machine, option):
                    best[each.source] = min(best.get(each.source, each), each, key=_cost)
        return list(best.values())

    def _judged(self, machine: Machine, option: _Option) -> list[_Option]:
        """The option with the price of its workarounds and its doubts, or nothing if it is known to fail."""
        obstacles, cost = self._look_up(option.setup)
        variables: list[tuple[str, str]] = []
        for obstacle in _unexcused(machine, obstacles, option.setup):
            wanted = obstacle.workaround.variables if obstacle.workaround else {}
            if not wanted or not wanted.keys() <= choices().workaround_cost.keys():
                return []
            variables += wanted.items()
            cost += sum(choices().workaround_cost[name] for name in wanted)
        return [option._replace(cost=option.cost + cost, variables=tuple(variables))]

    def _look_up_anew(self, setup: Setup) -> tuple[list[Obstacle], int]:
        """The obstacles, and how far the set-up is from being all measured."""
        if setup.driver_cuda and setup.jittor:
            # A driver concerns the toolkit alone, and far fewer set-ups differ in the rest.
            rest, doubt = self._look_up(setup._replace(driver_cuda=None))
            own, more = self._look_up(Setup(setup.os, nvcc=setup.nvcc, driver_cuda=setup.driver_cuda))
            return list({each.cause: each for each in (*own, *rest)}.values()), doubt + more
        obstacles = self.known.obstacles(setup)
        if not all(each.workaround for each in obstacles):
            return obstacles, 0
        variables = {
            k: v for each in obstacles if each.workaround for k, v in each.workaround.variables.items()
        }
        bases = self.known.pairs(setup, variables).values()
        return obstacles, sum(choices().doubt[basis or "unknown"] for basis in bases)

    def _risks_anew(self, setup: Setup) -> int:
        """How many faults of this release wait for some card."""
        return sum({"arch", "jittor"} <= set(each.axes) for each in self.known.undecided(setup))


def _cost(option: _Option) -> int:
    return option.cost


def _unexcused(machine: Machine, obstacles: list[Obstacle], setup: Setup) -> list[Obstacle]:
    """What was tried on the machine counts only while the parts that were tried stay."""
    return [
        each
        for each in obstacles
        if each.cause not in machine.excused
        or any(getattr(setup, axis) != getattr(machine.has, axis) for axis in each.axes)
    ]


def is_exact(jittor: str | None) -> bool:
    versions = span(jittor or "")
    return versions is not None and versions.low == versions.high


def presumed_release(jittor: str | None) -> str | None:
    """Where the release is not known exactly, it is taken to be the newest that it can be."""
    if is_exact(jittor):
        return jittor
    return next((each for each in values("jittor")[::-1] if satisfies(each, jittor or ">=0")), None)


def _toolkits(machine: Machine, release: Setup, new_driver: bool) -> Iterator[_Option]:
    cost, has = choices().cost, machine.has
    driver = None if new_driver else has.driver_cuda
    card = release._replace(cuda=True, arch=has.arch, driver_cuda=driver)
    # With a toolkit and no driver, Jittor aborts on import.
    if has.cuda and "toolkit" not in machine.broken and machine.gpu is not False:
        yield _Option(0, "kept", card._replace(nvcc=has.nvcc, cudnn=has.cudnn))
    if machine.gpu is None:
        yield _Option(0, "kept", release)
        return
    if not machine.gpu:
        is_off = has.cuda is False or machine.system == "macos"
        yield _Option(0 if is_off else cost["off"], "kept" if is_off else "off", release._replace(cuda=False))
        return
    # A card that is too old for the usual driver's toolkit has an older driver.
    older = [each for each in values("driver_cuda")[::-1] if satisfies(each, f"<={choices().usual_driver}")]
    downloads = [
        download_for(machine.system, each, release.jittor) for each in ([driver] if driver else older)
    ]
    for rank, (nvcc, cudnn) in enumerate(
        dict.fromkeys((each.cuda, each.cudnn) for each in downloads if each)
    ):
        in_use = satisfies(has.nvcc, nvcc) and satisfies(has.cudnn, cudnn) and not new_driver
        if not in_use and (rank == 0 or (rank == 1 and (has.arch or 99) < 50)):
            price = cost["download"] + (0 if has.driver_cuda else cost["unknown_driver"])
            yield _Option(price, "download", card._replace(nvcc=nvcc, cudnn=cudnn))
    for rank, nvcc in enumerate(choices().conda_toolkits if machine.system == "linux" else ()):
        # Within one major version an older driver is not known to work.
        if satisfies(driver or choices().usual_driver, f">={nvcc}") or satisfies(has.nvcc, nvcc):
            setup = card._replace(nvcc=nvcc, cudnn=choices().conda_cudnn)
            yield _Option(cost["toolkit"] + rank, "conda", setup)


def _compilers(machine: Machine, toolkit: _Option) -> Iterator[_Option]:
    cost, own, setup = choices().cost, machine.has.compiler, toolkit.setup
    setup = Setup(setup.os, setup.jittor, cuda=setup.cuda, nvcc=setup.nvcc)
    usable = "compiler" not in machine.broken
    if usual := choices().system_compilers.get(machine.system):
        if usable and (own or not machine.described):
            yield _Option(0, "kept", setup._replace(compiler=own or usual))
        if not (own and usable and own.split()[0] == usual.split()[0]):
            yield _Option(cost["compiler"], "system", setup._replace(compiler=usual))
        return
    if usable and (own or (not machine.described and toolkit.source in ("kept", "off"))):
        yield _Option(0, "kept", setup._replace(compiler=own))
    if setup.cuda and not setup.nvcc:
        return
    major = _major_of_gcc(own)
    # Where a compiler that the tables accept has failed under nvcc, a newer one will not do.
    ceiling = major if major and major >= 9 and not usable else 99
    for rank, compiler in enumerate(choices().apt_compilers):
        version = _major_of_gcc(compiler) or 0
        in_reach = major is None or 0 < major - version <= choices().apt_reach
        if in_reach and machine.root is not False and machine.apt is not False:
            unsure = cost["unknown_root"] if machine.root is None else 0
            yield _Option(cost["compiler"] + unsure + rank, "apt", setup._replace(compiler=compiler))
    for rank, compiler in enumerate(choices().conda_compilers):
        if major != (version := _major_of_gcc(compiler) or 0) and version < ceiling:
            yield _Option(cost["conda_compiler"] + rank, "conda", setup._replace(compiler=compiler))


def _major_of_gcc(compiler: str | None) -> int | None:
    name, _, version = (compiler or "").partition(" ")
    major = version.partition(".")[0]
    return int(major) if name == "g++" and major.isdecimal() else None


def _joined(
    machine: Machine, release: _Option, python: _Option, compiler: _Option, toolkit: _Option, new_driver: bool
) -> Target:
    setup = toolkit.setup._replace(
        python=python.setup.python, numpy=python.setup.numpy, compiler=compiler.setup.compiler
    )
    variables: dict[str, str] = {}
    for name, value in dict.fromkeys(
        each for part in (release, python, compiler, toolkit) for each in part.variables
    ):
        variables[name] = f"{variables.get(name, '')} {value}".strip()
    jittor = "pip" if python.source == "conda" else release.source
    return Target(setup, jittor, python.source, compiler.source, toolkit.source, variables, new_driver)
