"""What is known of one run's environment, and the three-valued conditions on it."""

from collections.abc import Mapping
from typing import Any

from msgspec import Struct

from jtriage.model.observed import Environment
from jtriage.model.versions import satisfies

VERSION_FACTS = frozenset(
    {"jittor", "python", "numpy", "nvcc", "driver_cuda", "cudnn", "compiler_version", "arch"}
)
NAME_FACTS = frozenset({"os", "compiler", "project", "machine"})
#: Facts looked up in the tables, with the facts that each is worked out from.
TABLE_FACTS: Mapping[str, tuple[str, ...]] = {
    "arch_supported": ("arch", "nvcc"),
    "compiler_supported": ("compiler_version", "nvcc"),
    "driver_supported": ("driver_cuda", "nvcc"),
    "python_supported": ("python", "jittor"),
    "numpy_supported": ("numpy",),
    "cudnn_supported": ("cudnn",),
}
LIVE_FACTS = frozenset(
    {
        "cache_has_room",
        "cache_intact",
        "cache_writable",
        "compiler_flags_work",
        "compiler_found",
        "cudnn_found",
        "enough_memory",
        "flags_parse",
        "gpu_visible",
        "jittor_installed",
        "libstdcxx_current",
        "nvcc_found",
        "nvcc_in_toolkit",
        "openmp",
        "paths_usable",
        "python_headers",
        "trace_py_var",
        "wants_cuda",
    }
)
FLAG_FACTS = frozenset({"cuda", "conda", "odd_path", *TABLE_FACTS, *LIVE_FACTS})
#: The facts that a text may quote.
QUOTABLE_FACTS = VERSION_FACTS | NAME_FACTS | {"max_gcc", "min_arch", "max_arch"}


class Facts(Struct, frozen=True):
    """`values` holds only what is known. `arch` is a tuple, and `jittor` may be a range."""

    values: Mapping[str, Any]

    def test(self, fact: str, wanted: Any, affects: str | None = None) -> bool | None:
        value = self.values.get(fact)
        if value is None:
            return None
        if fact == "arch":
            return any(satisfies(str(arch), str(wanted)) for arch in value)
        if fact in VERSION_FACTS:
            return satisfies(value, (affects or "") if wanted == "affected" else wanted)
        if fact in NAME_FACTS:
            return value.lower() in [
                name.lower() for name in ([wanted] if isinstance(wanted, str) else wanted)
            ]
        return bool(value == wanted)

    def allow(self, conditions: Mapping[str, Any], affects: str | None = None) -> bool:
        """No condition is false."""
        return not conditions or all(
            self.test(fact, wanted, affects) is not False for fact, wanted in conditions.items()
        )

    def prove(self, conditions: Mapping[str, Any], affects: str | None = None) -> bool:
        """Every condition is known to be true."""
        return not conditions or all(self.test(fact, wanted, affects) for fact, wanted in conditions.items())

    def quotable(self) -> dict[str, str]:
        shown = {name: str(value) for name, value in self.values.items() if name in QUOTABLE_FACTS}
        if archs := self.values.get("arch"):
            shown["arch"] = "/".join(map(str, archs))
        if not shown.get("jittor", "0")[0].isdigit():
            del shown["jittor"]
        return shown


def facts_of(environment: Environment, tables: dict[str, Any]) -> Facts:
    stated: dict[str, Any] = dict.fromkeys(VERSION_FACTS | NAME_FACTS) | environment.as_facts()
    releases = [
        row
        for row in tables["releases"]["release"]
        if satisfies(stated["jittor"], row["jittor"]) is not False
    ]
    values = stated | _release_facts(stated, releases)
    if environment.cuda_enabled:
        values |= _toolkit_facts(stated, tables["toolkits"]["toolkit"], releases)
    else:
        values["cudnn_supported"] = None
    return Facts(
        {name: value for name, value in (values | dict(environment.facts)).items() if value is not None}
    )


def _agreed(answers: list[bool | None]) -> bool | None:
    """The answer that every release in question gives."""
    return answers[0] if len(set(answers)) == 1 else None


def _release_facts(stated: dict[str, Any], releases: list[dict[str, Any]]) -> dict[str, Any]:
    return {
        f"{name}_supported": _agreed([satisfies(stated[name], row[name]) for row in releases])
        for name in ("python", "numpy", "cudnn")
    }


def _toolkit_facts(
    stated: dict[str, Any], toolkits: list[dict[str, Any]], releases: list[dict[str, Any]]
) -> dict[str, Any]:
    toolkit = next((row for row in toolkits if satisfies(stated["nvcc"], row["version"])), None)
    if toolkit is None:
        return {}
    facts = {name: toolkit[name] for name in ("min_arch", "max_arch", "max_gcc")}
    if stated["compiler"] == "g++" and stated["os"] != "macos":
        facts["compiler_supported"] = satisfies(stated["compiler_version"], f"<={toolkit['max_gcc']}")
    if satisfies(stated["driver_cuda"], f">={toolkit['version']}"):
        facts["driver_supported"] = True
    elif satisfies(stated["driver_cuda"], f"<{toolkit['version'].partition('.')[0]}"):
        # Within one major version an older driver works until it has to compile PTX, so that stays unknown.
        facts["driver_supported"] = False
    if stated["arch"]:
        facts["arch_supported"] = _agreed([_builds_for(stated, toolkit, row) for row in releases])
    return facts


def _builds_for(stated: dict[str, Any], toolkit: dict[str, Any], release: dict[str, Any]) -> bool:
    """Jittor asks nvcc for an older architecture than the card's when the card is above its cap."""
    caps = [cap["arch"] for cap in release["arch_caps"] if satisfies(stated["nvcc"], cap.get("nvcc", ">=0"))]
    return all(toolkit["min_arch"] <= min([arch, *caps]) <= toolkit["max_arch"] for arch in stated["arch"])
