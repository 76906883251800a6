"""The `jtriage` command. Each subcommand is the `command` of the module with its name."""

import os
import sys
from importlib import import_module
from typing import Any

import click

from jtriage import __version__
from jtriage.cli.console import complain, prepare_streams
from jtriage.model.errors import JtriageError

COMMANDS = ("scan", "run", "check", "doctor", "plan", "rerun", "rules", "kb", "eval", "serve", "bot")


class LazyGroup(click.Group):
    """Imports only the subcommand that was asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"jtriage.cli.{cmd_name}").command
        return command

    def main(self, *args: Any, **options: Any) -> Any:
        # On Windows click expands wildcards and variables, which must not touch the command given to `run`.
        return super().main(*args, windows_expand_args=sys.argv[1:2] != ["run"], **options)

    def invoke(self, ctx: click.Context) -> Any:
        prepare_streams()
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            # The reader has gone. Without this, flushing at exit would report the pipe again.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            ctx.exit(2)
        except (JtriageError, OSError) as error:
            complain(error)
            ctx.exit(2)


@click.group("jtriage", cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="jtriage")
def main() -> None:
    """Find out why a Jittor program failed, and what fixes it."""
