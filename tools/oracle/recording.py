"""One file for each op: a JSON line for each program, with what Jittor did, compressed with xz."""

import json
import lzma
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from jtriage.model.ops import Op, Operand
from tools.oracle.programs import Recipe

RECORDINGS = Path(__file__).resolve().parents[2] / "tests" / "engine" / "recordings"

Answer = dict[str, Any]


class Recorded(NamedTuple):
    recipe: Recipe
    op: Op
    answer: Answer


def save(name: str, programs: Iterable[Recorded]) -> None:
    """Error messages are left out: they hold the recording machine's paths."""
    lines = [
        json.dumps(
            [recipe, op.inputs, op.attrs, {key: value for key, value in answer.items() if key != "error"}],
            separators=(",", ":"),
        )
        for recipe, op, answer in sorted(programs, key=lambda each: each.recipe)
    ]
    (RECORDINGS / f"{name}.jsonl.xz").write_bytes(lzma.compress("\n".join(lines).encode()))


def load(name: str) -> list[Recorded]:
    """Empty for an op that was never recorded."""
    path = RECORDINGS / f"{name}.jsonl.xz"
    lines = lzma.decompress(path.read_bytes()).splitlines() if path.exists() else []
    return [
        Recorded(
            Recipe(*recipe),
            Op(name, tuple(Operand(dtype, tuple(shape)) for dtype, shape in inputs), attrs),
            answer,
        )
        for recipe, inputs, attrs, answer in map(json.loads, lines)
    ]


def of_seed(seed: int, names: Iterable[str]) -> list[Recorded]:
    return [each for name in names for each in load(name) if each.recipe.seed == seed]
