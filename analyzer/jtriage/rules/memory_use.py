"""Who holds the GPU's memory when a request fails, as the fields of a rule's `memory` event."""

from typing import Any

from jtriage.model.events import GpuError, MemoryTable
from jtriage.model.observed import Failure, Run
from jtriage.model.text import compiled

_GIB = 1024**3
_NEARLY_FULL = 0.7


def memory_use(run: Run, failure: Failure) -> tuple[MemoryTable | None, dict[str, Any]]:
    """From the last table before the failure, and the request that its message names."""
    tables = [event for event in run.events if isinstance(event, MemoryTable) and event.line <= failure.line]
    table = tables[-1] if tables else MemoryTable(lines=(0, 0), line=0)
    asked = compiled(r"device memory for size (\d{1,20})").search(failure.message)
    request = int(asked[1]) if asked else None
    total, held = table.gpu_total, table.gpu_held
    # Less was free than the request that failed.
    free = request if table.gpu_free is None else table.gpu_free
    others = max(0, total - held - free) if total and held is not None and free is not None else None
    sizes = {"total": total, "held": held, "others": others, "request": request}
    return tables[-1] if tables else None, {
        **{name: _in_gib(size) for name, size in sizes.items()},
        **{f"{name}_share": _ratio(sizes[name], total) for name in ("held", "others", "request")},
        "held_vars": table.held_vars,
        "live_ops": table.live_ops,
        "ops_per_var": _ratio(table.live_ops, table.held_vars),
        "broken": request is not None and _cuda_is_broken(run, table),
    }


def _cuda_is_broken(run: Run, table: MemoryTable) -> bool:
    """After a kernel's fault every CUDA call fails, and Jittor calls a failed cudaMalloc a lack of memory.

    Free memory then reads as zero and the libraries cannot be closed. A full card shows neither.
    """
    if table.gpu_free is not None:
        return table.gpu_free == 0 and (_ratio(table.gpu_held, table.gpu_total) or 0) < _NEARLY_FULL
    errors = (event for event in run.events if isinstance(event, GpuError))
    # A runtime that is already unloading refuses these calls after sound runs too.
    return any("Destroy" in (error.call or "") and "Unloading" not in error.name for error in errors)


def _in_gib(size: int | None) -> str | None:
    return None if size is None else f"{size / _GIB:,.{1 if size >= _GIB else 3}f} GiB"


def _ratio(part: int | None, whole: int | None) -> float | None:
    return part / whole if part is not None and whole else None
