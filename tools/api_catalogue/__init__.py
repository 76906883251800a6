"""Writes rules/facts/api.tsv: every public name of Jittor, with its signature and its releases."""
