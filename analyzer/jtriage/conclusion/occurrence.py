"""What tells one occurrence of a failure from the others that share its fingerprint.

It is stored with a label, so like a fingerprint it must not change. It holds nothing that masking
or a paste alters: no path, address, string literal, spacing or punctuation.
"""

from hashlib import sha256

from jtriage.model.events import OpBlock, Signal, Traceback
from jtriage.model.observed import Failure, Run
from jtriage.model.text import compiled

_PERSONAL = r"(?<!\S)[^\s/\\@]*+[/\\@]\S*+|\b\d{1,3}(?:\.\d{1,3}){3}\b"
_NUMBER = r"(?<![^\W_])\d++(?![^\W_])"
_LITERAL_OR_COMMENT = r"[\"'‘“#].*"
_RECORD_TIME = r"\d{4} \d\d:\d\d:\d\d\.\d{6}"
_OP_COUNT = r"operator\((\d++/\d++)\)"
_SET_UP = ("jittor", "os", "python", "compiler", "nvcc", "archs")
_LINES_OF_CONTEXT = 3


def occurrence(failure: Failure, run: Run) -> str:
    """A digest of where it was raised and with what numbers, then one of each stated part of the set-up."""
    stacks = (event.frames for event in failure.events if isinstance(event, Traceback) and event.frames)
    frames = next(stacks, ())
    op = next((event for event in failure.events if isinstance(event, OpBlock)), None)
    place = (
        [
            (frame.source_line, _letters(compiled(_LITERAL_OR_COMMENT).sub("", frame.code)))
            for frame in frames
        ],
        compiled(_NUMBER).findall(_impersonal(failure.message.partition("\n")[0])),
        [operand.shape for operand in op.inputs] if op else [],
        _context(failure, run) if failure.cut or not frames else "",
    )
    known = run.environment
    set_up = [(name, getattr(known, name)) for name in _SET_UP if name not in known.inferred]
    return " ".join(map(_digest, [place, *(part for part in set_up if part[1])]))


def is_same(seen: str, labelled: str) -> bool:
    """A second paste may show less of the set-up, but nothing else."""
    return set(seen.split()) <= set(labelled.split())


def _context(failure: Failure, run: Run) -> list[object]:
    """With no stack or no reason, only the run's time and the output round it tell two failures apart."""
    prose = {line.number for line in run.prose}
    first, last = run.lines
    output = [line for line in run.text if first <= line.number <= last and line.number not in prose]
    leading = [line.text for line in output if line.number <= failure.line and _letters(line.text)]
    crashes = [(each.address, len(each.frames)) for each in failure.events if isinstance(each, Signal)]
    told = [crashes[:1], compiled(_OP_COUNT).findall(" ".join(line.text for line in output))[:1]]
    if times := compiled(_RECORD_TIME).findall("\n".join(leading)):
        return [*told, times[0]]
    near = [_impersonal(text) for text in leading[-_LINES_OF_CONTEXT:]]
    openings = [word for text in near if (word := text.partition(" ")[0]).isalpha()]
    return [*told, openings, compiled(_NUMBER).findall(" ".join(near))]


def _impersonal(text: str) -> str:
    return compiled(_PERSONAL).sub("", text)


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text))


def _digest(value: object) -> str:
    return sha256(ascii(value).encode()).hexdigest()[:12]
