"""`jtriage eval`"""

import json
from pathlib import Path

import click


@click.command("eval")
@click.argument("sets", metavar="[SET]...", nargs=-1, type=click.Path(path_type=Path))
@click.option("--no-rules", is_flag=True, help="Measure the similarity model alone.")
@click.option(
    "--format", "output_format", type=click.Choice(["text", "json"]), default="text", show_default=True
)
def command(sets: tuple[Path, ...], no_rules: bool, output_format: str) -> None:
    """Measure accuracy on labelled logs, beside a BM25 baseline.

    A SET is a JSON Lines file of {"id": ..., "log": ..., "cause": ...}, or a folder of such files. With
    none, the bundled reports and those that you labelled are used.
    """
    from jtriage.evaluation.cases import cases_of, read_sets

    cases = read_sets(sets)

    from jtriage.evaluation.folds import split
    from jtriage.evaluation.measure import evaluate
    from jtriage.evaluation.summary import as_text
    from jtriage.kb.labels import labelled_cases
    from jtriage.knowledge.corpus import merged
    from jtriage.model.jsonable import jsonable

    reports = merged(labelled_cases())
    result = evaluate(split(cases or cases_of(reports), reports), use_rules=not no_rules)
    click.echo(json.dumps(jsonable(result)) if output_format == "json" else as_text(result))
