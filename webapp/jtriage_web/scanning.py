"""The pipeline, as pages and the API use it."""

import os

from msgspec.structs import replace

from jtriage import paths, pipeline
from jtriage.model.language import Lang
from jtriage.model.observed import Paste
from jtriage.model.report import Report


def public_report(paste: Paste, lang: Lang, source: str | None = None) -> Report:
    """A notice may name a file in the data folder, and where that is concerns only the operator."""
    report = pipeline.diagnose(pipeline.observe(paste), pipeline.Options(lang))
    home = f"{paths.home()}{os.sep}"
    notices = (notice._replace(text=notice.text.replace(home, "")) for notice in report.notices)
    return replace(report, source=source, notices=tuple(notices))
