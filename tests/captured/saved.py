"""Recorded programs as the logs that `run --save` writes."""

from functools import cache

from jtriage import parsing
from jtriage.captured.records import to_json
from jtriage.upstream.investigation import investigate
from tools.programs import load


@cache
def recorded(program):
    return next(each for each in load("small", "projects", "gpu") if each.case["id"] == program)


@cache
def captures(program):
    found = recorded(program)
    return tuple(investigate(snapshot, found.read_source) for snapshot in found.snapshots)


def saved_log(program, *others):
    """With other captures in place of its own, if any are given."""
    found = recorded(program)
    block = parsing.write_block(to_json(others or captures(program)))
    return f"{found.output}{parsing.exit_in_words(found.status)}\n{block}"
