"""`jtriage kb`"""

import click

from jtriage.cli.kb import browse, history, label, queue, transfer


@click.group("kb")
def command() -> None:
    """Import, search and label past reports."""


for _subcommand in (
    transfer.import_command,
    transfer.export_command,
    browse.search_command,
    browse.show_command,
    browse.stats_command,
    label.label_command,
    label.labels_command,
    queue.queue_command,
    history.history_command,
    history.undo_command,
):
    command.add_command(_subcommand)
