"""Puts a capture into words."""

import re
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from jtriage.captured.sayings import SAYINGS, TITLES
from jtriage.catalogue import tables
from jtriage.model.capture import Capture, Repair, Saying
from jtriage.model.language import Lang, all_of, paragraph
from jtriage.model.observed import Location
from jtriage.model.report import Basis, Finding, Remedy, TrailStep

MOST_STAGES = 12
MOST_REPAIRS = 3
_LONGEST_VALUE = 120
_FIELD_OR_TICK = re.compile(r"\{(\w+)\}|`")


def said(saying: Saying | None, lang: Lang) -> str | None:
    """None for a sentence that this release lacks, or whose values are not all there."""
    if not saying or saying.id not in SAYINGS:
        return None
    template = SAYINGS[saying.id].say(lang)
    if not set(filter(None, _FIELD_OR_TICK.findall(template))) <= saying.values.keys():
        return None

    def fill(found: re.Match[str]) -> str:
        if not found[1]:
            return found[0]
        value = saying.values[found[1]]
        return _shown(value, lang, in_code=template.count("`", 0, found.start()) % 2 == 1)

    return _FIELD_OR_TICK.sub(fill, template)


def _shown(value: object, lang: Lang, *, in_code: bool) -> str:
    """Text always stands as code, since a pasted capture may hold any."""
    if isinstance(value, int | float):
        return f"{value:g}" if isinstance(value, float) else str(value)
    if isinstance(value, list | tuple):
        items = [_shown(item, lang, in_code=in_code) for item in value[:MOST_STAGES]]
        if all(isinstance(item, int) for item in value):
            shape = f"[{','.join(items)}]"
            return shape if in_code else f"`{shape}`"
        return all_of(items, lang)
    text = " ".join(str(value).replace("`", "'").split())
    text = text if len(text) <= _LONGEST_VALUE else f"{text[: _LONGEST_VALUE - 3]}..."
    return text if in_code else f"`{text or ' '}`"


def sentences(sayings: Iterable[Saying | None], lang: Lang) -> str:
    return paragraph((said(saying, lang) for saying in sayings), lang)


def with_capture(finding: Finding, capture: Capture, lang: Lang) -> Finding:
    """What is known of this program replaces what would be said of any."""
    summary = sentences(capture.summary, lang)
    repairs = tuple(_remedies(capture, lang))
    general = finding.remedies
    if capture.op and summary:  # the search found no edit, so another program's trial proves nothing here
        general = tuple(each._replace(basis="untested", trial=None) for each in general)
    title = TITLES.get(capture.summary[0].id) if summary else None
    place = Location(*capture.at, forced=False) if capture.at else None
    return replace(
        finding,
        title=title.say(lang) if title else finding.title,
        explanation=summary or finding.explanation,
        location=finding.location or place,
        edit_at=capture.edit_at or finding.edit_at,
        call=capture.call,
        trail=tuple(_trail(capture, lang)),
        remedies=repairs or general,
        does_not_help=None if repairs else finding.does_not_help,
    )


def _trail(capture: Capture, lang: Lang) -> Iterator[TrailStep]:
    for stage in capture.trail[-MOST_STAGES:]:
        note = said(stage.note, lang)
        yield TrailStep(
            stage.label[:_LONGEST_VALUE],
            stage.shapes[:MOST_STAGES],
            stage.marks,
            note,
            stage.at,
            "failing" if stage.failing else "entered" if stage.entered else "passed",
        )


def _remedies(capture: Capture, lang: Lang) -> Iterator[Remedy]:
    for repair in capture.repairs[:MOST_REPAIRS]:
        if said(repair.saying, lang):
            text = sentences((repair.saying, *repair.further, repair.choice, repair.tried), lang)
            trial = _trial_of(repair, capture)
            basis: Basis = "verified" if trial else "untested"
            yield Remedy(text, None, "fix", basis, None, repair.edits, trial)


def _trial_of(repair: Repair, capture: Capture) -> str | None:
    """The recorded program that an edit of this kind repaired in real Jittor.

    It vouches for nothing where the user has a choice to make, or for a shape error's edit: that is the
    best guess of a search, and an edit that runs may still not be what was meant.
    """
    is_settled = capture.occasion == "watched" and repair.edits and len(capture.repairs) == 1
    return (tables.row("repairs", repair.saying.id) or None) if is_settled else None
