"""`jtriage rules`"""

import sys
from pathlib import Path

import click

from jtriage.cli.console import complain, print_json
from jtriage.cli.options import lang_option, text_or_json_option
from jtriage.model.errors import JtriageError
from jtriage.model.language import Lang, Text

_CHECKED = Text(
    "{files} rule files, {examples} examples, {problems} problems",
    "{files} 个规则文件，{examples} 个例子，{problems} 个问题",
)
_TAKEN = Text(
    "{cause}: this cause has a rule; `jtriage rules show {cause} --source` prints it",
    "{cause}：这个原因已经有规则了，可以用 `jtriage rules show {cause} --source` 查看",
)
_DRAFTED = Text(
    "Wrote {path}\nEdit it, then run: jtriage rules check {cause}",
    "已写入 {path}\n请编辑它，然后运行：jtriage rules check {cause}",
)


@click.group("rules")
def command() -> None:
    """List, read, check and draft rules."""


@command.command("list")
@text_or_json_option
@lang_option
def list_rules(output_format: str, lang: Lang) -> None:
    """List every cause: its id, whose fault it is, and its title."""
    from jtriage.authoring.describing import describe
    from jtriage.rules import load_rulebook

    rulebook = load_rulebook()
    for problem in rulebook.problems:
        complain(problem.say(lang))
    widest = max(map(len, rulebook.rules))
    for _, rule in sorted(rulebook.rules.items()):
        cause = describe(rule, lang)
        if output_format == "json":
            print_json(cause)
        else:
            mark = "  [yours]" if cause.area == "yours" else ""
            click.echo(f"{cause.id:{widest}}  {cause.fault:6}  {cause.title}{mark}")


@command.command("show")
@click.argument("cause")
@click.option("--source", is_flag=True, help="Print the rule's file, to copy and change.")
@text_or_json_option
@lang_option
def show_rule(cause: str, source: bool, output_format: str, lang: Lang) -> None:
    """Explain one cause and its remedies."""
    from jtriage.authoring.checking import rule_source
    from jtriage.authoring.describing import describe, find_rule, plain_text

    rule = find_rule(cause)
    if source:
        click.echo(rule_source(rule.id), nl=False)
    elif output_format == "json":
        print_json(describe(rule, lang))
    else:
        click.echo(plain_text(rule, lang))


@command.command("check")
@click.argument("causes", nargs=-1, metavar="[CAUSE]...")
@lang_option
def check(causes: tuple[str, ...], lang: Lang) -> None:
    """Validate the rules, run their examples and report collisions.

    Exits with 1 if there is a problem.
    """
    from jtriage.authoring.checking import check_rules

    files, examples, problems = check_rules(causes, lang)
    for problem in problems:
        click.echo(problem)
    click.echo(_CHECKED.say(lang, files=files, examples=examples, problems=len(problems)))
    sys.exit(1 if problems else 0)


@command.command("new")
@click.argument("cause")
@click.argument("log", type=click.Path(allow_dash=True, readable=False, path_type=Path))
@click.option("--print", "only_print", is_flag=True, help="Print the draft and save nothing.")
@lang_option
def new(cause: str, log: Path, only_print: bool, lang: Lang) -> None:
    """Draft a rule and its example from a log, in your own rules folder."""
    from jtriage.authoring.drafting import draft_rule, save_draft
    from jtriage.pipeline import analyze
    from jtriage.rules import load_rulebook

    draft = draft_rule(cause, analyze(sys.stdin.buffer if str(log) == "-" else log, lang=lang))
    if only_print:
        click.echo(draft, nl=False)
    elif load_rulebook().resolve(cause):
        raise JtriageError(_TAKEN.filled(cause=cause))
    else:
        click.echo(_DRAFTED.say(lang, path=save_draft(cause, draft), cause=cause))
