"""Reads rules/facts/.

Importing a TOML parser costs a scan several milliseconds. So what most scans need is either tab-separated,
or is copied into the rules' prebuilt JSON.
"""

from functools import cache, lru_cache
from typing import Any

from jtriage.paths import bundled


@cache
def _text(file: str) -> str:
    return (bundled("rules") / "facts" / file).read_text("utf-8")


@cache
def table(name: str) -> dict[str, Any]:
    import tomllib

    return tomllib.loads(_text(f"{name}.toml"))


@cache
def rows(name: str) -> list[list[str]]:
    """The whole of a small tab-separated table."""
    return [line.split("\t") for line in _text(f"{name}.tsv").splitlines() if not line.startswith("#")]


@lru_cache(maxsize=512)
def row(name: str, key: str) -> str:
    """What follows `key` in a tab-separated table, or "". A log needs few rows, so the rest is not parsed."""
    text = _text(f"{name}.tsv")
    start = text.find(f"\n{key}\t")
    return text[start + len(key) + 2 : text.index("\n", start + 1)] if start >= 0 else ""


def rows_under(name: str, prefix: str) -> list[list[str]]:
    """The rows of a sorted table whose keys start with `prefix`, without it."""
    text = _text(f"{name}.tsv")
    start, last = text.find(f"\n{prefix}"), text.rfind(f"\n{prefix}")
    lines = text[start + 1 : text.index("\n", last + 1)].split("\n") if start >= 0 else []
    return [line.removeprefix(prefix).split("\t") for line in lines]
