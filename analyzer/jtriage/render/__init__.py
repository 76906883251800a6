"""A report as terminal text, Markdown or JSON."""

from jtriage.model.report import Report


def render(report: Report, output_format: str, *, width: int = 80, colour: bool = False) -> str:
    """`output_format` is "text", "markdown" or "json". Only that format's module is imported."""
    if output_format == "json":
        from jtriage.render.json import json_line

        return json_line(report.to_dict())
    if output_format == "markdown":
        from jtriage.render.markdown import render_markdown

        return render_markdown(report)
    from jtriage.render.text import render_text

    return render_text(report, width=width, colour=colour)
