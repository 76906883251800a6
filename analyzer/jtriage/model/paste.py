"""What intake hands on: repaired lines, grouped by the process run that they belong to."""

from dataclasses import dataclass
from typing import NamedTuple

from jtriage.model.language import Text


class Line(NamedTuple):
    """A repaired line. Numbers count from 1 in the text as the user gave it.

    Lines rejoined from a hard wrap have `last > number`. Lines split from one share a number.
    """

    number: int
    text: str
    last: int


class Remark(NamedTuple):
    """Something that the user should know about the scan itself; it becomes a notice."""

    id: str
    text: Text


@dataclass(frozen=True, slots=True)
class Paste:
    #: Every kept line is in exactly one segment: one process run with the prose round it.
    segments: tuple[tuple[Line, ...], ...]
    remarks: tuple[Remark, ...] = ()
    from_picture: bool = False
