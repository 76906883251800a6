"""Past reports like the log at hand. A query needs only the standard library; `fitting` makes the index."""

from jtriage.similar.index import Index
from jtriage.similar.index_files import refresh_checkout_index
from jtriage.similar.neighbours import CLOSE, find_similar

__all__ = ["CLOSE", "Index", "find_similar", "refresh_checkout_index"]
