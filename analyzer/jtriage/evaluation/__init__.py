"""Measures diagnosis and similar reports on labelled logs, beside a BM25 baseline."""
