"""The recording's file: one JSON line for each program, with what Jittor did, compressed with xz."""

import json
import lzma
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from jtriage.model.ops import Op, Operand

Answer = dict[str, Any]


def save(path: Path, programs: Iterable[tuple[Op, Answer]]) -> None:
    """Error messages are left out: they hold the recording machine's paths."""
    lines = [
        json.dumps(
            [op.name, op.inputs, op.attrs, {key: value for key, value in answer.items() if key != "error"}],
            separators=(",", ":"),
        )
        for op, answer in programs
    ]
    path.write_bytes(lzma.compress("\n".join(lines).encode()))


def load(path: Path) -> list[tuple[Op, Answer]]:
    rows = map(json.loads, lzma.decompress(path.read_bytes()).decode().splitlines())
    return [
        (Op(name, tuple(Operand(dtype, tuple(shape)) for dtype, shape in inputs), attrs), answer)
        for name, inputs, attrs, answer in rows
    ]
