"""What was measured: record.jsonl, and a labelled output for each distinct failure in tests/logs/matrix/."""

import json
import re
import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
RECORD = Path(__file__).with_name("record.jsonl")
LOGS = ROOT / "tests" / "logs" / "matrix"
LABELS = LOGS.with_suffix(".jsonl")
MOST_LINES = 60
_COLOUR = re.compile(r"\x1b\[[\d;]*[mK]")
_ERROR = re.compile(r"(?m)([\w.+-]*?)(?:[:(]\d[\d:)]*)?:? (?:fatal )?(?:error|fatal +): (.*)")

Row = dict[str, Any]


def read(file: Path = RECORD) -> list[Row]:
    return [json.loads(line) for line in file.read_text().splitlines()] if file.exists() else []


def append(row: Row, file: Path = RECORD) -> None:
    with file.open("a") as out:
        print(json.dumps(row), file=out)


def labels() -> dict[str, str]:
    return {row["id"]: row["cause"] for row in read(LABELS)}


def keep(kind: str, output: str, cause: str, setup: Mapping[str, str], folders: Iterable[Path]) -> str:
    """The id of this failure. Two are the same if their first errors are, numbers aside."""
    text = _impersonal(output, folders)
    first = _ERROR.search(text)
    said = " ".join(first.groups()) if first else text.strip().splitlines()[-1]
    name = f"{kind}-{zlib.crc32(re.sub(r'[0-9]+', '', said).encode()):08x}"
    if name not in labels():
        LOGS.mkdir(exist_ok=True)
        (LOGS / f"{name}.log").write_text(_shortened(text))
        what = ", ".join(f"{axis} {value}" for axis, value in setup.items())
        append({"id": name, "origin": "real, with its paths changed", "what": what, "cause": cause}, LABELS)
    return name


def _impersonal(output: str, folders: Iterable[Path]) -> str:
    text = _COLOUR.sub("", output).replace(str(Path(__file__).parent / "sources"), "/home/user")
    for folder in folders:
        text = re.sub(rf"{re.escape(str(folder))}/jittor-[\d.]+(?=/jittor)", "/opt/env/site-packages", text)
        text = text.replace(str(folder), "/home/user")
    return re.sub(r"(?m)^(?:Compiling [^\n]*?eta: [\d.]+s ?\n?)+", "", text.replace("\r", "\n"))


def _shortened(text: str) -> str:
    """A compiler quotes source, and one line of Jittor's data.cc is thousands of characters long."""
    lines = re.sub(r"(?m)^( +\d* \| .{120}).+", r"\1", text).splitlines(keepends=True)
    if len(lines) > 2 * MOST_LINES:
        lines = lines[:MOST_LINES] + lines[-MOST_LINES:]
    return "".join(lines)
