"""Plain failures of other programs: package managers, the dynamic loader, test runners, other languages."""

from jtriage.model.text import compiled, contains_any
from jtriage.parsing.blocks import Block, Reason
from jtriage.parsing.limits import MAX_MESSAGE
from jtriage.parsing.pieces import Pieces, skip_blanks

_OPENINGS = (
    *("npm ERR!", "npm error ", 'Exception in thread "'),
    *("Caused by: java", "java.lang.", "panic: ", "error[E"),
    *("ERROR: Could not ", "ERROR: No matching distribution", "ERROR: Failed ", "ERROR: Command errored"),
    *("ERROR: Cannot install", "error: subprocess-exited", "error: command '", "error: externally-managed"),
    *("E: ", "make: ***", "CMake Error", "docker: Error", "Error: Cannot find module", "MIOpen Error: "),
    *("OMP: Error #", "libgomp: ", "dyld: ", "dyld[", "thread 'main' panicked"),
)
_LOADER = (": symbol lookup error: ", ": error while loading shared libraries: ", "' not found (required by ")
_INTERPRETER = r"\S{0,300}python[\d.]{0,5}(?:\.exe)?: (?:No module named|can't open file|Error while finding)"
_ERROR_CAPTIONS = ("Error: ", "ERROR: ", "FATAL: ", "Fatal error: ")
_TESTS_FAILED = r"FAILED \((?:failures|errors)=\d[\w=, ]*\)$"


def read_message(pieces: Pieces, at: int) -> Block | None:
    text = pieces[at].text
    if pieces[at].prefix:
        return None
    if text.startswith("FAILED (") and compiled(_TESTS_FAILED).match(text):
        # Without unittest's tally above it, this is a title or a quotation.
        tallied = any(piece.text.startswith("Ran ") for piece in pieces[max(0, at - 3) : at])
        return Block("ending", at, at + 1, reason=Reason(at, text, "message", cut=True)) if tallied else None
    if text.startswith("E: ") and not text[3:4].isalpha():
        return None
    if (
        text.startswith(_OPENINGS)
        or contains_any(text, *_LOADER)
        or _is_last_word(pieces, at)
        or ("python" in text and compiled(_INTERPRETER).match(text))
    ):
        return Block("message", at, at + 1, reason=Reason(at, text[:MAX_MESSAGE], "message"))
    return None


def _is_last_word(pieces: Pieces, at: int) -> bool:
    """Programs log errors and go on, but one that ends the output is what stopped it."""
    text = pieces[at].text
    if at == 0 or not text.startswith(_ERROR_CAPTIONS) or skip_blanks(pieces, at + 1) < len(pieces):
        return False
    said = text.partition(": ")[2]
    return said[:1].isalpha() and " " in said and not said.startswith(("test", "pip's dependency resolver"))
