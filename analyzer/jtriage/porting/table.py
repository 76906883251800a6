"""The table as a keyed look-up. A row is decoded only when it is asked for."""

from functools import cache
from itertools import chain
from pathlib import Path

import msgspec

from jtriage import paths, prebuilt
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

    def build() -> Packed:
        from jtriage.porting import table_files

        return table_files.build(folder)

    sources = chain(folder.rglob("*.*"), Path(__file__).parent.glob("*.py"))
    return Table(
        prebuilt.load(
            Packed, shipped=folder / PREBUILT, cached_as="porting-table.json", sources=sources, build=build
        )
    )
