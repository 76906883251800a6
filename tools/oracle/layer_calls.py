"""List where the engine's layers differ from the recordings of real Jittor. With --python, record first."""

import ast
import lzma
import subprocess
import tomllib
from collections import Counter
from pathlib import Path
from typing import Any

import click

from jtriage.catalogue import api
from jtriage.engine.calls.applied import Applied
from jtriage.engine.calls.functions import call_function
from jtriage.engine.calls.layers import build_layer, call_layer, refusal_to_build
from jtriage.model.ops import Operand
from tools.oracle import layer_worker
from tools.oracle.layer_programs import Program, programs
from tools.oracle.recording import RECORDINGS, Answer

RECORDED = (("1.3.11.0", 0), ("1.3.11.0", 1), ("1.3.5.37", 0))
#: Jittor's bookkeeping, which no shape depends on.
_UNMODELLED = {"real_padding", "is_depthwise_conv", "_conv", "group", "_qkv_same_embed_dim"}


def path_of(release: str, seed: int) -> Path:
    return RECORDINGS / "layers" / f"{release}-seed-{seed}.txt.xz"


def record(python: Path, release: str, seed: int) -> None:
    made = [tuple(each) for each in programs(seed) if api.has(each.name, release)]
    source = "".join(f"{each!r}\n" for each in made)
    printed = subprocess.run(
        [python, layer_worker.__file__], input=source, capture_output=True, text=True, check=True
    ).stdout
    answers = [
        line.removeprefix(layer_worker.MARK)
        for line in printed.split("\n")
        if line.startswith(layer_worker.MARK)
    ]
    lines = (f"({program!r}, {answer})" for program, answer in zip(made, answers, strict=True))
    path_of(release, seed).write_bytes(lzma.compress("\n".join(lines).encode()))


def load(release: str, seed: int) -> list[tuple[Program, Answer]]:
    lines = lzma.decompress(path_of(release, seed).read_bytes()).decode().split("\n")
    return [(Program(*program), answer) for program, answer in map(ast.literal_eval, lines)]


def operands(value: Any, sequence: type | None = None) -> Any:
    """With each Var as an `Operand`, and each list or tuple as a `sequence`."""
    if isinstance(value, dict):
        return (
            Operand(**value)
            if "shape" in value
            else {name: operands(each, sequence) for name, each in value.items()}
        )
    if isinstance(value, list | tuple):
        return (sequence or type(value))(operands(each, sequence) for each in value)
    return value


def _call_differs(applied: Applied | None, answer: Answer) -> str | None:
    if applied is None or applied.outcome.state == "unsupported":
        return "not known"
    if (applied.outcome.state == "raised") != ("error" in answer):
        return "Jittor raised" if "error" in answer else "Jittor ran"
    return None if applied.value == operands(answer.get("value")) else "result"


def difference(program: Program, answer: Answer, release: str) -> str | None:
    """A layer is called on the attributes that Jittor stored, as in a snapshot, and on the engine's."""
    name, built, called = operands(tuple(program))
    if built is None:
        return _call_differs(call_function(name, *called, release), answer)
    attrs = build_layer(name, *built)
    if "attrs" in answer:
        stored = call_layer(answer["type"], operands(answer["attrs"], list), *called, release)
        if found := _call_differs(stored, answer):
            return found
    if release != api.latest():
        return None
    if attrs is None or "attrs" not in answer:
        return None if "attrs" not in answer and refusal_to_build(name, *built) else "constructor"
    if attrs != {each: value for each, value in operands(answer["attrs"]).items() if each not in _UNMODELLED}:
        return "attributes"
    return _call_differs(call_layer(name, attrs, *called, release), answer)


def differences(recorded: list[tuple[Program, Answer]], release: str) -> Counter[tuple[str, str]]:
    """How many programs differ, by class or function and by what differs."""
    return Counter(
        (program.name.rpartition(".")[2], what)
        for program, answer in recorded
        if (what := difference(program, answer, release))
    )


def explanations() -> list[dict[str, Any]]:
    return list(
        tomllib.loads((RECORDINGS / "layers" / "known-differences.toml").read_text("utf-8"))["difference"]
    )


def known_differences(release: str, seed: int) -> dict[tuple[str, str], int]:
    key = f"{release} seed {seed}"
    return {
        (each["name"], each["what"]): each["programs"][key]
        for each in explanations()
        if key in each["programs"]
    }


@click.command(help=__doc__)
@click.option("--python", type=click.Path(exists=True, path_type=Path), help="The Python of that release.")
@click.option("--release", default=api.latest(), show_default=True)
@click.option("--seed", default=0, show_default=True)
def main(python: Path | None, release: str, seed: int) -> None:
    if python:
        record(python, release, seed)
    recorded = load(release, seed)
    found = [(what, *each) for each in recorded if (what := difference(*each, release))]
    for what, program, answer in found:
        click.echo(f"{what}: {tuple(program)} gave {answer.get('value', answer.get('error'))}")
    valid = sum("value" in answer for _, answer in recorded)
    click.echo(f"{len(recorded) - len(found)} of {len(recorded)} agree; Jittor ran {valid}")


if __name__ == "__main__":
    main()
