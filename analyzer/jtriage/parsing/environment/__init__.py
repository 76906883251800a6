"""The environment of a run, from the best source first: banner, paths, commands, other tools, prose."""

from collections.abc import Iterable, Sequence

from jtriage.catalogue.tables import rows
from jtriage.model.events import Command, Event, GpuError, Traceback
from jtriage.model.observed import Environment, Line
from jtriage.parsing.environment.collector import Collector
from jtriage.parsing.environment.dating import release_range
from jtriage.parsing.environment.printed import read_banner, read_cache_path, read_other_paths
from jtriage.parsing.environment.stated import read_labelled, read_prose, read_tool_output
from jtriage.parsing.limits import MAX_ENVIRONMENT_TEXT
from jtriage.parsing.readers.commands import COMPILERS

#: This warning lists every folder on the PATH: other Pythons and toolkits, none of them in use.
_PATH_WARNING = "CUDA related path"


def read_environment(lines: Sequence[Line], prose: Sequence[Line], events: Sequence[Event]) -> Environment:
    written = set(prose)
    printed = (line.text for line in lines if line not in written)
    text = _bounded([_PATH_WARNING if _PATH_WARNING in each else each for each in printed]).replace("\\", "/")
    found = Collector()
    read_banner(text, found)
    series = read_cache_path(text, found)
    _read_events(events, found)
    read_other_paths(text, found)
    read_tool_output(_bounded(["", *(line.text for line in lines)]), found)
    dated = release_range(events, series) if found.lacks("jittor") else None
    read_labelled(_bounded([line.text for line in lines]), found, dated)
    read_prose(_bounded([line.text for line in prose]), found, dated)
    if found.lacks("jittor"):
        found.note("jittor_range", dated, inferred=True)
    return Environment(**found.values, inferred=tuple(found.inferred), facts=found.facts)


def _bounded(lines: list[str]) -> str:
    text, half = "\n".join(lines), MAX_ENVIRONMENT_TEXT // 2
    return text if len(text) <= MAX_ENVIRONMENT_TEXT else f"{text[:half]}\n{text[-half:]}"


def _read_events(events: Sequence[Event], found: Collector) -> None:
    for event in events:
        if isinstance(event, GpuError) or (isinstance(event, Command) and event.tool == "nvcc"):
            found.note("cuda_enabled", True)
        if isinstance(event, Command):
            found.note("archs", event.archs)
            if event.tool in COMPILERS and event.tool not in ("nvcc", "hipcc"):
                found.note("compiler", event.tool)
        elif isinstance(event, Traceback) and found.lacks("project"):
            found.note("project", _project_of(f.file for f in event.frames if f.owner != "jittor"))


def _project_of(files: Iterable[str]) -> str | None:
    """The project that the outermost of these frames' files belongs to."""
    for file in files:
        path = "/" + file.replace("\\", "/").lower()
        if path.count("/") > 1:
            for project, *signs in rows("projects"):
                if any(f"/{sign}" in path for sign in signs):
                    return project
    return None
