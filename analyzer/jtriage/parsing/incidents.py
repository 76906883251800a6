"""Groups blocks into incidents: all that one failure printed, from the compiler's error to the abort."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from jtriage.catalogue.grammar import FAILED_COMMAND
from jtriage.model.events import Command, Diagnostic, Event, Record, Traceback
from jtriage.model.text import base_name, contains_any
from jtriage.parsing.blocks import Block, Reason
from jtriage.parsing.pieces import Pieces

#: Pieces that may stand between two blocks of one failure: advice, a progress bar, buffered output.
_NEAR = 30
#: Incidents that a failed command looks back over. unittest prints all its tracebacks at the end.
_LOOK_BACK = 50
#: The characters that tell generated files apart: the end of the name holds the hash.
_NAME_END = 24
#: Exceptions that code raises and catches in its ordinary course.
_EXPECTED = ("KeyError", "StopIteration", "queue.Empty", "_queue.Empty")
#: Exceptions by which a launcher repeats that its child has died.
_OF_A_CHILD = ("ChildFailedError", "ProcessExitedException", "SignalException", "died with <Signals.")

E = TypeVar("E", bound=Event)


class Incident:
    def __init__(self, block: Block, reason: Reason) -> None:
        self.blocks = [block]
        self.deciding = block
        self.reason = reason
        self.sources: set[str] = set()  # of its failed commands
        self.has_command = False
        self.outlived = False  # Jittor logged more after it

    def add(self, block: Block, *, decides: bool = False) -> None:
        self.blocks.append(block)
        if decides and block.reason:
            self.deciding, self.reason = block, block.reason

    def events(self, kind: type[E]) -> Iterator[E]:
        return (event for block in self.blocks for event in block.events if isinstance(event, kind))

    @property
    def awaits_command(self) -> bool:
        """So far it is only what a child process may have printed."""
        first, last = self.blocks[0].role, self.blocks[-1].role
        return not self.has_command and first == last and first in ("compiler", "message", "ending")


def group(
    pieces: Pieces, blocks: Sequence[Block], went_on: Callable[[Incident, Block], bool]
) -> list[Incident]:
    """`went_on` says whether the program had got over an incident by the time of a block."""
    incidents: list[Incident] = []
    for block in blocks:
        if block.reason is None:
            _note_aside(incidents, block)
            continue
        command = _failed_command(block)
        home = _compilation(pieces, incidents, block, command) if command else None
        if home is None and incidents and _follows_from(pieces, incidents[-1], block):
            home = None if went_on(incidents[-1], block) else incidents[-1]
        if home is None:
            incidents.append(home := Incident(block, block.reason))
        else:
            home.add(block, decides=_says_more(home, block))
        if command:
            home.has_command = True
            home.sources |= _source_names(command)
    return [incident for incident in incidents if not _was_a_probe(incident)]


def _note_aside(incidents: list[Incident], block: Block) -> None:
    if not incidents or not block.events:
        return
    last, event = incidents[-1], block.events[0]
    if isinstance(event, Record):
        # On Windows each compilation's output comes as one record, so another record is another compilation.
        last.outlived |= event.level == "i" or event.file == "log.cc"
    elif isinstance(event, Diagnostic) and last.awaits_command and not last.outlived:
        last.add(block._replace(role=last.blocks[-1].role))


def _failed_command(block: Block) -> Command | None:
    if block.reason and FAILED_COMMAND in block.reason.message:
        return next((event for event in block.events if isinstance(event, Command)), None)
    return None


def _source_names(command: Command) -> set[str]:
    return {base_name(source).partition(".")[0][-_NAME_END:] for source in command.sources} - {""}


def _compilation(
    pieces: Pieces, incidents: list[Incident], block: Block, command: Command
) -> Incident | None:
    """The incident that holds what this command printed."""
    recent = incidents[-_LOOK_BACK:]
    names = _source_names(command)
    waiting = [incident for incident in recent if incident.awaits_command]
    for incident in waiting:
        around = pieces[max(0, incident.blocks[0].start - 2) : incident.blocks[-1].stop][:_NEAR]
        if incident.blocks[0].role == "compiler" and any(n in piece.text for n in names for piece in around):
            return incident
    for incident in reversed(recent):
        if names & incident.sources and (not incident.reason.cut or _in_asm_tuner(incident.blocks[-1])):
            return incident
    for incident in reversed(waiting):
        if _is_near(incident, block) or (
            incident.blocks[0].role == "compiler" and not _was_a_probe(incident)
        ):
            return incident
    return recent[-1] if recent and _in_asm_tuner(recent[-1].blocks[-1]) else None


def _in_asm_tuner(block: Block) -> bool:
    """Jittor's wrapper round the CPU compiler prints a traceback of its own before the user's."""
    return any(
        isinstance(event, Traceback) and event.frames and event.frames[-1].file.endswith("asm_tuner.py")
        for event in block.events
    )


def _is_near(incident: Incident, block: Block) -> bool:
    return not incident.outlived and block.start - incident.blocks[-1].stop <= _NEAR


def _follows_from(pieces: Pieces, last: Incident, block: Block) -> bool:
    before = last.blocks[-1]
    cut = block.reason is not None and block.reason.cut
    if block.role == "chained" or (block.role == "ending" and cut and not block.events):
        return True
    if block.role == "compiler" and before.role == "compiler":
        return not last.outlived
    if not _is_near(last, block):
        return False
    if block.role == "traceback":
        if before.role == "ending" and block.reason and contains_any(block.reason.message, *_OF_A_CHILD):
            return True
        return _announces(pieces, last, block) or (cut and (last.awaits_command or not _has_exception(block)))
    if block.role == "error":
        return last.reason.cut or (cut and not _has_exception(block)) or (cut and last.awaits_command)
    if block.role == "compiler":
        return last.reason.cut and last.reason.phase == "compile"
    return block.role == "ending" or before.role == "message"


def _announces(pieces: Pieces, last: Incident, traceback: Block) -> bool:
    """Whether the error with no frames that `last` ends in is the one that the traceback reports."""
    before = last.blocks[-1]
    # Before the core is loaded, a fatal record is only printed, and Python fails a moment later.
    only_printed = pieces[before.start].level == "f" and before.stop == traceback.start
    # A debugger prints the message above its traceback.
    repeated = traceback.reason is not None and traceback.reason.message == last.reason.message
    return before.role == "error" and (only_printed or repeated)


def _has_exception(block: Block) -> bool:
    return any(isinstance(event, Traceback) and event.exception for event in block.events)


def _says_more(incident: Incident, block: Block) -> bool:
    """The first reason given is the innermost, unless it gave none or was only control flow."""
    if block.reason is None:
        return False
    if not incident.reason.cut:
        return (
            block.role == "chained" and not block.reason.cut and incident.reason.message.startswith(_EXPECTED)
        )
    if block.reason.cut:
        return not _has_exception(incident.deciding) and _has_exception(block)
    return block.reason.phase != "signal" or incident.reason.closing


def _was_a_probe(incident: Incident) -> bool:
    """Jittor tries out tools such as git, lets them complain, and goes on."""
    return (
        incident.outlived
        and incident.awaits_command
        and incident.blocks[0].role == "compiler"
        and all(
            event.file is None and event.tool in ("sh", "g++", "clang")
            for event in incident.events(Diagnostic)
        )
    )
