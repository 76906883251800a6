"""Writes toolkits.toml, releases.toml and matrix.json of rules/facts/ from the record and known.toml."""

import json
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from jtriage.model.versions import satisfies
from tools.matrix import record
from tools.matrix.probes import AXES
from tools.matrix.record import Row
from tools.releases import FACTS, in_order

KNOWN = Path(__file__).with_name("known.toml")
HEADER = """# Written by `python -m tools.matrix tables`. Edit tools/matrix/known.toml, or measure.
# A basis is "measured", "source" (read in it) or "reported". docs/compatibility.md describes the rest.
"""
#: Compilers that cannot be installed here, but that the tables describe.
OTHER_COMPILERS = ("g++ 4.8", "g++ 5", "g++ 7", "g++ 8", "cl 19.29")


class ContradictionError(ValueError):
    """known.toml and the record disagree."""


def write() -> None:
    for name, text in texts(tomllib.loads(KNOWN.read_text()), record.read(), record.labels()).items():
        (FACTS / name).write_text(text)


def texts(known: Row, rows: list[Row], labels: Mapping[str, str]) -> dict[str, str]:
    tried = [row for row in rows if row["by"] == "files" and "with" not in row]
    toolkits = {
        "unread_driver": known["unread_driver"],
        "toolkit": [_toolkit(row, tried) for row in known["toolkit"]],
        "download": [row | {"basis": "source"} for row in known["download"]],
    }
    wheels = [row for row in rows if row["by"] == "pip" and row["works"] and row["setup"]["numpy"] == "1"]
    matrix = {
        "axes": _axes(),
        "numpy1": {row["setup"]["python"]: row["version"] for row in wheels},
        "build": [_build(row) for row in rows if row["by"] == "build" and row["works"]],
        "cell": [*_cells(rows, labels), *known["cell"]],
    }
    releases = {"release": [_release(row, tried) for row in known["release"]]}
    return {
        "toolkits.toml": HEADER + "".join(_entries(toolkits)),
        "releases.toml": HEADER + "".join(_entries(releases)),
        "matrix.json": _json(matrix),
    }


def _outcomes(tried: list[Row], axis: str, versions: str, other: str) -> list[tuple[str, bool]]:
    """What each value of `other` did beside the values of `axis` that are in `versions`."""
    pairs = (row for row in tried if set(row["setup"]) == {axis, other})
    return [(row["setup"][other], row["works"]) for row in pairs if satisfies(row["setup"][axis], versions)]


def _of_gcc(outcomes: list[tuple[str, bool]]) -> list[tuple[str, bool]]:
    return [(name.removeprefix("g++-"), works) for name, works in outcomes if name.startswith("g++")]


def _confirmed(outcomes: list[tuple[str, bool]], limit: str, whose: str) -> bool:
    for value, works in outcomes:
        if satisfies(value, limit) != works:
            raise ContradictionError(f"{whose} is said to take {limit}, but the record of {value} differs")
    return bool(outcomes)


def _toolkit(known: Row, tried: list[Row]) -> Row:
    version, read = known["version"], known.get("read", ())
    gaps = [(str(arch), False) for arch in known.get("lacks", ())]
    archs = [each for each in _outcomes(tried, "nvcc", version, "arch") if each not in gaps]
    columns = {
        "arch": (archs, ">={min_arch},<={max_arch}"),
        "max_gcc": (_of_gcc(_outcomes(tried, "nvcc", version, "compiler")), "<={max_gcc}"),
    }
    basis = {name: "source" if name in read else "reported" for name in (*columns, "driver")}
    for name, (outcomes, limit) in columns.items():
        if _confirmed(outcomes, limit.format(**known), f"CUDA {version}"):
            basis[name] = "measured"
    return {key: value for key, value in known.items() if key != "read"} | {"basis": basis}


def _release(known: Row, tried: list[Row]) -> Row:
    versions, row = known["jittor"], dict(known)
    basis = {"arch_caps": "source"}
    for axis in ("python", "numpy", "cudnn"):
        measured = _confirmed(_outcomes(tried, "jittor", versions, axis), known[axis], f"Jittor {versions}")
        basis[axis] = "measured" if measured else "source"
    compilers = _of_gcc(_outcomes(tried, "jittor", versions, "compiler"))
    if failing := [int(major) for major, works in compilers if not works]:
        row["max_gcc"], basis["max_gcc"] = min(failing) - 1, "measured"
        _confirmed(compilers, f"<={row['max_gcc']}", f"Jittor {versions}")
    return row | {"basis": basis}


def _axes() -> Row:
    compilers = [*(name.replace("-", " ") for name in AXES["compiler"]), *OTHER_COMPILERS]
    return {
        "os": ["linux", "windows", "macos"],
        "jittor": sorted(AXES["jittor"], key=in_order),
        "python": AXES["python"],
        "numpy": AXES["numpy"],
        "compiler": sorted(compilers, key=lambda name: (name.split()[0], in_order(name.split()[1]))),
        "cudnn": ["7", *AXES["cudnn"]],
    }


def _build(row: Row) -> Row:
    setup = {"os": "linux"} | row["setup"] | {"compiler": row["setup"]["compiler"].replace("-", " ")}
    return {"setup": setup | {"cuda": "nvcc" in setup}} | (
        {"variables": row["with"]} if "with" in row else {}
    )


def _cells(rows: list[Row], labels: Mapping[str, str]) -> Iterator[Row]:
    """Left out are nvcc against architectures, since Jittor may ask for another than the card's, and whole
    builds, which only check the cells.
    """
    cleared = [row for row in rows if row["by"] == "files" and "with" in row and row["works"]]
    for row in rows:
        setup = row["setup"]
        if row["by"] == "build" or "with" in row or set(setup) == {"nvcc", "arch"}:
            continue
        cell = {"given": _given(setup), "basis": "measured"}
        if row["by"] == "pip" and not row["works"]:
            # No NumPy 2 for an old Python is no obstacle: nobody can have that set-up.
            yield from [cell | {"cause": "python-too-new"}] if setup["numpy"] == "1" else []
        elif row["works"]:
            yield cell
        else:
            cell["cause"] = row.get("cause") or labels[row["log"]]
            workaround = next((each["with"] for each in cleared if each["setup"] == setup), None)
            yield cell | ({"workaround": workaround} if workaround else {})


def _given(setup: Mapping[str, str]) -> Row:
    given: Row = {"os": "linux", **setup}
    if "compiler" in setup:
        given["compiler"], given["compiler_version"] = setup["compiler"].split("-")
    return given | ({"cuda": True} if {"arch", "cudnn"} & set(setup) else {})


def _entries(table: Row) -> Iterator[str]:
    for key, value in table.items():
        if isinstance(value, list):
            yield f"\n{key} = [\n{''.join(f'  {_toml(row)},{chr(10)}' for row in value)}]\n"
        else:
            yield f"\n{key} = {_toml(value)}\n"


def _json(table: Row) -> str:
    """With a line for each row, so that a change is easy to review."""

    def lines(value: Any) -> str:
        is_rows = isinstance(value, list)
        return "[\n" + ",\n".join(map(json.dumps, value)) + "\n]" if is_rows else json.dumps(value)

    return "{\n" + ",\n".join(f'"{key}": {lines(value)}' for key, value in table.items()) + "\n}\n"


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        keys = (key if key.isidentifier() else json.dumps(key) for key in value)
        return f"{{ {', '.join(f'{k} = {_toml(v)}' for k, v in zip(keys, value.values(), strict=True))} }}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_toml, value))}]"
    return json.dumps(value)
