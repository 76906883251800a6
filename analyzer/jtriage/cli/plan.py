"""`jtriage plan`"""

import sys

import click

from jtriage.cli.console import wants_colour, width
from jtriage.cli.options import format_option, lang_option
from jtriage.model.language import Lang
from jtriage.model.observed import SYSTEMS

_THIS_SYSTEM = {"win32": "windows", "darwin": "macos"}.get(sys.platform, "linux")


@click.command("plan")
@click.option("--os", "system", type=click.Choice(list(SYSTEMS)), help="[default: this machine's]")
@click.option("--gpu", metavar="NAME|none", help="The card, such as 4090 or sm_89.")
@click.option("--python", metavar="V", help="The version that you would like to keep, such as 3.10.")
@click.option("--driver-cuda", metavar="V", help="The CUDA version that nvidia-smi shows, such as 12.4.")
@click.option("--compiler", metavar="NAME-V", help="The one that is installed, such as g++-13.")
@click.option("--no-root", is_flag=True, help="Install nothing for the whole machine.")
@format_option
@lang_option
def command(system: str | None, no_root: bool, output_format: str, lang: Lang, **said: str | None) -> None:
    """Print one recipe that makes Jittor work. It installs nothing.

    It is for this machine, unless an option describes one. Exits with 1 if no release is known to work.
    """
    from jtriage.live.surroundings import surroundings
    from jtriage.model.report import Report
    from jtriage.render import plans, render

    if system or any(each is not None for each in said.values()):
        from jtriage.planning.described import described
        from jtriage.planning.planner import plan_for
        from jtriage.rules import load_rulebook

        machine = described(system or _THIS_SYSTEM, root=False if no_root else None, **said)
        report = Report(status="no-log", plan=plan_for(machine, load_rulebook(), lang), lang=lang)
    else:
        from jtriage.live.doctor.checkup import check_up

        facts = surroundings() | ({"root": False} if no_root else {})
        report = check_up(None, lang, facts)
    assert report.plan
    if output_format == "json":
        click.echo(render(report, "json"))
    elif output_format == "markdown":
        click.echo(plans.as_markdown(report.plan, lang))
    else:
        click.echo(plans.as_text(report.plan, lang, width=width(sys.stdout), colour=wants_colour(sys.stdout)))
    sys.exit(int(bool(report.plan.blocked)))
