"""Brings the index of similar reports up to date for the `kb` commands."""

import sys

from jtriage.cli.console import complain, print_text
from jtriage.model.errors import JtriageError
from jtriage.model.language import Lang, Text

_REFITTING = Text("Updating the index of similar reports...", "正在更新相似问题的索引……")


def refresh_index(lang: Lang) -> None:
    """The index is a cache, so a command that has done its job does not fail over it."""
    from jtriage.kb.index import refresh

    def announce() -> None:
        if sys.stderr.isatty():
            print_text(_REFITTING.say(lang), err=True)

    try:
        refresh(announce)
    except JtriageError as error:
        complain(error)
