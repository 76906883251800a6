"""Reads rules/facts/.

Importing a TOML parser costs a scan several milliseconds. So what most scans need is either tab-separated,
or is copied into the rules' prebuilt JSON.
"""

from functools import cache, lru_cache
from typing import Any

import msgspec

from jtriage.paths import bundled


@cache
def _bytes(file: str) -> bytes:
    """Left undecoded, since a log needs few rows of the large tables."""
    return (bundled("rules") / "facts" / file).read_bytes()


@cache
def table(name: str) -> dict[str, Any]:
    import tomllib

    return tomllib.loads(_bytes(f"{name}.toml").decode())


@cache
def document(name: str) -> dict[str, Any]:
    """A generated table that is too large to be read as TOML."""
    return msgspec.json.decode(_bytes(f"{name}.json"), type=dict[str, Any])


@cache
def rows(name: str) -> list[list[str]]:
    """The whole of a small tab-separated table."""
    lines = _bytes(f"{name}.tsv").decode().splitlines()
    return [line.split("\t") for line in lines if not line.startswith("#")]


@lru_cache(maxsize=512)
def row(name: str, key: str) -> str:
    """What follows `key` in a tab-separated table, or ""."""
    data, opening = _bytes(f"{name}.tsv"), f"\n{key}\t".encode(errors="surrogatepass")
    start = data.find(opening)
    return data[start + len(opening) : data.index(b"\n", start + 1)].decode() if start >= 0 else ""


def rows_under(name: str, prefix: str) -> list[list[str]]:
    """The rows of a sorted table whose keys start with `prefix`, without it."""
    data, opening = _bytes(f"{name}.tsv"), f"\n{prefix}".encode(errors="surrogatepass")
    start, last = data.find(opening), data.rfind(opening)
    lines = data[start + 1 : data.index(b"\n", last + 1)].decode().split("\n") if start >= 0 else []
    return [line.removeprefix(prefix).split("\t") for line in lines]
