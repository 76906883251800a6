"""Dates a log that names no version by its `file:line` marks, which move from release to release."""

from collections.abc import Iterable, Iterator
from functools import lru_cache

from jtriage.catalogue.owners import jittor_module
from jtriage.catalogue.tables import row
from jtriage.model.events import Event, Record, Traceback
from jtriage.parsing.limits import MAX_MARKS


def release_range(events: Iterable[Event], series: str | None) -> str | None:
    """`series` is the start of the version as the cache path gives it: "1.3.9"."""
    marks = list(dict.fromkeys(_marks(events)))[:MAX_MARKS]
    lives = [_life(key, line) for key, line in marks if row("marks", key)]
    fallback = _series_range(series) if series else None
    # A mark that fits no known release means an edited or unknown one, which the others cannot date.
    if not lives or not all(lives):
        return fallback
    releases = row("marks", "releases").split()
    fitting = range(max(life.start for life in lives), min(life.stop for life in lives))
    names = [releases[at] for at in fitting if not series or f"{releases[at]}.".startswith(f"{series}.")]
    if not names or (len(names) == len(releases)):
        return fallback
    if names[-1] == releases[-1]:  # later releases may fit too
        return f">={names[0]}" + (f",{fallback.partition(',')[2]}" if fallback else "")
    return f">={names[0]},<={names[-1]}"


def _series_range(series: str) -> str:
    head, _, last = series.rpartition(".")
    return f">={series},<{head}.{int(last) + 1}"


def _marks(events: Iterable[Event]) -> Iterator[tuple[str, int]]:
    for event in events:
        if isinstance(event, Record) and event.source_line:
            file = "__init__.py" if event.file == "init.py" else event.file  # a forum eats the underscores
            yield f"{file} {event.level}", event.source_line
        elif isinstance(event, Traceback):
            for frame in event.frames:
                if frame.source_line and (module := jittor_module(frame)):
                    yield f"{module} {frame.function}", frame.source_line


@lru_cache(maxsize=4096)
def _life(key: str, line: int) -> range:
    """The positions of the releases from the first to the last that has this mark."""
    entries = (entry.partition(":") for entry in row("marks", key).split())
    lives = [_inclusive(releases) for lines, _, releases in entries if line in _inclusive(lines)]
    return range(
        min((life.start for life in lives), default=0), max((life.stop for life in lives), default=0)
    )


def _inclusive(text: str) -> range:
    first, _, last = text.partition("-")
    return range(int(first), int(last or first) + 1)
