"""Counts the sites, lists those that lack a meaning, and checks the sheets."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import count
from pathlib import Path

from jtriage import pipeline
from jtriage.catalogue.sites import HOLE, Sighting, Site, all_sites, places
from jtriage.catalogue.tables import row
from jtriage.model.language import Lang, Text
from jtriage.model.versions import satisfies
from jtriage.rules import load_rulebook, templates
from jtriage.sites.answers import advise
from jtriage.sites.meanings import Meaning, family_of, is_left_to_rules, meaning_of, sheet, trial_of, trials
from tools.sites.reach import log_of, sites_of

COLUMNS = ("sites", "reachable", "explained", "left to rules", "reached", "fixed", "to do")
LINES_ABOVE = 3
PORTED = "pytorch-habit"
USERS_LINE = re.compile(r'(?m)^(  File "program\.py".*\n)    .*\n')


@cache
def latest() -> dict[str, tuple[Site, range]]:
    """The sites of the latest published release, with their lines there."""
    version = row("sites", "releases").split()[-2]
    return {
        site.id: (site, lines)
        for site in all_sites()
        for lines, releases in places(site)
        if satisfies(version, releases)
    }


def counts() -> str:
    files: dict[str, Counter[str]] = defaultdict(Counter)
    for site in latest():
        meaning, left = meaning_of(site), is_left_to_rules(site)
        trial = trial_of(site, meaning) if meaning else None
        reachable = site.partition(":")[2] not in sheet(site.partition(":")[0]).unreachable
        holds = (True, reachable, meaning, left, trial, trial and trial.fixed, not (meaning or left))
        for file in (site.partition(":")[0], "all"):
            files[file].update(column for column, held in zip(COLUMNS, holds, strict=True) if held)
    ranked = sorted(files.items(), key=lambda each: -each[1]["sites"])
    table = [("file", *COLUMNS), *((file, *(str(each[name]) for name in COLUMNS)) for file, each in ranked)]
    return "\n".join(f"{line[0]:36}" + "".join(f"{cell:>14}" for cell in line[1:]) for line in table)


def todo(file: str, package: Path) -> Iterator[str]:
    mine = [each for id, each in latest().items() if id.startswith(f"{file}:")]
    for site, lines in sorted(mine, key=lambda each: each[1].start):
        if meaning_of(site.id) or is_left_to_rules(site.id):
            continue
        path = package.parent / site.module if site.module else next(package.rglob(site.name))
        source = path.read_text("utf-8", "replace").split("\n")[: lines.stop - 1]
        quoted = (line.strip() for line in source[max(0, lines.start - 1 - LINES_ABOVE) :])
        yield f'[site."{site.id.partition(":")[2]}"]  # {file}:{lines.start} {_numbered(site.message)}'
        yield from (f"#   {line}" for line in quoted if line)


def _numbered(message: str) -> str:
    numbers = count(1)
    first, *rest = message.split(HOLE)
    return first + "".join(f"{{v{next(numbers)}}}{piece}" for piece in rest)


def answers(file: str, lang: Lang) -> Iterator[str]:
    """A reached site's answer comes from the whole pipeline; any other's shows its fields unfilled."""
    for key in sheet(file).site:
        site = f"{file}:{key}"
        meaning = meaning_of(site) or Meaning()
        if trial := trial_of(site, meaning):
            for found in pipeline.analyze(log_of(trial), lang=lang).findings[:1]:
                fixes = "".join(f"\n  > {each.text} ({each.basis})" for each in found.remedies[:1])
                yield f"{key} [{found.cause}, {found.confidence}]"
                yield f"  {found.title}\n  {found.explanation}{fixes}"
        else:
            sighting = Sighting((site,), "<message>", tuple(f"<v{n}>" for n in range(1, 10)), located=True)
            advice = advise(meaning, family_of(site, meaning.family), sighting, None)
            texts = (advice.title, advice.explanation, advice.remedies[0].text)
            yield "\n  ".join([f"{key} [not reached]", *(text.say(lang) for text in texts)])


def problems(file: str) -> Iterator[str]:
    holes = {site.id: site.message.count(HOLE) for site in all_sites()}
    holes |= {id: site.message.count(HOLE) for id, (site, _) in latest().items()}
    for key in (
        *sheet(file).site,
        *sheet(file).left_to_rules,
        *sheet(file).internal,
        *sheet(file).unreachable,
    ):
        if (site := f"{file}:{key}") not in holes:
            yield f"{site}: there is no such site"
        elif meaning := meaning_of(site):
            found = (*_wording(site, meaning, holes[site]), *_replay(site, meaning))
            yield from (f"{site}: {problem}" for problem in found)
    yield from (
        f"{file}:{key}: recorded, but not in the sheet" for key in trials(file) - sheet(file).site.keys()
    )


def _wording(site: str, meaning: Meaning, holes: int) -> Iterator[str]:
    family = family_of(site, meaning.family)
    if not load_rulebook().resolve(meaning.cause or family.cause):
        yield "there is no such cause"
    texts = (meaning.title or family.title, family.explanation, meaning.why, meaning.fix or family.fix)
    given = {"call", "file", *(name for name in ("arg", "must") if getattr(meaning, name))}
    printed = {"got", "message", "entered", *(f"v{n + 1}" for n in range(holes))}
    for text in filter(None, (*texts, meaning.must, meaning.got and Text(meaning.got, meaning.got))):
        for template in text:
            if missing := templates.required_names(template) - given - printed:
                yield f"nothing fills {sorted(missing)}"
    if meaning.family == "own" and not (meaning.title and meaning.why and meaning.fix):
        yield "the family `own` needs `title`, `why` and `fix`"
    if meaning.fixed and not meaning.reach:
        yield "`fixed` needs `reach`"


def _replay(site: str, meaning: Meaning) -> Iterator[str]:
    if not meaning.reach:
        return
    trial = trial_of(site, meaning)
    if not trial or trial.fixed != meaning.fixed:
        yield "its programs are not recorded"
    elif sites_of(trial) != (site,):
        yield f"its record gives {sites_of(trial)}"
    else:
        family = family_of(site, meaning.family)
        defers = family.defer if meaning.defer is None else meaning.defer
        first = pipeline.analyze(log := log_of(trial), lang="en").findings[:1]
        if first and first[0].cause == PORTED:
            # The porting table answers from the user's line; the site must answer where that is missing.
            first = pipeline.analyze(USERS_LINE.sub(r"\1", log), lang="en").findings[:1]
        found = [(each.cause, each.confidence) for each in first]
        expected = [(cause, "certain") for cause in (meaning.cause or family.cause, meaning.or_cause)]
        if not found or not (defers or found[0] in expected):
            yield f"its record is answered with {found}: name that cause, or set `defer`, if that is right"
