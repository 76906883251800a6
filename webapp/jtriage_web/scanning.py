"""The pipeline, as pages and the API use it."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from msgspec.structs import replace

from jtriage import paths, pipeline
from jtriage.model.language import Lang
from jtriage.model.observed import Paste
from jtriage.model.report import Report

_LONGEST_WAIT_SECONDS = 2
_joining = threading.Lock()
_last_in_line: list[threading.Event] = []  # set when that scan is done


@contextmanager
def taking_turns() -> Iterator[None]:
    """Python runs one thread at a time, so scans that interleave all finish late.

    They go in order of arrival, since a lock lets newcomers overtake. One that has waited long
    goes ahead regardless, lest one hard log hold up everybody, as it would on a one-worker executor.
    """
    done = threading.Event()
    with _joining:
        ahead, _last_in_line[:] = _last_in_line[:], [done]
    try:
        for scan in ahead:
            scan.wait(_LONGEST_WAIT_SECONDS)
        yield
    finally:
        done.set()


def public_report(paste: Paste, lang: Lang, source: str | None = None) -> Report:
    """A notice may name a file in the data folder, and where that is concerns only the operator."""
    report = pipeline.diagnose(pipeline.observe(paste), pipeline.Options(lang))
    home = f"{paths.home()}{os.sep}"
    notices = (notice._replace(text=notice.text.replace(home, "")) for notice in report.notices)
    return replace(report, source=source, notices=tuple(notices))
