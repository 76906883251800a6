"""What is known of one run's environment, and the three-valued conditions on it."""

from collections.abc import Mapping
from typing import Any, NamedTuple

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


class Facts(NamedTuple):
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
