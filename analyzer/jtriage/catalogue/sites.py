"""Which of Jittor's checks a failure came from, by rules/facts/sites.tsv."""

import zlib
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple, TypeVar

from jtriage.catalogue.owners import jittor_module
from jtriage.catalogue.tables import row, rows, rows_under
from jtriage.model.events import Frame, Record, Traceback
from jtriage.model.observed import Failure
from jtriage.model.text import compiled
from jtriage.model.versions import satisfies

#: Stands in a message for a value that is printed there.
HOLE = "{}"
#: With fewer fixed letters than this, a message could be anyone's.
DISTINCTIVE = 24
LONGEST_MESSAGE = 2000
_PLEA = r"Something wrong ?\.\.\. Could you please report this issue\?"
_Event = TypeVar("_Event", Record, Traceback)


class Site(NamedTuple):
    """One wording of one check. A check that was moved or reworded has several, with one id."""

    name: str  # the file's base name, as a record prints it
    id: str  # file:function:what is checked
    module: str  # jittor/nn.py; empty for C++
    function: str
    exception: str  # empty for a fatal record
    code: str  # the digests of the statement's lines
    message: str
    lines: str  # `lines:releases` entries


class Sighting(NamedTuple):
    #: Several where the log cannot tell apart checks that say the same.
    ids: tuple[str, ...]
    message: str
    values: tuple[str, ...]  # what stands in the message's holes
    #: The log shows Jittor's file too, and not the message alone.
    located: bool


def digest(code: str) -> str:
    """Of one line of source. It identifies a quoted line, so that the table need hold no code."""
    return f"{zlib.crc32(''.join(code.split()).encode('utf-8', 'replace')) & 0xFFFFFF:06x}"


def all_sites() -> list[Site]:
    return [Site(*each) for each in rows("sites") if each[0] != "releases"]


def places(site: Site) -> Iterator[tuple[range, str]]:
    """The site's lines, with the range of releases in which it stands there."""
    releases = row("sites", "releases").split()
    for entry in site.lines.split():
        lines, life = ([int(end) for end in part.split("-")] for part in entry.split(":"))
        yield range(lines[0], lines[-1] + 1), f">={releases[life[0]]},<={releases[life[-1]]}"


def locate(failure: Failure, version: str | None) -> Sighting | None:
    """By the innermost fatal record, or else by the last frame if that is Jittor's."""
    if record := _fatal_record(failure):
        # Jittor's Python logs through a helper, so such a record's line is that of the call.
        sites = [site for site in _sites_in(record.file) if not site.exception]
        return _best(sites, record.message, record.source_line, "", version)
    traceback = _traceback(failure)
    if not traceback or not traceback.frames or not (module := jittor_module(last := traceback.frames[-1])):
        return None
    module = module.replace("/init.py", "/__init__.py") if _lost_underscores(module, last) else module
    exception = (traceback.exception or "").rpartition(".")[2]
    sites = [
        site
        for site in _sites_in(module.rpartition("/")[2])
        if site.module == module
        and last.function.strip("_") in ("", site.function.strip("_"))
        and exception in ("", site.exception)
    ]
    return _best(sites, traceback.message, last.source_line, last.code, version)


def by_message(failure: Failure) -> Sighting | None:
    """For a paste that does not show whose code raised the error, or names a generated file."""
    traceback, message = _traceback(failure), _plain(failure.message)
    is_jittors = _fatal_record(failure) or message.startswith("Check failed")
    if traceback and traceback.frames and not is_jittors:
        return None
    packed = message.replace(" ", "")
    found = [
        (_letters(site.message), site.id, values)
        for site, longest in _distinctive()
        if longest in packed
        and site.message[:4].partition("{")[0] in message
        and (values := _values(site.message, message)) is not None
    ]
    if not found:
        return None
    most = max(letters for letters, _, _ in found)
    best = {id: values for letters, id, values in found if letters == most}
    return Sighting(tuple(best), message, next(iter(best.values())), located=False)


