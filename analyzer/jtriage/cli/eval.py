"""`jtriage eval`"""

from pathlib import Path

import click

from jtriage.cli.console import print_json
from jtriage.cli.options import text_or_json_option


@click.command("eval")
@click.argument("sets", metavar="[SET]...", nargs=-1, type=click.Path(path_type=Path))
@click.option("--no-rules", is_flag=True, help="Measure the similarity model alone.")
@click.option("--damage", is_flag=True, help="Also score each log after each kind of paste damage.")
@text_or_json_option
def command(sets: tuple[Path, ...], no_rules: bool, damage: bool, output_format: str) -> None:
    """Measure accuracy on labelled logs, beside a BM25 baseline.

    A SET is a JSON Lines file of {"id": ..., "log": ..., "cause": ...}, or a folder of such files. With
    none, the bundled reports and those that you labelled are used.
    """
    from jtriage.evaluation.cases import cases_of, read_sets

    cases = read_sets(sets)

    from jtriage.evaluation.damage import DAMAGE
    from jtriage.evaluation.folds import split
    from jtriage.evaluation.measure import evaluate
    from jtriage.evaluation.summary import as_text
    from jtriage.kb.labels import labelled_cases
    from jtriage.similar.corpus import merged

    reports = merged(labelled_cases())
    folds = split(cases or cases_of(reports), reports)
    result = evaluate(folds, use_rules=not no_rules, damage=DAMAGE if damage else ())
    if output_format == "json":
        print_json(result)
    else:
        click.echo(as_text(result))
