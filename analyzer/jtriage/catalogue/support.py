"""Conditions on a set-up, and the facts that the tables of toolkits and releases add to it."""

from collections.abc import Mapping
from typing import Any

from jtriage.model.versions import satisfies

VERSION_FACTS = frozenset(
    {"jittor", "python", "numpy", "nvcc", "driver_cuda", "cudnn", "compiler_version", "arch"}
)
NAME_FACTS = frozenset({"os", "compiler", "project", "machine"})
#: Facts looked up in the tables, with the facts that each is worked out from.
TABLE_FACTS: Mapping[str, tuple[str, ...]] = {
    "arch_supported": ("arch", "nvcc"),
    "arch_targeted": ("arch", "jittor"),
    "compiler_supported": ("compiler_version", "nvcc"),
    "compiler_builds_jittor": ("compiler_version", "jittor"),
    "driver_supported": ("driver_cuda", "nvcc"),
    "driver_readable": ("driver_cuda",),
    "python_supported": ("python", "jittor"),
    "numpy_supported": ("numpy",),
    "cudnn_supported": ("cudnn",),
}

Row = Mapping[str, Any]


def holds(values: Row, fact: str, wanted: Any, affects: str | None = None) -> bool | None:
    """None where the fact is unknown. `arch` is a tuple, and a version may be a range."""
    value = values.get(fact)
    if value is None:
        return None
    if fact == "arch":
        return any(satisfies(str(arch), str(wanted)) for arch in value)
    if fact in VERSION_FACTS:
        return satisfies(value, (affects or "") if wanted == "affected" else wanted)
    if fact in NAME_FACTS:
        return value.lower() in [name.lower() for name in ([wanted] if isinstance(wanted, str) else wanted)]
    return bool(value == wanted)


def toolkit_of(nvcc: str | None, tables: Row) -> Row | None:
    return next((row for row in tables["toolkits"]["toolkit"] if satisfies(nvcc, row["version"])), None)


def releases_of(jittor: str | None, tables: Row) -> list[Row]:
    """The rows that a version, a range or an unknown release may be in."""
    return [row for row in tables["releases"]["release"] if satisfies(jittor, row["jittor"]) is not False]


def reads_driver(system: str | None, driver_cuda: str | None, tables: Row) -> bool | None:
    """Whether Jittor can tell the driver's version, without which it downloads no toolkit."""
    unread = tables["toolkits"]["unread_driver"]
    is_new = satisfies(driver_cuda, unread["driver_cuda"])
    # Most logs that do not show their OS come from Linux.
    return None if is_new is None else not (is_new and system in (None, unread["os"]))


def looked_up(known: Row, tables: Row) -> dict[str, Any]:
    """What the tables say of a set-up. None is unknown."""
    stated: dict[str, Any] = dict.fromkeys(VERSION_FACTS | NAME_FACTS | {"cuda"}) | dict(known)
    releases = releases_of(stated["jittor"], tables)
    facts = {
        f"{name}_supported": _agreed([satisfies(stated[name], row[name]) for row in releases])
        for name in ("python", "numpy", *(("cudnn",) if stated["cuda"] else ()))
    }
    facts["driver_readable"] = reads_driver(stated["os"], stated["driver_cuda"], tables)
    if _has_gcc(stated):
        facts["compiler_builds_jittor"] = _agreed([_compiles(stated, row) for row in releases])
    if stated["cuda"] and stated["arch"]:
        facts["arch_targeted"] = _agreed([_targets(stated, row) for row in releases])
    if stated["cuda"] and (toolkit := toolkit_of(stated["nvcc"], tables)):
        facts |= _toolkit_facts(stated, toolkit, releases)
    return facts


def _agreed(answers: list[bool | None]) -> bool | None:
    """The answer that every release in question gives."""
    return answers[0] if len(set(answers)) == 1 else None


def _has_gcc(stated: Row) -> bool:
    """On macOS, g++ is a name of clang's."""
    return bool(stated["compiler"] == "g++" and stated["os"] != "macos")


def _compiles(stated: Row, release: Row) -> bool | None:
    return satisfies(stated["compiler_version"], f"<={release['max_gcc']}") if "max_gcc" in release else None


def _toolkit_facts(stated: Row, toolkit: Row, releases: list[Row]) -> dict[str, Any]:
    facts = {name: toolkit[name] for name in ("min_arch", "max_arch", "max_gcc")}
    if _has_gcc(stated):
        facts["compiler_supported"] = satisfies(stated["compiler_version"], f"<={toolkit['max_gcc']}")
    if satisfies(stated["driver_cuda"], f">={toolkit['version']}"):
        facts["driver_supported"] = True
    elif satisfies(stated["driver_cuda"], f"<{toolkit['version'].partition('.')[0]}"):
        # Within one major version an older driver works until it has to compile PTX, so that stays unknown.
        facts["driver_supported"] = False
    if stated["arch"]:
        facts["arch_supported"] = _agreed([_builds_for(stated, toolkit, row) for row in releases])
    return facts


def _builds_for(stated: Row, toolkit: Row, release: Row) -> bool:
    """Jittor asks nvcc for an older architecture than the card's when the card is above its cap."""
    caps = [cap["arch"] for cap in release["arch_caps"] if satisfies(stated["nvcc"], cap.get("nvcc", ">=0"))]
    asked = {min([arch, *caps]) for arch in stated["arch"]}
    in_range = toolkit["min_arch"] <= min(asked) and max(asked) <= toolkit["max_arch"]
    return in_range and asked.isdisjoint(toolkit.get("lacks", ()))


def _targets(stated: Row, release: Row) -> bool:
    """Jittor embeds no PTX, so code for the release's own cap runs only on cards of that generation."""
    caps = [cap["arch"] for cap in release["arch_caps"] if "nvcc" not in cap]
    return all(arch // 10 <= cap // 10 for arch in stated["arch"] for cap in caps)
