"""Who holds the GPU's memory when a request fails, as the fields of a rule's `memory` event."""

from typing import Any

from jtriage.model.events import MemoryTable
from jtriage.model.observed import Failure, Run
from jtriage.model.text import compiled

_GIB = 1024**3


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
    }


def _in_gib(size: int | None) -> str | None:
    return None if size is None else f"{size / _GIB:,.{1 if size >= _GIB else 3}f} GiB"


def _ratio(part: int | None, whole: int | None) -> float | None:
    return part / whole if part is not None and whole else None
