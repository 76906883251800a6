"""`jtriage kb label` and `jtriage kb labels`"""

import os
from pathlib import Path
from typing import TYPE_CHECKING

import click

from jtriage.cli.console import print_json, print_text
from jtriage.cli.kb.history import offer_undo
from jtriage.cli.kb.refit import refresh_index
from jtriage.cli.options import lang_option, text_or_json_option
from jtriage.model.errors import JtriageError
from jtriage.model.language import Lang, Text

if TYPE_CHECKING:
    from jtriage.kb.label_effects import Preview
    from jtriage.kb.labels import Proposal

_LABELLED = Text("Labelled {subject} as {cause}.", "已把 {subject} 标注为 {cause}。")
_NOT_SAVED = Text(
    "Nothing was saved. Without --dry-run, {subject} is labelled as {cause}.",
    "没有保存。去掉 --dry-run 才会把 {subject} 标注为 {cause}。",
)
_OTHERS = Text("Other known logs whose answer changes: {n}", "结论会跟着改变的其他已知日志：{n} 份")
_NO_LABELS = Text("There are no labels.", "还没有标注。")
_HOW_TO_REMOVE = Text(
    "`jtriage kb label ID --remove` takes one off.", "用 `jtriage kb label ID --remove` 可以删除一条。"
)
_REMOVED = Text(
    "Labels removed: {n}. The history keeps a copy, log included, until `jtriage kb history --erase`.",
    "已删除 {n} 条标注。历史记录里还留有副本（包括日志），可以用 `jtriage kb history --erase` 清除。",
)


@click.command("label")
@click.argument("target", metavar="ID|FILE")
@click.argument("cause", required=False)
@click.option("--note", default="", help="How you know; shown with the answer.")
@click.option("--line", type=click.IntRange(min=1), help="The failure to label, if not the scan's first.")
@click.option("--remove", is_flag=True, help="Take the label off.")
@click.option("--dry-run", is_flag=True, help="Show which known logs would change, and save nothing.")
@text_or_json_option
@lang_option
def label_command(
    target: str,
    cause: str | None,
    note: str,
    line: int | None,
    remove: bool,
    dry_run: bool,
    output_format: str,
    lang: Lang,
) -> None:
    """Say what caused the failure in a report or a log file. It counts from the next scan on."""
    from jtriage.kb.history import collecting
    from jtriage.kb.labels import propose

    if remove == (cause is not None):
        raise click.UsageError("Give either a CAUSE or --remove.")
    if remove and dry_run:
        raise click.UsageError("--dry-run goes with a CAUSE.")
    # No id holds a folder's name, so a mistyped path is reported as a path.
    subject = Path(target) if os.path.isfile(target) or Path(target).name != target else target  # noqa: PTH113
    with collecting() as made:
        if cause is None:
            _remove(subject, output_format, lang)
        else:
            _label(propose(subject, cause, note=note, line=line), dry_run, output_format, lang)
    if output_format == "text":
        offer_undo(made, lang)
    if not dry_run:
        refresh_index(lang)


def _label(proposal: "Proposal", dry_run: bool, output_format: str, lang: Lang) -> None:
    from jtriage.kb.label_effects import preview
    from jtriage.kb.labels import save

    effects, untried = previewed = preview([proposal])
    if output_format == "text":
        _print_reach(proposal, previewed, lang)
    name = proposal.subject.id if dry_run else save(proposal)
    if output_format == "text":
        print_text((_NOT_SAVED if dry_run else _LABELLED).say(lang, subject=name, cause=proposal.cause))
        return
    failures = [
        {"line": one.line, "text": one.text, "fingerprint": one.fingerprint} for one in proposal.failures
    ]
    changes = [effect._asdict() for effect in effects]
    print_json(
        {
            "id": name,
            "cause": proposal.cause,
            "failures": failures,
            "changes": changes,
            "untried": untried,
            "saved": not dry_run,
        }
    )


def _print_reach(proposal: "Proposal", previewed: "Preview", lang: Lang) -> None:
    from jtriage.kb.label_effects import NO_ANSWER, UNTRIED
    from jtriage.kb.labels import reach
    from jtriage.render.quoting import gist

    for failure in proposal.failures:
        print_text(f"{failure.line} | {gist(failure.text)}", indent=2)
    spreads = any(one.spreads for one in proposal.bindings)
    print_text(reach(on_failure=bool(proposal.failures), spreads=spreads).say(lang))
    print_text(_OTHERS.say(lang, n=len(previewed.effects)))
    for name, *answers in previewed.effects:
        before, after = (", ".join(causes) or NO_ANSWER.say(lang) for causes in answers)
        print_text(f"{name}  {before} -> {after}", indent=2)
    if previewed.untried:
        print_text(UNTRIED.say(lang, n=previewed.untried))


@click.command("labels")
@text_or_json_option
@lang_option
def labels_command(output_format: str, lang: Lang) -> None:
    """List the labels, newest first."""
    from jtriage.kb.labels import LOG_DELETED, reach, stored_labels
    from jtriage.render.quoting import gist

    labels = stored_labels()
    for one in labels:
        if output_format == "json":
            print_json(one._asdict())
            continue
        print_text(f"{one.id}  {one.cause}  {one.created[:10]}")
        details = (
            one.line and f"| {gist(one.line)}",
            gist(one.note),
            LOG_DELETED.say(lang) if one.fingerprints and not one.has_log else "",
            reach(on_failure=bool(one.fingerprints), spreads=one.spreads).say(lang),
        )
        for detail in filter(None, details):
            print_text(detail, indent=2)
    if output_format == "text":
        print_text((_HOW_TO_REMOVE if labels else _NO_LABELS).say(lang))


def _remove(subject: str | Path, output_format: str, lang: Lang) -> None:
    from jtriage.kb.labels import remove_label

    if not (removed := remove_label(subject)):
        raise JtriageError(Text(f"{subject}: has no label", f"{subject}：没有标注"))
    if output_format == "json":
        print_json({"removed": removed})
    else:
        print_text(_REMOVED.say(lang, n=removed))
