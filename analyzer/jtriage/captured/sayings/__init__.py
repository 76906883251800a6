"""The sentences that a capture may name. Saved logs hold the ids, so each keeps its meaning and fields."""

from jtriage.captured.sayings import shapes, silent

SAYINGS = shapes.SAYINGS | silent.SAYINGS
