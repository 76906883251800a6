"""Fits corpus/index.tsv again. Run it after any change to the corpus, intake, parsing or the features."""

from jtriage.pipeline import observe
from jtriage.similar.corpus import load_corpus
from jtriage.similar.index_files import bundled_path
from jtriage.similar.training import fit_bundled_index

if __name__ == "__main__":
    fit_bundled_index(bundled_path(), parse=observe)
    print(f"{bundled_path()}: {len(load_corpus())} reports")
