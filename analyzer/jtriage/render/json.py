"""A report as one line of JSON."""

import json

from jtriage.model.report import Report


def render_json(report: Report) -> str:
    """ASCII only, so that it survives any console encoding and holds no control codes."""
    return json.dumps(report.to_dict(), separators=(",", ":")).replace("\x7f", "\\u007f")
