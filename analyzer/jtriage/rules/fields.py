"""The fields that a rule can test, by event."""

from collections.abc import Mapping

TEXT_FIELDS: Mapping[str, tuple[str, ...]] = {
    "record": ("level", "file", "message"),
    "command": ("tool", "sources", "flags", "defines", "libraries"),
    "diagnostic": ("tool", "severity", "code", "file", "message", "detail"),
    "traceback": (
        "exception",
        "message",
        "binding",
        "test",
        "frames",
        "last_file",
        "last_function",
        "last_code",
    ),
    "frame": ("file", "function", "code"),
    "op": ("phase", "ops", "inputs", "outputs", "jit_file"),
    "check": ("condition", "message", "file"),
    "gpu-error": ("library", "name", "call"),
    "signal": ("address", "frames", "message"),
    "mismatch": ("test", "message"),
    "failure": ("phase", "message"),
    "line": ("text",),
    "environment": (),
}
NUMBER_FIELDS: Mapping[str, tuple[str, ...]] = {
    "record": ("source_line",),
    "command": ("archs", "status", "exit_code", "signal"),
    "diagnostic": ("source_line",),
    "gpu-error": ("code",),
    "signal": ("number",),
    "mismatch": ("mismatched", "total", "max_abs", "max_rel", "rtol", "atol"),
}
FLAG_FIELDS: Mapping[str, tuple[str, ...]] = {"command": ("whole",), "frame": ("last",), "failure": ("cut",)}
PATH_FIELDS = frozenset({"file", "last_file", "frames", "sources"})
