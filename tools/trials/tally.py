"""How many of the set-up remedies are verified, and why the others are not."""

from collections import Counter
from collections.abc import Iterator

from jtriage.rules.records import RemedyRule
from jtriage.rules.rulebook import bundled_rulebook

SETUP_AREAS = ("install", "compiler", "cache", "cuda")
VERIFIED, OPEN = "verified", "could be tried, and has no trial"


def standings(areas: tuple[str, ...]) -> Iterator[tuple[str, str, RemedyRule]]:
    for rule in bundled_rulebook().rules.values():
        for remedy in rule.remedies if rule.area in areas else ():
            yield VERIFIED if remedy.trial else remedy.untried or OPEN, rule.id, remedy


def verified_share(areas: tuple[str, ...]) -> float:
    """Of the remedies that can be tried on Linux."""
    counts = Counter(standing for standing, _, _ in standings(areas))
    return counts[VERIFIED] / (counts[VERIFIED] + counts[OPEN])


def tally(areas: tuple[str, ...]) -> Iterator[str]:
    found = list(standings(areas))
    yield from (f"open: {cause}: {remedy.text.en}" for standing, cause, remedy in found if standing == OPEN)
    yield f"{len(found)} remedies in {', '.join(areas)}"
    for standing, count in Counter(standing for standing, _, _ in found).most_common():
        yield f"{count:5} {standing if standing in (VERIFIED, OPEN) else f'cannot be tried: {standing}'}"
    yield f"{verified_share(areas):.0%} of those that can be tried are verified"
