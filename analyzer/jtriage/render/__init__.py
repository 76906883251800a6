"""A report as terminal text, Markdown or JSON."""

import json
from typing import Any

from jtriage.model.report import Report


def render(report: Report, output_format: str, *, width: int = 80, colour: bool = False) -> str:
    """`output_format` is "text", "markdown" or "json". Only that format's module is imported."""
    if output_format == "json":
        return json_line(report.to_dict())
    if output_format == "markdown":
        from jtriage.render.markdown import render_markdown

        return render_markdown(report)
    from jtriage.render.text import render_text

    return render_text(report, width=width, colour=colour)


def json_line(data: Any) -> str:
    """ASCII only, so that it survives any console encoding and holds no control codes."""
    return json.dumps(data, separators=(",", ":")).replace("\x7f", "\\u007f")
