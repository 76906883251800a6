"""Fits a rule's remedies to the user's OS, shell and release."""

from collections.abc import Iterable, Iterator, Mapping

from jtriage.model.language import Lang, Text, paragraph
from jtriage.model.observed import SYSTEMS
from jtriage.model.report import Remedy
from jtriage.model.versions import satisfies, span
from jtriage.rules import templates
from jtriage.rules.facts import Facts
from jtriage.rules.records import Candidate, RemedyRule, Rule

RISKS = {
    "deletes": Text("This deletes files.", "这一步会删除文件。"),
    "driver": Text("This changes the GPU driver for the whole machine.", "这一步会改动整台机器的显卡驱动。"),
}
NOT_TRIED_HERE = Text("Tried on {tried}, not on {system}.", "在 {tried} 上验证过，{system} 上没试过。")
OTHER_BUG = Text(
    "On this set-up {release} has a known bug of its own ({cause}).",
    "在这个环境下，{release} 自己也有已知的 bug（{cause}）。",
)
POWERSHELL = Text("In PowerShell: {command}", "PowerShell 里写成：{command}")


def command_for(
    command: str | Mapping[str, str] | None, facts: Facts, values: Mapping[str, str]
) -> str | None:
    """Most logs that do not show their OS come from Linux."""
    chosen = command.get(facts.values.get("os", "linux")) if isinstance(command, Mapping) else command
    return templates.fill_command(chosen, values) if chosen else None


def remedies_for(
    candidate: Candidate, facts: Facts, values: Mapping[str, str], rules: Iterable[Rule], lang: Lang
) -> Iterator[Remedy]:
    for remedy in candidate.rule.remedies:
        if not _fits(remedy, candidate, facts):
            continue
        command = command_for(remedy.command, facts, values)
        cautions = list(_cautions(remedy, candidate.rule, facts, rules, lang))
        if remedy.env:
            command, powershell = _setting(remedy.env, facts, values)
            cautions += [POWERSHELL.say(lang, command=powershell)] if powershell else []
        text = templates.fill(remedy.text.say(lang), values)
        yield Remedy(
            text, command, remedy.kind, remedy.basis, paragraph(cautions, lang) or None, trial=remedy.trial
        )


def _fits(remedy: RemedyRule, candidate: Candidate, facts: Facts) -> bool:
    affects = candidate.rule.affects
    if remedy.tags and not (candidate.match and candidate.match.tag in remedy.tags):
        return False
    if remedy.release and _already_there(facts.values.get("jittor"), remedy.release, affects):
        return False
    return facts.allow(remedy.when, affects) and facts.prove(remedy.given, affects)


def _already_there(installed: str | None, release: str, affects: str | None) -> bool:
    """Whether moving to `release` cannot be the fix, since the user is on it or outside the bug's range."""
    if affects and satisfies(installed, affects) is False:
        return True
    target, broken = span(release), span(affects or "")
    downgrade = target and broken and target.high < broken.low
    return bool(satisfies(installed, f"<={release}" if downgrade else f">={release}"))


def _cautions(
    remedy: RemedyRule, rule: Rule, facts: Facts, rules: Iterable[Rule], lang: Lang
) -> Iterator[str]:
    if remedy.risk:
        yield RISKS[remedy.risk].say(lang)
    system = facts.values.get("os")
    if remedy.verified_on and system in SYSTEMS and system != remedy.verified_on and rule.fault != "code":
        yield NOT_TRIED_HERE.say(lang, tried=SYSTEMS[remedy.verified_on], system=SYSTEMS[system])
    for other in rules if remedy.release else ():
        bites = other.applies is not None and facts.prove(other.applies)
        if bites and other.affects and other is not rule and satisfies(remedy.release, other.affects):
            yield OTHER_BUG.say(lang, release=remedy.release, cause=other.id)


def _setting(
    env: Mapping[str, str], facts: Facts, values: Mapping[str, str]
) -> tuple[str | None, str | None]:
    """The command that sets the variables and, on Windows, PowerShell's spelling of it."""
    if facts.values.get("os") == "windows":
        cmd = " && ".join(f'set "{name}={value}"' for name, value in env.items())
        powershell = "; ".join(f'$env:{name}="{value}"' for name, value in env.items())
        return templates.fill_command(cmd, values), templates.fill_command(powershell, values)
    settings = (f"{name}={value}" if value.isalnum() else f'{name}="{value}"' for name, value in env.items())
    return templates.fill_command(f"export {' '.join(settings)}", values), None
