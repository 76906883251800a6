"""Diagnose Jittor logs. The names in `__all__` are the public Python API; the rest may change."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from jtriage.model.errors import InputError, JtriageError
    from jtriage.model.report import Report
    from jtriage.pipeline import analyze

__all__ = ["InputError", "JtriageError", "Report", "analyze"]
__version__ = "0.1.0"

_MODULES = {
    "InputError": "jtriage.model.errors",
    "JtriageError": "jtriage.model.errors",
    "Report": "jtriage.model.report",
    "analyze": "jtriage.pipeline",
}


def __getattr__(name: str) -> object:
    # Loaded on first use, so that `jtriage run` and `--help` do not pay for the pipeline.
    if name not in _MODULES:
        raise AttributeError(f"module 'jtriage' has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(_MODULES[name]), name)
