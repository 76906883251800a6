"""Past reports like the log at hand. A query needs only the standard library; `training` fits the index."""

from jtriage.knowledge.index import Index
from jtriage.knowledge.similar import CLOSE, find_similar

__all__ = ["CLOSE", "Index", "find_similar"]
