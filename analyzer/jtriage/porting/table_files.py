"""Reads rules/porting/*.toml into rows, and spells out what a row leaves to be understood."""

import ast
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from jtriage.model.errors import RuleError
from jtriage.porting.names import USUAL, is_variable, key_of
from jtriage.porting.patterns import parsed
from jtriage.porting.rows import Rewrite, Row
from jtriage.porting.table import Packed, Table
from jtriage.porting.trials import Record, is_verified, trials_of

_OWNERS = {"Tensor": "Var", "Module": "Module", "Optimizer": "Optimizer", "Dataset": "Dataset"}


def read_rows(folder: Path) -> list[Row]:
    rows: dict[str, Row] = {}
    for path in sorted(folder.glob("*.toml")):
        name = ""
        try:
            data = tomllib.loads(path.read_text("utf-8"))
            notes = data.pop("notes", {})
            for name, entry in data.items():
                for row in _rows(name, path.stem, entry, notes):
                    if rows.setdefault(row.name, row) is not row:
                        raise ValueError(f"{row.name} is also in {rows[row.name].file}.toml")
        except (ValueError, SyntaxError, KeyError, msgspec.ValidationError) as error:
            raise RuleError(f"{path.name}: {name}: {error!r}") from None
    return list(rows.values())


def record_path(folder: Path, file: str) -> Path:
    return folder / "records" / f"{file}.json"


def read_record(folder: Path, file: str) -> Record:
    path = record_path(folder, file)
    return msgspec.json.decode(path.read_bytes(), type=dict[str, tuple[str, str]]) if path.is_file() else {}


def pack(rows: list[Row]) -> Packed:
    keys: dict[str, list[tuple[str, int]]] = {}
    for row in rows:
        for place, rewrite in enumerate(row.rewrites):
            keys.setdefault(key_of(parsed(rewrite.pattern), USUAL), []).append((row.name, place))
    return Packed({row.name: msgspec.Raw(msgspec.json.encode(row)) for row in rows}, keys)


def build(folder: Path) -> Packed:
    rows = read_rows(folder)
    lookup = Table(pack(rows)).rewrites
    records = {file: read_record(folder, file) for file in {row.file for row in rows}}
    return pack(
        [replace(row, verified=is_verified(row, trials_of(row, lookup), records[row.file])) for row in rows]
    )


def _rows(name: str, file: str, entry: dict[str, Any], notes: dict[str, Any]) -> Iterator[Row]:
    has_method = entry.pop("method", False)
    if isinstance(entry.get("try"), str):
        entry["try"] = [entry["try"]]
    for each in (entry, *entry.get("rewrite", ())):
        if note := each.get("note"):
            note = notes[note] if isinstance(note, str) else note
            each["note"] = (note["en"], note["zh"])
    row = msgspec.convert({"kind": "same", **entry, "name": name, "file": file, "verified": False}, Row)
    if not row.jittor and row.kind in ("same", "keywords", "result"):
        usual = {"torch": "jt", "Tensor": "Var", "F": "nn", "transforms": "transform"}
        row = replace(row, jittor=re.sub(r"^\w+", lambda m: usual.get(m[0], m[0]), name))
    yield _completed(row)
    if has_method:
        yield _completed(_method_row(row))


def _completed(row: Row) -> Row:
    owner, _, attribute = row.name.partition(".")
    subject = f"X.{attribute}" if owner in _OWNERS else row.name
    rewrites = row.rewrites
    if not rewrites and row.kind == "renamed":
        rewrites = (Rewrite(subject, re.sub(r"^(Var|Module|Optimizer|Dataset)\.", "X.", row.jittor)),)
    elif not rewrites and row.kind == "none":
        rewrites = (Rewrite(subject),)
    completed = []
    for rewrite in rewrites:
        pattern = rewrite.pattern or f"{subject}(...)"
        known = _variables(pattern)
        if unknown := (_variables(rewrite.to) | rewrite.where.keys()) - known - {"OPTIMIZER"}:
            raise ValueError(f"{pattern} does not bind {min(unknown)}")
        receiver = {"X": _OWNERS[owner]} if owner in _OWNERS and "X" in known else {}
        if receiver and (own := rewrite.where.get("X")):
            receiver = {"X": f"{receiver['X']} and {own}" if own.startswith("not ") else own}
        completed.append(replace(rewrite, pattern=pattern, where=rewrite.where | receiver))
    return replace(row, rewrites=tuple(completed))


def _variables(code: str) -> set[str]:
    return {
        each.id for each in ast.walk(ast.parse(code)) if isinstance(each, ast.Name) and is_variable(each.id)
    }


def _method_row(row: Row) -> Row:
    name = row.name.rpartition(".")[2]

    def as_method(code: str) -> str:
        return re.sub(rf"\b(?:torch|jt)\.{name}\((\w+)(?:, |(?=\)))", rf"\1.{name}(", code)

    return replace(
        row,
        name=f"Tensor.{name}",
        jittor=re.sub(r"^jt\.(?=\w+$)", "Var.", row.jittor),
        snippets=tuple(map(as_method, row.snippets)),
        differs=tuple(map(as_method, row.differs)),
        fails=tuple(map(as_method, row.fails)),
        rewrites=tuple(
            replace(each, pattern=as_method(each.pattern), to=as_method(each.to)) for each in row.rewrites
        ),
    )
