from jtriage.pipeline import observe
from jtriage.similar.corpus import load_corpus
from jtriage.similar.entries import Vocabulary, cosine, duplicate_groups, entries_of
from jtriage.similar.index import NEAR_DUPLICATE


def test_groups_are_those_that_comparing_all_pairs_gives():
    entries = entries_of(load_corpus(), observe)
    vocabulary = Vocabulary(entries)
    vectors = [vocabulary.vector(entry.identity) for entry in entries]
    expected = []
    for position, vector in enumerate(vectors):
        near = (n for n in sorted(set(expected)) if cosine(vector, vectors[n]) >= NEAR_DUPLICATE)
        expected.append(next(near, position))
    assert len(set(expected)) < len(entries)
    assert duplicate_groups(entries, vocabulary) == expected
