"""Tries Jittor's releases with real toolchains, and writes what works with what to rules/facts/."""
