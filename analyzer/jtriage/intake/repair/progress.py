"""Progress bars, which redraw themselves after a carriage return."""

from jtriage.catalogue import grammar
from jtriage.model.text import compiled

_BAR = (
    r"\d(?:it|B)/s\]|\?(?:it|B)/s\]|s/it\]|(?:it/s|s/it), [^\]]{1,200}+\]"
    r"|used: ++[\d.]++s eta: ++[\d.]++s++"
)
_NUMBERS = str.maketrans("", "", "0123456789. ")


def split_after_bar(text: str) -> list[str]:
    """The bar, and whatever was printed after it on the same line."""
    if "/s" not in text and "s/it" not in text and "eta:" not in text:
        return [text]
    ends = [found.end() for found in compiled(_BAR).finditer(text)]
    if not ends or (compiled(grammar.OUTPUT).match(text) and not text.startswith("Compiling")):
        return [text]
    bar, rest = text[: ends[-1]], text[ends[-1] :].strip()
    return [bar, rest] if len(rest) > 3 else [text]


def is_redrawn(text: str, following: str) -> bool:
    """Whether `text`, which a carriage return followed, was only an earlier state of a bar."""
    if not text.strip() or (text.lstrip().startswith("Compiling ") and "eta:" in text):
        return True
    is_counter = text.translate(_NUMBERS) == following.translate(_NUMBERS)
    return bool(is_counter or compiled(grammar.PROGRESS).search(text)) and not grammar.is_output(text)
