"""The course of a run: which errors the program went on from, and whether its last words sound fatal.

Work after an error does not prove that the error was survived: buffered output and other ranks print late,
and a poster may add a run that went well. So more is asked of a traceback that may not have been caught.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from jtriage.catalogue.endings import sounds
from jtriage.model.events import Signal, Traceback
from jtriage.model.text import compiled
from jtriage.parsing.blocks import Block, Reason
from jtriage.parsing.incidents import Incident
from jtriage.parsing.limits import MAX_MESSAGE
from jtriage.parsing.pieces import Pieces, span

#: Lines of work that show a program going on: after a caught error, after any alarm, and with no other sign.
_LITTLE_WORK, _SOME_WORK, _MUCH_WORK = 1, 3, 8
#: An exception that reaches one of these has ended its process or thread.
_OUTERMOST = ("<", "_run_", "run_code", "_bootstrap", "_worker_main", "spawn_main", "bootstrap")
#: So many of the user's own tracebacks before another are a loop that catches them, not one from each rank.
_MANY_CAUGHT, _MORE_THAN_RANKS = 3, 17
#: `python -m` prints the traceback first, and then what was left in the buffer of standard output.
_RUNPY = "_run_module_as_main"
_LAST_LINES = 3
_PROMPT = r"(?:\(\S+\) ?)*(?:\$ |>>> |In ?\[|(?:PS )?[A-Z]:\\[^>]*>|\[?[\w.-]+@[\w.-]+[: ][^$#%]*[$#%] )"


class Course:
    def __init__(self, pieces: Pieces, blocks: Sequence[Block], kinds: Sequence[str], *, succeeded: bool):
        """`succeeded` if the command is known to have ended with status 0."""
        self._pieces, self._kinds, self._succeeded = pieces, kinds, succeeded
        self._starts = [block.start for block in blocks]
        self._successes = [block.start for block in blocks if block.role == "success"]
        self._work = [at for at, kind in enumerate(kinds) if kind == "work" and self._is_progress(at)]

    def went_on(self, incident: Incident, block: Block) -> bool:
        """Whether the program had got over the incident before it printed this block."""
        if block.role == "chained":
            return False
        work = self._work_after(incident, block.start)
        if block.reason and block.reason.closing:
            return work >= _SOME_WORK and self._was_caught(incident)
        return self._outlived(incident, work)

    def divide(self, incidents: list[Incident]) -> tuple[list[Incident], list[Incident]]:
        """Those that count as failures, and those that the program survived."""
        over = {each for each in incidents if self._survived(each, incidents[-1])}
        # A loop that catches an error may be stopped before it has printed anything more.
        habitual = {each.reason.message for each in over}
        followed = (
            incidents if over and self._work_after(incidents[-1], len(self._pieces)) else incidents[:-1]
        )
        over |= {each for each in followed if each.reason.message in habitual and _can_pass(each)}
        over |= self._caught_in_a_loop(incidents)
        if self._work and all(map(_was_ignored, incidents)):
            over = set(incidents)
        return [each for each in incidents if each not in over], [each for each in incidents if each in over]

    def last_words(self) -> list[Incident]:
        """The ending that no reader knows, if the output stops at words that sound fatal."""
        if self._succeeded or self._successes or not self._kinds:
            return []
        start = max((at for at, kind in enumerate(self._kinds) if kind in ("work", "output")), default=0) + 1
        stop = next((at for at in range(start, len(self._kinds)) if self._is_remark(at)), len(self._kinds))
        said = [at for at in range(start, stop) if any(map(str.isalnum, self._pieces[at].text))]
        found = []
        for at in said[-_LAST_LINES:]:
            text = self._pieces[at].text[:MAX_MESSAGE]
            if sounds("fatal", text) and not sounds("harmless", text):
                reason = Reason(at, text, "message")
                found.append(Incident(Block("ending", at, at + 1, reason=reason), reason))
            elif sounds("finished", text):
                found.clear()
        return found[:1]

    @property
    def outlived_an_alarm(self) -> bool:
        """Jittor logged an error as it started, and then came up all the same."""
        records = [piece for piece in self._pieces if piece.prefix]
        return any(piece.level == "e" for piece in records) and records[-1].text.startswith("CUDA enabled")

    def lines_of(self, survived: Sequence[Incident], unread: int) -> frozenset[int]:
        """Where there were too many errors to read, the gap after a survived one holds more of them."""
        spans = [span(self._pieces, block.start, block.stop) for each in survived for block in each.blocks]
        if any(each.blocks[-1].stop == unread for each in survived):
            resumed = next((at for at in self._starts if at > unread), unread)
            spans.append(span(self._pieces, unread - 1, resumed))
        return frozenset(line for first, last in spans for line in range(first, last + 1))

    def lines_before_work(self) -> range:
        if len(self._work) < _SOME_WORK:
            return range(0)
        last = self._work[-_SOME_WORK]
        first = max((at for at in self._breaks if at < last), default=-1) + 1
        return range(self._pieces[first].line.number, self._pieces[last].line.number)

    def _survived(self, incident: Incident, last: Incident) -> bool:
        if self._succeeded:
            return _can_pass(incident, ending_too=True)
        work, end = self._work_after(incident, len(self._pieces)), incident.blocks[-1].stop
        # The last traceback, with no sign of being caught, may have ended one rank or one run among several.
        if self._outlived(incident, work) and (last is not incident or self._was_caught(incident)):
            return True
        if not _can_pass(incident):
            return False
        if last is not incident:
            if work and _outermost(last) and self._work_after(incident, last.blocks[0].start) >= _SOME_WORK:
                return True
            if last.blocks[0].role == "ending":
                return False
        said, stop = max(incident.reason.at + 1, end - 3), self._next_break(end)
        if any(end < at < stop for at in self._successes):
            return bool(work) or (self._was_caught(incident) and self._ends_well(said, self._successes[-1]))
        return (work >= _SOME_WORK or self._was_caught(incident)) and self._ends_well(said, stop)

    def _outlived(self, incident: Incident, work: int) -> bool:
        if not work or not _can_pass(incident):
            return False
        if work > _LITTLE_WORK and self._was_caught(incident):
            return True
        amid_work = work >= _MUCH_WORK and self._work[0] < incident.blocks[0].start
        return amid_work and _outermost(incident) not in ("", _RUNPY)

    def _caught_in_a_loop(self, incidents: list[Incident]) -> set[Incident]:
        tracebacks = [each for each in incidents if _outermost(each)]
        if len(tracebacks) <= _MANY_CAUGHT:
            return set()
        last = incidents[-1] if incidents[-1].blocks[0].role == "ending" else tracebacks[-1]
        own = [each for each in tracebacks if each is not last and _can_pass(each) and _is_users(each)]
        caught = set(filter(self._was_caught, own))
        if len(own) >= _MORE_THAN_RANKS:
            places = Counter(map(_place, own))
            caught |= {each for each in own if places[_place(each)] >= _MORE_THAN_RANKS}
        is_other = last.reason.message not in {each.reason.message for each in caught}
        return caught if len(caught) >= _MANY_CAUGHT and is_other else set()

    def _was_caught(self, incident: Incident) -> bool:
        """Python prints a caught exception from the frame that caught it, and a program often says so."""
        start, stop = incident.blocks[0].start, incident.blocks[-1].stop
        function = _outermost(incident)
        if (
            function
            and self._pieces[start].text.startswith("Traceback")
            and not function.startswith(_OUTERMOST)
        ):
            return True
        around = (
            *self._pieces[max(0, start - 1) : start],
            *self._pieces[max(incident.reason.at + 1, stop - 3) : stop + 2],
        )
        return any(sounds("recovering", piece.text[:400]) for piece in around if not piece.prefix)

    def _ends_well(self, start: int, stop: int) -> bool:
        said = (piece.text for piece in reversed(self._pieces[max(start, stop - 20) : stop]) if piece.text)
        return sounds("finished", last := next(said, "")[:400]) and not sounds("fatal", last)

    def _work_after(self, incident: Incident, until: int) -> int:
        end = incident.blocks[-1].stop
        if bisect_left(self._work, until) == (before := bisect_left(self._work, end)):
            return 0
        return bisect_left(self._work, min(until, self._next_break(end))) - before

    def _next_break(self, at: int) -> int:
        place = bisect_left(self._breaks, at)
        return self._breaks[place] if place < len(self._breaks) else len(self._pieces)

    @cached_property
    def _breaks(self) -> list[int]:
        """Where a person speaks or types a command, so that what follows may be another attempt."""
        return [
            at for at, kind in enumerate(self._kinds) if kind in ("prose", "other") and self._is_break(at)
        ]

    def _is_break(self, at: int) -> bool:
        text = self._pieces[at].text[:400]
        if self._kinds[at] == "prose" and not text.endswith((":", "：")):
            return self._is_remark(at)
        return sounds("another-attempt", text) or compiled(_PROMPT).match(text) is not None

    def _is_remark(self, at: int) -> bool:
        return self._kinds[at] == "prose" and sounds("personal", self._pieces[at].text[:400])

    def _is_progress(self, at: int) -> bool:
        piece = self._pieces[at]
        is_tally = piece.text.startswith(("Ran ", "OK")) or "B/s" in piece.text
        return not (piece.prefix or is_tally or at in self._successes[-1:])


def _can_pass(incident: Incident, *, ending_too: bool = False) -> bool:
    """No process outlives its own death, and a test runner goes on from a test that has failed."""
    if any(incident.events(Signal)):
        return False
    ended = any(block.role == "ending" for block in incident.blocks)
    return ending_too or not (ended or any(each.test for each in incident.events(Traceback)))


def _was_ignored(incident: Incident) -> bool:
    """Python prints an exception in a destructor or an exit handler, and goes on."""
    return all(
        block.role == "ending" and any(isinstance(event, Traceback) for event in block.events)
        for block in incident.blocks
    )


def _outermost(incident: Incident) -> str:
    """Of a chain, only the last exception can have reached the top."""
    stacks = [each.frames for each in incident.events(Traceback) if each.frames]
    return stacks[-1][0].function if stacks else ""


def _is_users(incident: Incident) -> bool:
    return all(each.frames[0].owner == "user" for each in incident.events(Traceback) if each.frames)


def _place(incident: Incident) -> tuple[str, int | None]:
    frame = next(each.frames[0] for each in incident.events(Traceback) if each.frames)
    return frame.file, frame.source_line
