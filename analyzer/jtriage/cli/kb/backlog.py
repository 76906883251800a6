"""Lets a `kb` command that reads derived data wait until all of it is up to date."""

import sys

from jtriage.cli.console import complain, print_text
from jtriage.model.language import Lang, Text

_PROGRESS_STEP = 1000
_LEFT = Text(
    "Stored reports are being diagnosed again, and {n} are left. "
    "You can stop, and the next command will go on.",
    "正在重新分析已保存的报告，还剩 {n} 份。可以随时中断，下一条命令会接着做。",
)
_STALE = Text(
    "Some stored reports could not be diagnosed again, so what follows may be out of date. {reason}",
    "有些已保存的报告没能重新分析，所以下面的内容可能不是最新的。{reason}",
)


def catch_up_first(lang: Lang) -> None:
    """A database that cannot be written is still read."""
    from jtriage.kb import parallel
    from jtriage.kb.derived.catching_up import catch_up
    from jtriage.store.database import reading
    from jtriage.store.file import StoreError

    told = sys.maxsize

    def tell(left: int) -> None:
        nonlocal told
        if parallel.WORTHWHILE < left <= told - _PROGRESS_STEP:
            told = left
            print_text(_LEFT.say(lang, n=left), err=True)

    try:
        catch_up(workers=parallel.cores(), progress=tell)
    except StoreError as error:
        with reading():  # one that cannot even be read ends the command here
            complain(StoreError(_STALE.filled(reason=error.text)))
