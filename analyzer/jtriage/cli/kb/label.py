"""`jtriage kb label`"""

import os
from pathlib import Path

import click

from jtriage.cli.console import print_json, print_text
from jtriage.cli.kb.refit import refresh_index
from jtriage.cli.options import lang_option, text_or_json_option
from jtriage.model.errors import JtriageError
from jtriage.model.language import Lang, Text

_LABELLED = Text("Labelled {subject} as {cause}.", "已把 {subject} 标注为 {cause}。")
_COUNTS_FOR = Text("From the next scan on, this counts for:", "从下一次扫描起，对这些报错生效：")
_NO_FAILURE = Text(
    "It shows no failure, so the label counts only where it is listed as a similar report.",
    "里面没有报错，所以这个标注只在它作为相似问题出现时有用。",
)
_REMOVED = Text("Labels removed: {n}.", "已删除 {n} 条标注。")


@click.command("label")
@click.argument("target", metavar="ID|FILE")
@click.argument("cause", required=False)
@click.option("--note", default="", help="How you know; shown with the answer.")
@click.option("--line", type=click.IntRange(min=1), help="The failure to label, if not the scan's first.")
@click.option("--remove", is_flag=True, help="Take the label off.")
@text_or_json_option
@lang_option
def label_command(
    target: str, cause: str | None, note: str, line: int | None, remove: bool, output_format: str, lang: Lang
) -> None:
    """Say what caused the failure in a report or a log file. It counts from the next scan on."""

    if remove == (cause is not None):
        raise click.UsageError("Give either a CAUSE or --remove.")
    # No id holds a folder's name, so a mistyped path is reported as a path.
    subject = Path(target) if os.path.isfile(target) or Path(target).name != target else target  # noqa: PTH113
    if cause is None:
        _remove(subject, output_format, lang)
    else:
        _label(subject, cause, note, line, output_format, lang)
    refresh_index(lang)


def _label(
    subject: str | Path, cause: str, note: str, line: int | None, output_format: str, lang: Lang
) -> None:
    from jtriage.kb.labels import label
    from jtriage.render.quoting import gist

    done = label(subject, cause, note=note, line=line)
    if output_format == "json":
        failures = [
            {"line": one.line, "text": one.text, "fingerprint": one.fingerprint} for one in done.failures
        ]
        print_json({"id": done.subject, "cause": done.cause, "failures": failures})
        return
    print_text(_LABELLED.say(lang, subject=done.subject, cause=done.cause))
    print_text((_COUNTS_FOR if done.failures else _NO_FAILURE).say(lang))
    for failure in done.failures:
        print_text(f"{failure.line} | {gist(failure.text)}", indent=2)


def _remove(subject: str | Path, output_format: str, lang: Lang) -> None:
    from jtriage.kb.labels import remove_label

    if not (removed := remove_label(subject)):
        raise JtriageError(Text(f"{subject}: has no label", f"{subject}：没有标注"))
    if output_format == "json":
        print_json({"removed": removed})
    else:
        print_text(_REMOVED.say(lang, n=removed))
