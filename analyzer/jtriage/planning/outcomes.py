"""What a remedy's command would really install, and whether that is known to fail."""

import re
from typing import NamedTuple

from jtriage.catalogue.compatibility import Compatibility, Obstacle, Setup, values
from jtriage.catalogue.releases import download_for
from jtriage.model.versions import satisfies

_JITTOR = re.compile(r"""(pip install [^&;\n]*?)(?<![\w/.-])"?jittor(?:(==|>=)([\d.]+))?"?(?![\w/.-])""")
_COMPILER = re.compile(r"(?:g\+\+-|gxx(?:_linux-64)?=)(\d+)")
_PYTHON = re.compile(r"\bpython=(3\.\d+)")
_NUMPY = re.compile(r"numpy(?:<2|==1\.)")


class Outcome(NamedTuple):
    #: What it sets. For a download under an unknown driver there is one for each toolkit that may come.
    setups: list[Setup]
    #: It installs nothing that the user does not have.
    is_idle: bool
    obstacles: list[Obstacle]

    @property
    def helps(self) -> bool:
        return not self.is_idle and not self.obstacles


def releases_wanted(command: str) -> str | None:
    """The range that a command asks pip for, if it installs Jittor."""
    if not (asked := _JITTOR.search(command)):
        return None
    if asked[2]:
        return asked[2] + asked[3]
    return f">={values('jittor')[-1]}" if " -U " in asked[1] else ">=0"


def outcome_of(command: str, has: Setup, known: Compatibility, release: str | None = None) -> Outcome:
    """`release` is the one that the remedy names, for a command that does not show it."""
    named: dict[str, str] = {}
    if wanted := releases_wanted(command):
        named["jittor"] = wanted[2:] if wanted.startswith("==") else values("jittor")[-1]
    elif release:
        named["jittor"] = release
    if compiler := _COMPILER.search(command):
        named["compiler"] = f"g++ {compiler[1]}"
    if python := _PYTHON.search(command):
        named["python"] = python[1]
    if _NUMPY.search(command) and (has.numpy or not named):
        named["numpy"] = "1"
    options = [named]
    if "install_cuda" in command:
        drivers = [has.driver_cuda] if has.driver_cuda else values("driver_cuda")
        downloads = [
            download_for(has.os or "linux", each, named.get("jittor", _exact(has))) for each in drivers
        ]
        toolkits = dict.fromkeys((each.cuda, each.cudnn) for each in downloads if each)
        options = [named | {"nvcc": nvcc, "cudnn": cudnn} for nvcc, cudnn in toolkits]
    repeats = "--force-reinstall" in command or not _only_sets_versions(command)
    news = [each for each in options if repeats or not all(_has(has, *item) for item in each.items())]
    setups = [has._replace(**each, **({"cuda": True} if "nvcc" in each else {})) for each in news]  # type: ignore[arg-type]
    met = [
        [
            obstacle
            for obstacle in known.obstacles(setup)
            if each.keys() & set(obstacle.axes) or _is_card(obstacle, each)
        ]
        for setup, each in zip(setups, news, strict=True)
    ]
    return Outcome(setups, not news, met[-1] if met and all(met) else [])


def repinned(command: str, has: Setup, known: Compatibility) -> str | None:
    """The command with the newest release in its range that is not known to fail here."""
    wanted = releases_wanted(command)
    own = [exact] if (exact := _exact(has)) and wanted == ">=0" else []
    for jittor in [*own, *values("jittor")[::-1]] if wanted and not wanted.startswith("==") else ():
        pins = f"jittor=={jittor}" if _NUMPY.search(command) else f'jittor=={jittor} "numpy<2"'
        pinned = _JITTOR.sub(rf"\1{pins}", command)
        if satisfies(jittor, wanted or "") and outcome_of(pinned, has, known).helps:
            return pinned
    return None


def _is_card(obstacle: Obstacle, named: dict[str, str]) -> bool:
    """No toolkit helps a card that Jittor builds nothing for."""
    return "nvcc" in named and "arch" in obstacle.axes


def _only_sets_versions(command: str) -> bool:
    """False where it also installs a package that no axis stands for, such as CuPy."""
    wanted = re.findall(r"(?:pip|conda) install ([^&;\n]*)", command)
    words = [word.strip('"') for each in wanted for word in each.split() if word[0] != "-"]
    return all(re.match(r"(?:jittor|numpy|gxx(?:_linux-64)?|conda-forge)(?![\w-])", word) for word in words)


def _exact(has: Setup) -> str | None:
    return has.jittor if has.jittor and has.jittor[0].isdigit() else None


def _has(has: Setup, axis: str, value: str) -> bool:
    own = getattr(has, axis) or ""
    name, _, version = value.rpartition(" ")
    return own.startswith(name) and bool(satisfies(own.removeprefix(name), version))
