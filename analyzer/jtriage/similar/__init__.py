"""Past reports like the log at hand. A query needs only the standard library; `training` fits the index."""

from jtriage.similar.index import Index
from jtriage.similar.neighbours import CLOSE, find_similar

__all__ = ["CLOSE", "Index", "find_similar"]
