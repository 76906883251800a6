"""Repaired lines -> events, the environment and the failures of each run.

Lines are cut into `pieces` at record prefixes. The `readers` turn those into blocks of events,
`incidents` groups the blocks that one failure printed, `course` sets aside those that the program
survived, and `failures` folds repeats.
"""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from jtriage.catalogue.owners import owners
from jtriage.model.events import Event, Frame, Traceback
from jtriage.model.language import Text
from jtriage.model.observed import Line, Mention, Paste, Remark, Run
from jtriage.parsing.authorship import attribute, may_be_spoken
from jtriage.parsing.blocks import Block
from jtriage.parsing.capture_blocks import take_blocks, write_block
from jtriage.parsing.course import Course
from jtriage.parsing.environment import read_environment
from jtriage.parsing.failures import fold
from jtriage.parsing.incidents import group
from jtriage.parsing.limits import MAX_LINES, MAX_PROBLEMS, MAX_PROBLEMS_IN_ALL, MAX_RUNS
from jtriage.parsing.pieces import Pieces, cut_into_pieces
from jtriage.parsing.quotations import context_lines, script_lines
from jtriage.parsing.readers import scan
from jtriage.parsing.readers.diagnostics import credited_to_clang
from jtriage.parsing.readers.signals import exit_in_words

__all__ = ["exit_in_words", "parse", "survival_remarks", "unread_remarks", "write_block"]

Segment = tuple[Line, ...]


def parse(paste: Paste, exit_status: int | None = None) -> tuple[Run, ...]:
    """One run for each segment; a segment with no program output has `is_log` false.

    An exit status counts as the line after the last, so that a saved log gets the same answer.
    """
    segments, unread_from = _within_limits([lines for lines in paste.segments if lines])
    if exit_status is not None:
        *segments, last = segments or [()]
        after = last[-1].last + 1 if last else 1
        segments.append((*last, Line(after, exit_in_words(exit_status), after)))
    most_problems = min(MAX_PROBLEMS, MAX_PROBLEMS_IN_ALL // max(1, len(segments)))
    runs = [_parse_run(lines, most_problems, succeeded=exit_status == 0) for lines in segments]
    if unread_from and not runs[-1].unread_from:
        runs[-1] = replace(runs[-1], unread_from=unread_from)
    return tuple(runs)


def unread_remarks(runs: Iterable[Run]) -> list[Remark]:
    """Tells the user of the first place where a limit stopped the reading."""
    line = next((run.unread_from for run in runs if run.unread_from), None)
    if line is None:
        return []
    text = Text(
        f"This log holds too many errors, runs or lines to read them all. The first gap is at line {line}.",
        f"这份日志的报错、运行次数或行数太多，没有全部读完，从第 {line} 行起有内容被跳过。",
    )
    return [Remark("too-many-errors", text)]


def survival_remarks(runs: Iterable[Run]) -> list[Remark]:
    """Says why an error that the user can see is not the answer."""
    line = next((min(run.survived) for run in runs if run.survived), None)
    if line is None:
        return []
    text = Text(
        f"The program went on after the error at line {line}, so that error does not count as a failure. "
        "To have it diagnosed, scan that error alone.",
        f"第 {line} 行的报错之后程序还在继续运行，所以它不算运行失败。如果想诊断这个报错，请单独扫描它。",
    )
    return [Remark("error-survived", text)]


def _within_limits(segments: Sequence[Segment]) -> tuple[list[Segment], int | None]:
    """The segments to read, and the first line that is left out."""
    kept: list[Segment] = []
    room = MAX_LINES
    for lines in segments:
        if len(kept) == MAX_RUNS or not room:
            return kept, lines[0].number
        kept.append(lines[:room])
        if len(lines) > room:
            return kept, lines[room].number
        room -= len(lines)
    return kept, None


def _parse_run(whole: Segment, most_problems: int, *, succeeded: bool) -> Run:
    lines, captures = take_blocks(whole)
    lines = lines or (whole[0]._replace(text=""),)
    pieces = cut_into_pieces(lines)
    script = script_lines(lines)
    unscripted = [piece._replace(text="", prefix=None) if piece.line in script else piece for piece in pieces]
    blocks, unread = scan(unscripted, most_problems)
    blocks = _with_owners(pieces, blocks)
    authorship = attribute(pieces, blocks)
    mentions = _mentions([line for line in may_be_spoken(pieces, blocks, authorship) if line not in script])
    if unreal := {each.line for each in mentions if each.stance != "reported" and each.events}:
        blocks = [block for block in blocks if pieces[block.start].line not in unreal]
        authorship = attribute(pieces, blocks)
    environment = read_environment(lines, authorship.prose, _events(blocks))
    if (environment.compiler or "").startswith("clang"):
        blocks = [credited_to_clang(block) for block in blocks]
    course = Course(unscripted, blocks, authorship.kinds, succeeded=succeeded)
    fatal, survived = course.divide(group(pieces, blocks, course.went_on))
    failures = fold(pieces, fatal or course.last_words())
    is_log = authorship.output is not None
    return Run(
        lines=authorship.output or (lines[0].number, lines[-1].last),
        environment=environment,
        events=_events(blocks),
        failures=failures,
        text=whole,
        prose=authorship.prose,
        source=frozenset(
            (*script, *context_lines(pieces, blocks), *(set(whole) - set(lines) if captures else ()))
        ),
        mentions=mentions,
        is_log=is_log,
        cut=is_log and not (failures or survived or authorship.shows_work or course.outlived_an_alarm),
        shows_work=authorship.shows_work,
        survived=course.lines_of(survived, unread),
        passed=() if failures else fold(pieces, survived),
        went_on=course.lines_before_work(),
        captures=captures,
        unread_from=pieces[unread].line.number if unread < len(pieces) else None,
    )


def _mentions(lines: Sequence[Line]) -> tuple[Mention, ...]:
    if not lines:
        return ()
    from jtriage.parsing.mentions import find_mentions

    return tuple(find_mentions(lines))


def _with_owners(pieces: Pieces, blocks: list[Block]) -> list[Block]:
    stacks = [event.frames for event in _events(blocks) if isinstance(event, Traceback)]
    banners = [piece.text for piece in pieces if piece.text.startswith("Jittor(")]
    sources = {banner.partition(" src: ")[2] for banner in banners[:MAX_RUNS]}
    owner_of = owners([*stacks, *(block.origin for block in blocks)], sources)

    def owned(frames: tuple[Frame, ...]) -> tuple[Frame, ...]:
        return tuple(replace(frame, owner=owner_of[frame.file]) for frame in frames)

    def told(event: Event) -> Event:
        return replace(event, frames=owned(event.frames)) if isinstance(event, Traceback) else event

    return [
        block._replace(events=tuple(map(told, block.events)), origin=owned(block.origin)) for block in blocks
    ]


def _events(blocks: list[Block]) -> tuple[Event, ...]:
    return tuple(event for block in blocks for event in block.events)
