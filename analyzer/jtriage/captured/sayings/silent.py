"""Of wrong results that raise nothing."""

from jtriage.model.language import Text

SAYINGS: dict[str, Text] = {}
