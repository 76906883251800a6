"""`jtriage run`"""

import errno
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from jtriage.cli.console import complain, show_report
from jtriage.cli.options import lang_option
from jtriage.model.errors import system_reason
from jtriage.model.language import Lang, Text, labelled

if TYPE_CHECKING:
    from jtriage.live.running.command import Ending
    from jtriage.live.running.mailbox import Mailbox
    from jtriage.model.report import Report

CANNOT_RUN, NOT_FOUND = 126, 127

_NO_COMMAND = Text("command not found", "找不到这个命令")
_WILL_NOT_SAVE = Text("{path} will not be saved", "将无法保存 {path}")
_NOT_SAVED = Text("{path} was not saved", "没能保存 {path}")
_NOT_DIAGNOSED = Text("the output could not be analyzed", "没能分析这次的输出")
_NOT_TRACED = Text("the failing call could not be traced", "没能追查出错的调用")
_NOT_PASSED_ON = Text("the output could not all be passed on", "有一部分输出没能转发")
_NO_CAPTURE = Text("nothing could be captured from the program", "没能从程序里捕获任何信息")
_HANGS = Text(
    "the program has failed, but the command has not ended and prints nothing. "
    "If it hangs, stop it with Ctrl-C.",
    "程序已经出错，但命令既没有结束，也不再输出。如果它卡住了，请按 Ctrl-C 停止。",
)
_WATCH_NEEDS_CAPTURE = Text(
    "`--watch` needs the hook that `--no-capture` leaves out. Give only one of them.",
    "`--watch` 需要用到钩子，而 `--no-capture` 会去掉它。两者只能选一个。",
)
_NO_FAILURE = Text(
    "the command ended with status {status}, but its output shows no error that jtriage knows.",
    "命令的退出状态是 {status}，但输出里没有 jtriage 认得的报错。",
)


@click.command("run", context_settings={"allow_interspersed_args": False})
@click.argument("arguments", nargs=-1, required=True, metavar="[--] COMMAND...", type=click.UNPROCESSED)
@click.option(
    "--save",
    metavar="FILE",
    type=click.Path(readable=False, path_type=Path),
    help="Write the log here, redacted and ready to post.",
)
@click.option(
    "--report",
    metavar="FILE",
    type=click.Path(readable=False, path_type=Path),
    help="Write the report here as JSON, whatever the exit status.",
)
@click.option("--watch", is_flag=True, help="Also look for wrong results that raise nothing. It is slower.")
@click.option("--no-capture", is_flag=True, help="Place no hook in the program's Python.")
@lang_option
def command(
    arguments: tuple[str, ...],
    save: Path | None,
    report: Path | None,
    watch: bool,
    no_capture: bool,
    lang: Lang,
) -> None:
    """Run a command, and diagnose it if it fails.

    Its output and its exit status stay as they are. The diagnosis goes to standard error.
    """
    from jtriage.live.running.command import run_command
    from jtriage.live.running.mailbox import Mailbox
    from jtriage.live.running.signals import end_like

    if watch and no_capture:
        raise click.UsageError(_WATCH_NEEDS_CAPTURE.say(lang))
    save, report = (_if_writable(path, lang) if path else None for path in (save, report))
    mailbox = Mailbox(watch)
    if not no_capture:
        mailbox.open()
    answer = _Answer(arguments, mailbox, save, report, lang)
    try:
        ending = run_command(arguments, mailbox, answer.give)
    except OSError as error:
        mailbox.remove()
        missing = error.errno == errno.ENOENT or not arguments[0]
        complain(labelled(arguments[0], (_NO_COMMAND if missing else system_reason(error)).say(lang), lang))
        sys.exit(NOT_FOUND if missing else CANNOT_RUN)
    try:
        answer.give(ending)
    finally:
        mailbox.remove()
        end_like(ending.status)


def _if_writable(path: Path, lang: Lang) -> Path | None:
    """Said now, not after a run of days. An earlier log stays until there is a new one."""
    with _excused(_WILL_NOT_SAVE.say(lang, path=path), lang):
        if not os.path.lexists(path):
            path.touch()
            path.unlink()
        elif not path.is_fifo():
            path.open("ab").close()
        return path
    return None


class _Answer:
    def __init__(
        self,
        arguments: tuple[str, ...],
        mailbox: "Mailbox",
        log_file: Path | None,
        report_file: Path | None,
        lang: Lang,
    ) -> None:
        self._arguments, self._mailbox, self._lang = arguments, mailbox, lang
        self._log_file, self._report_file = log_file, report_file
        self._shown_causes: list[str] | None = None

    def give(self, ending: "Ending") -> None:
        """When the command ends, and before that if it hangs."""
        lang, mailbox = self._lang, self._mailbox
        for fault in ending.faults:
            _excuse(_NOT_PASSED_ON.say(lang), fault, lang)
        failed = ending.status != 0 and not ending.stopped
        if mailbox.fault and (failed or mailbox.watch):
            _excuse(_NO_CAPTURE.say(lang), mailbox.fault, lang)
        to_show = failed or (mailbox.watch and mailbox.has_snapshots())
        if file := self._log_file or self._report_file or to_show:
            with _excused(_NOT_DIAGNOSED.say(lang) if to_show else _NOT_SAVED.say(lang, path=file), lang):
                self._conclude(ending, failed)
        if ending.hangs:
            with suppress(OSError):
                complain(_HANGS.say(lang))

    def _conclude(self, ending: "Ending", failed: bool) -> None:
        from jtriage.live.running.diagnosis import EndedCommand
        from jtriage.render import render

        lang = self._lang
        ended = EndedCommand(ending, self._arguments, self._mailbox)
        for fault in ended.faults:
            _excuse(_NOT_TRACED.say(lang), fault, lang)
        watched = any(snapshot.observation for snapshot in ended.snapshots)
        if self._log_file:
            with _excused(_NOT_SAVED.say(lang, path=self._log_file), lang):
                ended.save(self._log_file)
        if not (failed or watched or self._report_file):
            return
        report = ended.diagnose(lang)
        if self._report_file:
            with _excused(_NOT_SAVED.say(lang, path=self._report_file), lang):
                self._report_file.write_text(render(report, "json") + "\n", "utf-8")
        causes = [finding.cause for finding in report.findings]
        if (failed or (watched and causes)) and causes != self._shown_causes:
            self._shown_causes = causes
            _show(report, ending, lang)


def _show(report: "Report", ending: "Ending", lang: Lang) -> None:
    from jtriage.live.running.diagnosis import says_something

    if not ending.transcript.ends_in_newline:
        click.echo(err=True)
    if says_something(report):
        click.echo(err=True)
        show_report(report, "text", sys.stderr)
    elif not ending.hangs:
        complain(_NO_FAILURE.say(lang, status=ending.status if ending.status > 0 else 128 - ending.status))


@contextmanager
def _excused(consequence: str, lang: Lang) -> Iterator[None]:
    """Whatever goes wrong on our side costs one line, and never the command or its status."""
    try:
        yield
    except Exception as fault:
        _excuse(consequence, fault, lang)


def _excuse(consequence: str, fault: Exception, lang: Lang) -> None:
    why = system_reason(fault).say(lang) if isinstance(fault, OSError) and fault.strerror else repr(fault)
    with suppress(OSError):
        complain(labelled(consequence, why, lang))
