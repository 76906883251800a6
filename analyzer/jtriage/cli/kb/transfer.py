"""`jtriage kb import` and `jtriage kb export`"""

import json
import re
import sys
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path

import click

from jtriage import paths
from jtriage.atomic import replace_file
from jtriage.cli.console import complain, print_json, print_text
from jtriage.cli.kb.backlog import catch_up_first
from jtriage.cli.kb.refit import refresh_index
from jtriage.cli.options import lang_option, text_or_json_option
from jtriage.model.errors import InputError, JtriageError, system_reason
from jtriage.model.language import Lang, Text

_REPOSITORY = re.compile(r"github:(.*)|(?:https?://)?(?:www\.)?github\.com/(.*?)(?:\.git|/issues)?/?", re.I)
_FORUM_PROGRESS_STEP, _FILE_PROGRESS_STEP = 25, 1000
_INDEX_STEP = 300
_CHANGES = {
    "added": Text("{n} added", "新增 {n}"),
    "updated": Text("{n} updated", "更新 {n}"),
    "unchanged": Text("{n} unchanged", "未变 {n}"),
    "bundled": Text("{n} already bundled", "已内置 {n}"),
    "skipped": Text("{n} skipped", "跳过 {n}"),
    "failed": Text("{n} failed", "失败 {n}"),
}
_NOTHING_NEW = Text("nothing new", "没有新内容")
_PROGRESS = Text("{source}: {n} read", "{source}：已读取 {n}")
_WAITING = Text("The forum is busy; waiting {seconds:.0f} s", "论坛正忙，等待 {seconds:.0f} 秒")
_EXPORTED = Text("{n} records written to {file}", "已把 {n} 条记录写入 {file}")
_NO_SOURCE = Text(
    "{source}: no such file; a forum is https://HOST, a repository github:OWNER/NAME or gitea:OWNER/NAME",
    "{source}：找不到这个文件；论坛请写 https://HOST，仓库请写 github:OWNER/NAME 或 gitea:OWNER/NAME",
)
_IS_DATABASE = Text(
    "{file}: this is the database itself; name another file", "{file}：这就是数据库本身；请换一个文件名"
)
_NOT_REGULAR = Text(
    "{file}: not a regular file; leave FILE out to write to standard output",
    "{file}：不是普通文件；省略 FILE 可以写到标准输出",
)


@click.command("import")
@click.argument("sources", nargs=-1, required=True, metavar="SOURCE...")
@click.option("--full", is_flag=True, help="Read every thread again, even those that seem unchanged.")
@text_or_json_option
@lang_option
def import_command(sources: tuple[str, ...], full: bool, output_format: str, lang: Lang) -> None:
    """Add reports, redacted. Run it again to resume, or to pick up what changed.

    A SOURCE is the address of a Discourse forum, github:OWNER/NAME, gitea:OWNER/NAME, a log file, a
    folder, a file of reports (.jsonl), or an export.
    """
    from jtriage.configuration import SettingsError
    from jtriage.forums.errors import ForumError

    failed = False
    for source in sources:
        counts, step = Counter(dict.fromkeys(_CHANGES, 0)), _progress_step(source)
        name = re.sub(r"(?<=://)[^/]*@|(?<=[^/])\?.*=.*", "", source)  # a password or a key
        try:
            for change in _changes(source, full, lang):
                counts[change] += 1
                if counts.total() % step == 0:
                    print_text(_PROGRESS.say(lang, source=name, n=counts.total()), err=True)
        except (ForumError, InputError, SettingsError) as error:
            complain(error)
            counts["failed"] += 1
        failed = failed or counts["failed"] > 0
        if output_format == "json":
            print_json({"source": name, **counts})
        else:
            parts = [_CHANGES[change].say(lang, n=n) for change, n in counts.items() if n]
            print_text(f"{name}: {', '.join(parts) or _NOTHING_NEW.say(lang)}")
    catch_up_first(lang)
    refresh_index(lang)
    sys.exit(2 if failed else 0)


def _changes(source: str, full: bool, lang: Lang) -> Iterator[str]:
    from jtriage.forums.discourse import Discourse, DiscourseSettings
    from jtriage.forums.gitea import Gitea, GiteaSettings
    from jtriage.forums.github import GitHub, GitHubSettings
    from jtriage.forums.http import Patience
    from jtriage.kb.forum_import import import_discourse, import_repository

    patience = Patience(sleep=partial(_wait, lang))
    if match := _REPOSITORY.fullmatch(source):
        with GitHub(GitHubSettings.load(), match[1] or match[2] or "", patience) as repository:
            yield from import_repository(repository, full=full)
    elif source.lower().startswith("gitea:"):
        with Gitea(GiteaSettings.load(), source.partition(":")[2], patience) as tracker:
            yield from import_repository(tracker, full=full)
    elif "://" in source:
        with Discourse(DiscourseSettings.load(source), patience) as forum:
            yield from import_discourse(forum, full=full)
    else:
        yield from _file_changes(source)


def _file_changes(source: str) -> Iterator[str]:
    from jtriage.intake.sources import expand
    from jtriage.kb import index
    from jtriage.kb.file_import import import_files
    from jtriage.kb.parallel import cores

    with suppress(OSError):
        if not (source and Path(source).exists()):
            raise InputError(_NO_SOURCE.filled(source=source))
    for number, outcome in enumerate(import_files(expand([Path(source)]), workers=cores()), 1):
        if number % _INDEX_STEP == 0:
            # Done now, it overlaps with the workers' scans. A failure is told once, at the end.
            with suppress(JtriageError):
                index.refresh()
        if isinstance(outcome, InputError):
            complain(outcome)
        yield "failed" if isinstance(outcome, InputError) else outcome


def _progress_step(source: str) -> int:
    with suppress(OSError):
        if Path(source).exists():
            return _FILE_PROGRESS_STEP
    return _FORUM_PROGRESS_STEP


def _wait(lang: Lang, seconds: float) -> None:
    print_text(_WAITING.say(lang, seconds=seconds), err=True)
    time.sleep(seconds)


@click.command("export")
@click.argument("file", required=False, type=click.Path(dir_okay=False, allow_dash=True, path_type=Path))
@text_or_json_option
@lang_option
def export_command(file: Path | None, output_format: str, lang: Lang) -> None:
    """Write your reports, labels, decisions and feedback to FILE or standard output.

    An export is always JSON lines; --format is that of the summary printed after writing a FILE.
    """
    from jtriage.kb.exchange import export

    lines = map(json.dumps, export())
    if file is None or str(file) == "-":
        for line in lines:
            click.echo(line)
        return
    records = _write_whole(file, lines) - 1  # the first line is the header
    if output_format == "json":
        print_json({"file": str(file), "records": records})
    else:
        print_text(_EXPORTED.say(lang, n=records, file=file))


def _write_whole(file: Path, lines: Iterable[str]) -> int:
    """Returns the count of lines. An earlier export of that name stays until the new one is complete."""
    target = file.resolve()
    if target == paths.database().resolve():
        raise JtriageError(_IS_DATABASE.filled(file=file))
    if file.exists() and not file.is_file():
        raise JtriageError(_NOT_REGULAR.filled(file=file))
    written = count()
    try:
        replace_file(target, (f"{line}\n".encode() for line, _ in zip(lines, written, strict=False)))
    except OSError as error:
        raise JtriageError(system_reason(error)).about(file) from error
    return next(written)
