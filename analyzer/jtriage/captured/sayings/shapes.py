"""Of shape errors: the trail, where a size came from, and the repairs."""

from jtriage.model.language import Text

SAYINGS: dict[str, Text] = {}
