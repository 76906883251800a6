"""Fits corpus/index.tsv again. Run it after any change to the corpus, intake, parsing or the features."""

from jtriage.knowledge.corpus import load_corpus
from jtriage.knowledge.index_files import bundled_path
from jtriage.knowledge.training import fit_bundled_index
from jtriage.pipeline import parse_log

if __name__ == "__main__":
    fit_bundled_index(bundled_path(), parse=parse_log)
    print(f"{bundled_path()}: {len(load_corpus())} reports")
