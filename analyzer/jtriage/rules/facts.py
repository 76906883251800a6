"""What is known of one run's environment, and the three-valued conditions on it."""

from collections.abc import Mapping
from typing import Any

from msgspec import Struct

from jtriage.catalogue.support import NAME_FACTS, TABLE_FACTS, VERSION_FACTS, holds, looked_up
from jtriage.model.observed import Environment

LIVE_FACTS = frozenset(
    {
        "bindings_compile",
        "cache_has_room",
        "cache_intact",
        "cache_writable",
        "compiler_flags_work",
        "compiler_found",
        "core_compiles",
        "cuda_helper_compiles",
        "cuda_libraries_found",
        "cudnn_compiles",
        "cudnn_found",
        "enough_memory",
        "flags_parse",
        "gpu_crowded",
        "gpu_has_room",
        "gpu_visible",
        "jittor_installed",
        "kernel_compiles",
        "libstdcxx_current",
        "nvcc_found",
        "nvcc_in_toolkit",
        "openmp",
        "paths_usable",
        "python_headers",
        "toolkit_dropped",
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
        return holds(self.values, fact, wanted, affects)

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
    stated = environment.as_facts()
    values = stated | looked_up(stated, tables) | dict(environment.facts)
    return Facts({name: value for name, value in values.items() if value is not None})
