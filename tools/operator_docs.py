"""Write docs/operators.md from the engine's operator table and the recordings of real Jittor."""

import json
import tomllib
from collections import Counter
from itertools import groupby
from pathlib import Path

import click

from jtriage.catalogue.releases import Release, since
from jtriage.engine.attributes import REQUIRED, Attr
from jtriage.engine.operators import FAMILIES, OPERATORS
from jtriage.engine.operators.operator import Operator
from tools.oracle import layer_calls, recording
from tools.oracle.replay import differences

ROOT = Path(__file__).resolve().parents[1]
PAGE = ROOT / "docs" / "operators.md"
TEMPLATE = Path(__file__).with_name("operators.template.md")
SEEDS = {0: "used to correct the engine", 1: "recorded once, afterwards"}


def _attr(attr: Attr) -> str:
    if attr.default is REQUIRED:
        return f"`{attr.name}`"
    return f"`{attr.name}={json.dumps(attr.default, separators=(',', ':'))}`"


def _signature(operator: Operator) -> tuple[str, str]:
    return ", ".join(f"`{name}`" for name in operator.inputs.split()), ", ".join(map(_attr, operator.attrs))


def _operator_tables(valid: Counter[str]) -> str:
    lines = []
    for family, operators in FAMILIES.items():
        lines += [f"### {family}", "", "| Op (valid programs) | Inputs | Attrs |", "|---|---|---|"]
        for (inputs, attrs), alike in groupby(operators, _signature):
            names = ", ".join(f"`{operator.name}` ({valid[operator.name]})" for operator in alike)
            lines.append(f"| {names} | {inputs} | {attrs} |")
        lines.append("")
    return "\n".join(lines).rstrip()


def _agreement(seed: int, seen: set[str]) -> str:
    programs = recording.of_seed(seed, OPERATORS)
    new = {repr(each.op) for each in programs} - seen
    seen |= new
    valid = sum(each.answer["state"] == "ran" for each in programs)
    agreed = len(programs) - differences(programs).total()
    shares = " | ".join(f"{count} ({count / len(programs):.1%})" for count in (valid, agreed))
    return f"| Seed {seed}, {SEEDS[seed]} | {len(programs)} | {len(new)} | {shares} |"


def _known_differences() -> str:
    known = tomllib.loads((recording.RECORDINGS / "known-differences.toml").read_text("utf-8"))["difference"]
    rows = (
        [f"`{each['op']}`", each["what"], *(each.get(f"seed-{seed}", 0) for seed in SEEDS), each["why"]]
        for each in known
    )
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in rows)


def _layer_agreement(release: str, seed: int) -> str:
    recorded = layer_calls.load(release, seed)
    valid = sum("value" in answer for _, answer in recorded)
    agreed = len(recorded) - sum(layer_calls.known_differences(release, seed).values())
    shares = " | ".join(f"{count} ({count / len(recorded):.1%})" for count in (valid, agreed))
    return f"| {release} | Seed {seed}, {SEEDS[seed]} | {len(recorded)} | {shares} |"


def _layer_differences() -> str:
    return "\n".join(
        f"| `{each['name']}` | {each['what']} | {sum(each['programs'].values())} | {each['why']} |"
        for each in layer_calls.explanations()
    )


def page() -> str:
    programs = recording.of_seed(0, OPERATORS)
    seen: set[str] = set()
    return TEMPLATE.read_text("utf-8").format(
        operators=_operator_tables(
            Counter(op.name for _, op, answer in programs if answer["state"] == "ran")
        ),
        agreement="\n".join(_agreement(seed, seen) for seed in SEEDS),
        differences=_known_differences(),
        layer_agreement="\n".join(_layer_agreement(*each) for each in layer_calls.RECORDED),
        layer_differences=_layer_differences(),
        **{change: since(change) for change in Release._fields},
    )


@click.command(help=__doc__)
@click.option("--check", is_flag=True, help="Fail if the page is stale, and write nothing.")
def main(check: bool) -> None:
    if not check:
        PAGE.write_text(page(), "utf-8", newline="\n")
    elif PAGE.read_text("utf-8") != page():
        raise click.ClickException("docs/operators.md is stale; run `python -m tools.operator_docs`")


if __name__ == "__main__":
    main()
