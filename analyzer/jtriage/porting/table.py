"""The table as a keyed look-up. A row is decoded only when it is asked for.

A wheel carries it as JSON; a checkout keeps that JSON in the cache folder while its sources stay the same.
"""

from contextlib import suppress
from functools import cache
from pathlib import Path

import msgspec

from jtriage import paths
from jtriage.atomic import replace_file
from jtriage.porting.rows import Rewrite, Row

PREBUILT = "table.json"


class Packed(msgspec.Struct):
    rows: dict[str, msgspec.Raw]
    #: For each key of a pattern, the rows and the places of their rewrites.
    keys: dict[str, list[tuple[str, int]]]


class Table:
    def __init__(self, packed: Packed) -> None:
        self._packed = packed
        self._rewrites: dict[str, list[tuple[Row, Rewrite]]] = {}

    def names(self) -> list[str]:
        return list(self._packed.rows)

    def row(self, name: str) -> Row:
        return msgspec.json.decode(self._packed.rows[name], type=Row)

    def named(self, word: str) -> list[Row]:
        """The rows whose name is, or ends with, this: `clamp` gives `torch.clamp` and `Tensor.clamp`."""
        return [self.row(name) for name in self._packed.rows if f".{name}".endswith(f".{word}")]

    def rewrites(self, key: str) -> list[tuple[Row, Rewrite]]:
        if key not in self._packed.keys:
            return []
        if key not in self._rewrites:
            rows = [(self.row(name), place) for name, place in self._packed.keys[key]]
            self._rewrites[key] = [(row, row.rewrites[place]) for row, place in rows]
        return self._rewrites[key]


@cache
def load_table() -> Table:
    folder = paths.bundled("rules") / "porting"
    if (prebuilt := folder / PREBUILT).is_file():
        return Table(msgspec.json.decode(prebuilt.read_bytes(), type=Packed))
    sources = sorted([*folder.rglob("*.*"), *Path(__file__).parent.glob("*.py")])
    stamp = [f"{path!a} {path.stat().st_mtime_ns} {path.stat().st_size}" for path in sources]
    file = paths.caches() / "porting-table.json"
    with suppress(OSError, msgspec.DecodeError):
        kept_for, kept = msgspec.json.decode(file.read_bytes(), type=tuple[list[str], Packed])
        if kept_for == stamp:
            return Table(kept)
    from jtriage.porting.table_files import build

    packed = build(folder)
    with suppress(OSError):
        file.parent.mkdir(parents=True, exist_ok=True)
        replace_file(file, msgspec.json.encode((stamp, packed)))
    return Table(packed)
