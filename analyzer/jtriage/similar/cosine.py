"""The cosine of a query with every report, summed over the postings of its terms."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Mapping, Sequence
from heapq import nlargest

from jtriage.similar.features import View
from jtriage.similar.index import Index
from jtriage.similar.table import NUMBER_TYPE, unpack

#: Past this many postings NumPy is quicker, though importing it is not. It takes some thousands of reports.
MOST_POSTINGS_IN_PYTHON = 40_000


def closest(
    index: Index, view: View, products: Mapping[str, float], spans: Sequence[range], count: int
) -> set[int]:
    """From each span of report numbers, the `count` closest that share any term with the query."""
    postings = [(product, index.postings(view, term)) for term, product in products.items()]
    is_long = sum(index.term(term).holders for term in products) > MOST_POSTINGS_IN_PYTHON
    select = _in_numpy if is_long else _in_python
    return select(postings, index.inverse_lengths(view), spans, count)


def _in_python(
    postings: Sequence[tuple[float, bytes]], inverse_lengths: bytes, spans: Sequence[range], count: int
) -> set[int]:
    sums: defaultdict[int, float] = defaultdict(float)
    for product, holders in postings:
        for number in unpack(holders):
            sums[number] += product
    scales, numbers = unpack(inverse_lengths), sorted(sums)
    cosines = {number: sums[number] * scales[number] for number in numbers}
    chosen: set[int] = set()
    for span in spans:
        within = numbers[bisect_left(numbers, span.start) : bisect_left(numbers, span.stop)]
        chosen.update(nlargest(count, within, key=cosines.__getitem__))
    return chosen


def _in_numpy(
    postings: Sequence[tuple[float, bytes]], inverse_lengths: bytes, spans: Sequence[range], count: int
) -> set[int]:
    import numpy as np

    scales = np.frombuffer(inverse_lengths, NUMBER_TYPE)
    cosines = np.zeros(len(scales))
    for product, holders in postings:
        np.add.at(cosines, np.frombuffer(holders, NUMBER_TYPE), product)
    cosines *= scales
    chosen: set[int] = set()
    for span in spans:
        within = cosines[span.start : span.stop]
        least = np.partition(within, -count)[-count] if len(within) > count else 0
        best = np.flatnonzero((within >= least) & (within > 0))
        chosen.update((best[np.argsort(-within[best], kind="stable")[:count]] + span.start).tolist())
    return chosen