def public_call(failure: Failure) -> str | None:
    """The function of Jittor's that the user's code called, where its name says something."""
    if not (traceback := _traceback(failure)):
        return None
    entered = None
    for frame in reversed(traceback.frames):
        if frame.owner != "jittor":
            break
        entered = frame.function
    name = entered or traceback.binding or ""
    says_nothing = name in ("", "execute", "sync", "data", "numpy", "item") or name.startswith(("_", "<"))
    return None if says_nothing else name.removeprefix("ops.")


@cache
def _distinctive() -> list[tuple[Site, str]]:
    """Each with the longest piece of its template. A message that lacks it need not be compared."""
    sites = (site for site in all_sites() if _letters(site.message) >= DISTINCTIVE)
    return [(site, max(site.message.replace(" ", "").split(HOLE), key=len)) for site in sites]


def _sites_in(name: str) -> list[Site]:
    return [Site(name, *each) for each in rows_under("sites", f"{name}\t")] if name != "releases" else []


def _lost_underscores(module: str, frame: Frame) -> bool:
    """A forum makes `init.py` of `__init__.py`, and Jittor has both."""
    return frame.function not in row("modules", module).split() and bool(frame.function)


def _fatal_record(failure: Failure) -> Record | None:
    fatal = [each for each in failure.events if isinstance(each, Record) and each.level == "f"]
    return _deciding(fatal, failure.line)


def _traceback(failure: Failure) -> Traceback | None:
    return _deciding([each for each in failure.events if isinstance(each, Traceback)], failure.line)


def _deciding(events: list[_Event], line: int) -> _Event | None:
    """The last that holds the line, or else the last."""
    holding = [each for each in events if each.lines[0] <= line <= each.lines[1]]
    return (holding or events)[-1] if events else None


def _plain(message: str) -> str:
    without_plea = compiled(_PLEA).sub("", message[:LONGEST_MESSAGE])
    return " ".join(without_plea.replace("Check failed:", "Check failed ").split())


def _letters(template: str) -> int:
    return sum(map(str.isalpha, template.removeprefix("Check failed")))


def _values(template: str, message: str) -> tuple[str, ...] | None:
    """None unless the message holds the template's fixed words in order. Spaces do not count."""
    packed, at, gaps = message.replace(" ", ""), 0, []
    pieces = template.replace(" ", "").split(HOLE)
    for number, piece in enumerate(pieces):
        is_open_end = 0 < number == len(pieces) - 1 and piece in ("", ".") and packed.endswith(piece)
        start = len(packed) - len(piece) if is_open_end else packed.find(piece, at)
        if start < 0:
            return None
        if number:
            gaps.append((at, start))
        at = start + len(piece)
    offsets = [at for at, character in enumerate(message) if character != " "]
    return tuple(message[offsets[at] : offsets[end - 1] + 1] if end > at else "" for at, end in gaps)


def _best(
    sites: Iterable[Site], printed: str, line: int | None, code: str, version: str | None
) -> Sighting | None:
    message, quoted = _plain(printed), digest(code)
    scored = []
    for site in sites:
        values = _values(site.message, message)
        says = values is not None and _letters(site.message) > 0
        is_quoted = bool(code) and quoted in site.code.split()
        # A line alone counts only in a known release, and where nothing else speaks against it.
        is_cut = message[:20].replace(" ", "") in site.message.replace(" ", "")
        line_may_tell = bool(version) and not code and (values is not None or is_cut)
        if not (says or is_quoted or line_may_tell):
            continue
        fits = [satisfies(version, releases) for lines, releases in places(site) if line in lines]
        in_place = any(each is not False for each in fits)
        if says or is_quoted or in_place:
            score = (says + is_quoted, in_place, _letters(site.message) if says else 0, bool(fits))
            scored.append((score, site.id, values or ()))
    if not scored:
        return None
    top = max(score for score, _, _ in scored)
    best = {id: values for score, id, values in scored if score == top}
    return Sighting(tuple(best), message, next(iter(best.values())), located=True)
