"""A standalone Jittor reproducer for an op, and the comparison of what it prints with the engine."""

from jtriage.engine.script.results import ScriptResult, differences, read_result
from jtriage.engine.script.writing import reproducer

__all__ = ["ScriptResult", "differences", "read_result", "reproducer"]
