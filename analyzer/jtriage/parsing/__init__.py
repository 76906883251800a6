"""Repaired lines -> events, the environment and the failures of each run.

Lines are cut into `pieces` at record prefixes. The `scanner` has the `readers` turn those into
blocks of events, `incidents` groups the blocks that one failure printed, and `failures` folds repeats.
"""

from collections.abc import Iterable

from jtriage.model.events import Event
from jtriage.model.language import Text
from jtriage.model.paste import Line, Paste, Remark
from jtriage.model.run import Run
from jtriage.parsing.authorship import attribute
from jtriage.parsing.blocks import Block
from jtriage.parsing.environment import read_environment
from jtriage.parsing.failures import fold
from jtriage.parsing.incidents import group
from jtriage.parsing.pieces import cut_into_pieces
from jtriage.parsing.readers.diagnostics import credited_to_clang
from jtriage.parsing.scanner import scan

__all__ = ["parse", "unread_remarks"]


def parse(paste: Paste) -> tuple[Run, ...]:
    """One run for each segment; a segment with no program output has `is_log` false."""
    return tuple(_parse_run(lines) for lines in paste.segments if lines)


def unread_remarks(runs: Iterable[Run]) -> list[Remark]:
    """Tells the user of each run that held too many errors to be read to its end."""
    return [
        Remark(
            "too-many-errors",
            Text(
                f"This run holds too many errors; reading stopped at line {run.unread_from}.",
                f"这次运行的错误太多，只读到第 {run.unread_from} 行。",
            ),
        )
        for run in runs
        if run.unread_from
    ]


def _parse_run(lines: tuple[Line, ...]) -> Run:
    pieces = cut_into_pieces(lines)
    blocks, stop = scan(pieces)
    authorship = attribute(pieces[:stop], blocks)
    environment = read_environment(lines, authorship.prose, _events(blocks))
    if (environment.compiler or "").startswith("clang"):
        blocks = [credited_to_clang(block) for block in blocks]
    failures = fold(pieces, group(pieces, blocks))
    is_log = authorship.output is not None
    return Run(
        lines=authorship.output or (lines[0].number, lines[-1].last),
        environment=environment,
        events=_events(blocks),
        failures=failures,
        text=lines,
        prose=authorship.prose,
        is_log=is_log,
        cut=is_log and not failures and not authorship.shows_work,
        unread_from=pieces[stop].line.number if stop < len(pieces) else None,
    )


def _events(blocks: list[Block]) -> tuple[Event, ...]:
    return tuple(event for block in blocks for event in block.events)
