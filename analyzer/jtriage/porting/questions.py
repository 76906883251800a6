"""Finds the rows that someone asks about, in a search or in a post with no log."""

from jtriage.catalogue.endings import sounds
from jtriage.model.language import Lang
from jtriage.model.report import PortedName
from jtriage.model.text import compiled
from jtriage.porting.rows import Row, describe
from jtriage.porting.table import load_table

MOST_NAMES = 3
#: A longer text is a script or a story, and the names in it are not its subject.
_LONGEST_QUESTION = 600
_NAME = r"(?a)(?<![\w/\\-])\.?[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)*"
#: What tells a name from an ordinary word, where no dot does.
_CODE_LIKE = r"[a-z]_[a-z]|[a-z][A-Z]|[A-Z]{2}[a-z]|\dd$"
_MODULES = {"jt": "torch", "jittor": "torch", "functional": "F", "transform": "transforms"}


def names_asked_about(text: str, lang: Lang) -> tuple[PortedName, ...]:
    """Nothing unless the text is a name alone, or asks how one is written in Jittor."""
    text = text.strip()
    if compiled(rf"{_NAME}(?:\(\))?").fullmatch(text.strip("`?？")):
        return names_in(text, lang)
    is_question = len(text) <= _LONGEST_QUESTION and sounds("porting", text) and not sounds("fatal", text)
    return names_in(text, lang) if is_question else ()


def names_in(text: str, lang: Lang) -> tuple[PortedName, ...]:
    words = compiled(_NAME).findall(text)
    names = [
        word
        for word in words
        if len(words) == 1 or "." in word or f"`{word}" in text or compiled(_CODE_LIKE).search(word)
    ]
    rows = {row.name: row for name in names for row in _rows_for(name)}
    return tuple(
        PortedName(row.name, describe(row).say(lang), "verified" if row.verified else "untested")
        for row in list(rows.values())[:MOST_NAMES]
    )


def _rows_for(name: str) -> list[Row]:
    """`torch.nn.functional.relu` is `F.relu`, `x.view` is a method, and `relu` is either."""
    *owners, last = name.split(".")
    rows = load_table().named(last)
    if not owners:
        return rows
    owner = _MODULES.get(owners[-1], owners[-1])
    if exact := [row for row in rows if row.name.split(".")[-2:] == [owner, last]]:
        return exact
    is_method = [row for row in rows if row.name[0].isupper() and not row.name.startswith("F.")]
    return rows if owner in ("torch", "nn", "F") else [] if owners[0] in ("np", "numpy") else is_method
