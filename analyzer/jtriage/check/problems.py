"""What `check` reports."""

from typing import NamedTuple

from jtriage.model.language import Text
from jtriage.model.report import Confidence, Edit
from jtriage.porting.splices import Splice

HABIT = "pytorch-habit"
TOO_OLD = "jittor-too-old-for-api"
WRONG_ARGUMENT = "wrong-argument-type"
UNREADABLE = "invalid-syntax"


class Code(NamedTuple):
    """What `# noqa` names, and the cause that a scan would give for the failure."""

    name: str
    cause: str


NOT_PARSED = Code("JT001", UNREADABLE)
PORTING = Code("JT101", HABIT)
SILENT = Code("JT102", HABIT)
FORWARD = Code("JT103", HABIT)
LEFTOVER = Code("JT104", HABIT)
UNBUILT = Code("JT105", HABIT)
MISSING = Code("JT201", HABIT)
NEWER = Code("JT202", TOO_OLD)
KEYWORD = Code("JT203", WRONG_ARGUMENT)


class Problem(NamedTuple):
    code: Code
    line: int
    #: In bytes of UTF-8, from 0, as `ast` counts.
    offset: int
    message: Text
    confidence: Confidence = "likely"
    edits: tuple[Edit, ...] = ()
    splices: tuple[Splice, ...] = ()
    #: The edit keeps the meaning, so `--fix` makes it.
    safe: bool = False
    #: Import statements that the edit needs and the file lacks.
    imports: tuple[str, ...] = ()
