"""Draws labelled logs as screenshots, reads them back, and compares each diagnosis with the text's.

    python tools/score_screenshots.py SET [--tuning] [--cache FOLDER]

SET is what `jtriage eval` takes. docs/screenshots.md has the method and the fonts that are needed.
"""

import argparse
import json
import random
from collections.abc import Iterator
from pathlib import Path

from screenshots import THEMES, Look, screenshot, shown_lines, wrapped

from jtriage import intake
from jtriage.evaluation.cases import Case, read_sets
from jtriage.intake import pictures
from jtriage.intake.pictures.process import Box, find_boxes
from jtriage.model.observed import Paste
from jtriage.pipeline import Options, diagnose, observe

SEED = 0
COUNT = 40
MOST_ROWS = 120
FONTS = (
    "DejaVuSansMono.ttf",
    "LiberationMono-Regular.ttf",
    "JetBrainsMono-Regular.ttf",
    "Inconsolata.otf",
)
SIZES = (13, 14, 16, 18, 24)
COLUMNS = (80, 100, 120, 160, 210)
FORMATS = ("PNG", "PNG", "JPEG", "JPEG", "WEBP")


def draw_lots(cases: list[Case], *, tuning: bool) -> list[tuple[Case, Look]]:
    """The first logs of one shuffle are scored. The next ones are for tuning, so the two never overlap."""
    lots = random.Random(SEED)
    pool = sorted(
        (case for case in cases if case.causes and _rows(case.text) <= MOST_ROWS), key=lambda case: case.id
    )
    lots.shuffle(pool)
    pick = lots.choice
    drawn = [
        (case, Look(pick(FONTS), pick(SIZES), pick(COLUMNS), pick(list(THEMES)), pick(FORMATS)))
        for case in pool
    ]
    return drawn[COUNT : 2 * COUNT] if tuning else drawn[:COUNT]


def read_back(case: Case, look: Look, cache: Path | None) -> Paste:
    if cache is None:
        return intake.read(screenshot(case.text, look))
    file = cache / f"{case.id}.json"
    if not file.exists():
        cache.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(find_boxes(screenshot(case.text, look))), "utf-8")
    boxes = [Box(*fields) for fields in json.loads(file.read_text("utf-8"))]
    return pictures.mark(intake.read(pictures.text_of(boxes)))


def score(drawn: list[tuple[Case, Look]], cache: Path | None) -> Iterator[str]:
    same = wrong = exact = lines = 0
    for case, look in drawn:
        text, picture = intake.read(case.log), read_back(case, look, cache)
        (wanted, _), (found, confidence) = _headline(text), _headline(picture)
        same += found == wanted
        wrong += found != wanted and confidence == "likely"
        exact += len(_lines(text) & _lines(picture))
        lines += len(_lines(text))
        result = f"same, {confidence}" if found == wanted else f"{found} ({confidence}), not {wanted}"
        yield f"{case.id}: {' '.join(map(str, look))}: {result}"
    yield f"same cause as the text: {same}/{len(drawn)}"
    yield f"another cause, as likely: {wrong}/{len(drawn)}"
    yield f"lines exact but for the length of gaps: {exact}/{lines}"


def _rows(log: str) -> int:
    return sum(len(wrapped(line, min(COLUMNS))) for line in shown_lines(log))


def _headline(paste: Paste) -> tuple[str | None, str | None]:
    findings = diagnose(observe(paste), Options("en")).findings
    return (findings[0].cause, findings[0].confidence) if findings else (None, None)


def _lines(paste: Paste) -> set[str]:
    """Those with words: rows of carets and tildes say nothing."""
    texts = (line.text for segment in paste.segments for line in segment)
    return {" ".join(text.split()) for text in texts if any(map(str.isalnum, text))}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", type=Path)
    parser.add_argument("--tuning", action="store_true", help="use the draw that is not scored")
    parser.add_argument("--cache", type=Path, help="keep the boxes here, to work on the later steps")
    args = parser.parse_args()
    for row in score(draw_lots(read_sets([args.set]), tuning=args.tuning), args.cache):
        print(row, flush=True)
