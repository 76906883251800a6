"""`jtriage doctor`"""

import sys

import click

from jtriage.cli.console import wants_colour, width
from jtriage.cli.options import format_option, lang_option
from jtriage.model.language import Lang


@click.command("doctor")
@click.option("--python", metavar="PATH", help="The Python that runs Jittor. [default: the one on the PATH]")
@format_option
@lang_option
def command(python: str | None, output_format: str, lang: Lang) -> None:
    """Say whether Jittor will work here, without importing it.

    It compiles a few of its files, and ends with the plan.

    Exits with 1 if something will stop it, with 0 if nothing was found, and with 2 if it could not look.
    """
    from jtriage.live.doctor.checkup import check_up
    from jtriage.live.doctor.display import render_checkup
    from jtriage.live.surroundings import surroundings

    report = check_up(python, lang, surroundings())
    click.echo(
        render_checkup(report, output_format, width=width(sys.stdout), colour=wants_colour(sys.stdout))
    )
    sys.exit(int(report.failed))
