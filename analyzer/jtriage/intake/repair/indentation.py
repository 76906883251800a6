"""Give a traceback its shape back. Markdown drops the spaces at the start of a line."""

from jtriage.catalogue import grammar
from jtriage.model.observed import Line
from jtriage.model.text import compiled

# An exception of any name, or the poster's cut.
_NOT_SOURCE = r"[\w.]*?[A-Z]\w*+(?::|$)|\.\.\.$|\[Previous line|[^\x00-\x7f]"


def reindent(lines: list[Line]) -> list[Line]:
    restored = []
    after_frame = after_source = False
    for line in lines:
        text = line.text
        is_frame = text.startswith('File "') and bool(compiled(grammar.FRAME).match(text))
        is_source = after_frame and not is_frame and _is_source(text)
        is_pointer = after_source and text != "" and not text.strip("~^")
        margin = "  " if is_frame else "    " if is_source or is_pointer else ""
        restored.append(line._replace(text=margin + text) if margin else line)
        after_frame, after_source = is_frame and not text.startswith('File "<'), is_source
    return restored


def _is_source(text: str) -> bool:
    return (
        text[:1].strip() != "" and not grammar.is_output(text) and not compiled(_NOT_SOURCE).match(text[:200])
    )
