"""`jtriage check`"""

import gc
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from jtriage.cli.console import complain, print_json
from jtriage.cli.options import lang_option, text_or_json_option
from jtriage.model.errors import InputError, JtriageError, system_reason
from jtriage.model.language import Lang, Text
from jtriage.model.versions import span

if TYPE_CHECKING:
    from jtriage.check.project import Project

_NO_VERSION = Text(
    "`{version}` is not a version of Jittor. Write one such as 1.3.8.5.",
    "`{version}` 不是 Jittor 的版本号，请写成 1.3.8.5 这样的形式。",
)
_NO_PATH = Text("There is no such file or folder.", "没有这个文件或文件夹。")
_NO_FILES = Text(
    "No Python file or notebook was found there.", "在给出的路径下没有找到 Python 文件或 notebook。"
)


@click.command("check")
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path(path_type=Path, readable=False))
@click.option(
    "--jittor", "version", metavar="VERSION", help="The release to check for. [default: the newest]"
)
@click.option("--fix", is_flag=True, help="Make the edits that keep the meaning.")
@click.option("--diff", is_flag=True, help="Show the edits of --fix as a diff, and change nothing.")
@text_or_json_option
@lang_option
def command(
    paths: tuple[Path, ...], version: str | None, fix: bool, diff: bool, output_format: str, lang: Lang
) -> None:
    """Find PyTorch habits in Jittor code, without running it.

    Reads Python files, notebooks and folders; by default, the current folder. Exits with 1 if a problem is
    left, with 0 if none is, and with 2 if a file could not be read or written.
    """
    from jtriage.check import display
    from jtriage.check.discovery import files_in
    from jtriage.check.project import Project

    if version is not None and span(version) is None:
        raise InputError(_NO_VERSION.filled(version=version))
    if not (files := files_in(paths or [Path()])):
        complain(InputError(_NO_FILES))
    # Syntax trees are millions of objects that all stay alive, so collecting them often is wasted.
    gc.set_threshold(5_000_000)
    project = Project(files, version)
    is_json = output_format == "json"
    fixed, problems = (
        project.fix() if (fix and not diff) or (diff and not is_json) else ({}, project.problems())
    )
    failures: dict[Path, Exception] = dict(project.unread)
    if diff and not is_json:
        for path in fixed:
            click.echo("\n".join(display.diff_lines(project.documents[path])))
        click.echo(display.diff_summary(problems, sum(fixed.values()), lang), err=True)
    else:
        if unsaved := _save(project, fixed):
            failures |= unsaved
            project = Project(files, version)
            problems = project.problems()
        for path, found in problems.items():
            if is_json:
                for each in display.json_objects(project, path, found, lang):
                    print_json(each)
            else:
                click.echo("\n".join(display.text_lines(project, path, found, lang)))
        if not is_json and (problems or not failures):
            click.echo(display.summary(problems, sum(fixed[each] for each in fixed.keys() - unsaved), lang))
    for path, error in failures.items():
        complain(_worded(error).about(path))
    sys.exit(2 if failures else int(bool(problems or (diff and fixed))))


def _save(project: "Project", paths: Iterable[Path]) -> dict[Path, Exception]:
    failures: dict[Path, Exception] = {}
    for path in paths:
        try:
            project.documents[path].save()
        except (OSError, JtriageError) as error:
            failures[path] = error
    return failures


def _worded(error: Exception) -> JtriageError:
    if isinstance(error, JtriageError):
        return error
    if isinstance(error, FileNotFoundError):
        return InputError(_NO_PATH)
    return InputError(system_reason(error) if isinstance(error, OSError) else "")
