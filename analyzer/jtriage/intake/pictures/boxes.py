"""What the reading process hands back."""

from typing import NamedTuple


class Box(NamedTuple):
    """A stretch of text on one row. Pixels count from the top left of the upright, levelled picture."""

    text: str
    #: Where its ink starts and ends.
    left: float
    right: float
    middle: float
    height: float
