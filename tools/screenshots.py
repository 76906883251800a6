"""Draws a log as a terminal would show it. These are renderings, not captures of a real screen."""

import io
import re
from typing import NamedTuple
from unicodedata import east_asian_width

from PIL import Image, ImageDraw, ImageFont

WIDE_FONT = "NotoSansCJK-Regular.ttc"
_ESCAPE = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_MARGIN = 6


class Theme(NamedTuple):
    paper: str
    ink: str
    record: str
    alarm: str


THEMES = {
    "black": Theme("#0c0c0c", "#cccccc", "#13a10e", "#e74856"),
    "aubergine": Theme("#300a24", "#ffffff", "#4e9a06", "#ef2929"),
    "blue": Theme("#012456", "#eeedf0", "#16c60c", "#e74856"),
    "white": Theme("#ffffff", "#333333", "#00a000", "#cd3131"),
    "cream": Theme("#fdf6e3", "#586e75", "#859900", "#dc322f"),
}


class Look(NamedTuple):
    #: The name of a monospaced font file in one of the system's font folders.
    font: str
    size: int
    columns: int
    theme: str
    format: str


def wrapped(line: str, columns: int) -> list[str]:
    rows, used = [""], 0
    for character in line:
        if used + _cells(character) > columns:
            rows, used = [*rows, ""], 0
        rows[-1] += character
        used += _cells(character)
    return rows


def shown_lines(log: str) -> list[str]:
    lines = _ESCAPE.sub("", log).replace("\r\n", "\n").strip("\n").split("\n")
    return [line.rstrip().rpartition("\r")[2].expandtabs() for line in lines]


def draw(log: str, look: Look) -> Image.Image:
    font = ImageFont.truetype(look.font, look.size)
    cell = round(font.getlength("0"))
    pitch = round(look.size * 1.25)
    theme = THEMES[look.theme]
    rows = [(row, _colour(line, theme)) for line in shown_lines(log) for row in wrapped(line, look.columns)]
    size = (look.columns * cell + 2 * _MARGIN, len(rows) * pitch + 2 * _MARGIN)
    image = Image.new("RGB", size, theme.paper)
    pen = ImageDraw.Draw(image)
    has_wide = any(_cells(character) == 2 for character in set(log))
    wide_font = ImageFont.truetype(WIDE_FONT, look.size) if has_wide else font
    for number, (row, colour) in enumerate(rows):
        column = 0
        for character in row:
            cells = _cells(character)
            centre = (_MARGIN + (column + cells / 2) * cell, _MARGIN + number * pitch + look.size)
            pen.text(centre, character, colour, wide_font if cells == 2 else font, anchor="ms")
            column += cells
    return image


def screenshot(log: str, look: Look) -> bytes:
    file = io.BytesIO()
    draw(log, look).save(file, look.format, quality=75)
    return file.getvalue()


def _cells(character: str) -> int:
    return 2 if east_asian_width(character) in "WF" else 1


def _colour(line: str, theme: Theme) -> str:
    if line.startswith(("[e ", "[f ")):
        return theme.alarm
    return theme.record if line.startswith("[i ") else theme.ink
