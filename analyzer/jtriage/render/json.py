"""JSON as every command prints it: one value a line."""

import json
from typing import Any


def json_line(data: Any) -> str:
    """ASCII only, so that it survives any console encoding and holds no control codes."""
    return json.dumps(data, separators=(",", ":")).replace("\x7f", "\\u007f")
