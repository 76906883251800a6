"""Fits a rule's remedies to the user's OS, shell and release, and drops those that lead nowhere."""

from collections.abc import Iterator, Mapping, Sequence

from jtriage.model.language import Lang, Text, paragraph
from jtriage.model.observed import SYSTEMS, Environment
from jtriage.model.report import Remedy
from jtriage.model.versions import in_words, satisfies, span
from jtriage.rules import Rulebook, templates
from jtriage.rules.facts import Facts
from jtriage.rules.records import Candidate, RemedyRule, Rule

RISKS = {
    "deletes": Text("This deletes files.", "这一步会删除文件。"),
    "driver": Text("This changes the GPU driver for the whole machine.", "这一步会改动整台机器的显卡驱动。"),
}
NOT_TRIED_HERE = Text(
    "This was tried on {tried}, but not on {system}.", "这个办法在 {tried} 上验证过，在 {system} 上没有试过。"
)
NO_UPGRADE = Text(
    "An upgrade would not help: Jittor {releases} is known to fail in this environment. Run `jtriage plan` "
    "to see what works here.",
    "升级解决不了问题：Jittor {releases} 在这个环境下无法正常使用。运行 `jtriage plan` "
    "可以查看这里能用的方案。",
)
#: A command with none of these changes no version that the tables know.
_INSTALLS = ("jittor==", "jittor>=", " jittor", "install_cuda", "g++-", "gxx", "python=", "numpy")
POWERSHELL = Text("In PowerShell, write `{command}` instead.", "在 PowerShell 里请写成 `{command}`。")


def command_for(
    command: str | Mapping[str, str] | None, facts: Facts, values: Mapping[str, str]
) -> str | None:
    """Most logs that do not show their OS come from Linux."""
    chosen = command.get(facts.values.get("os", "linux")) if isinstance(command, Mapping) else command
    return templates.fill_command(chosen, values) if chosen else None


def remedies_for(
    candidate: Candidate, facts: Facts, values: Mapping[str, str], lang: Lang
) -> Iterator[Remedy]:
    for remedy in candidate.rule.remedies:
        if not _fits(remedy, candidate, facts):
            continue
        command = command_for(remedy.command, facts, values)
        cautions = list(_cautions(remedy, candidate.rule, facts, lang))
        if remedy.env:
            command, powershell = setting(remedy.env, facts, values)
            cautions += [POWERSHELL.say(lang, command=powershell)] if powershell else []
        text = templates.fill(remedy.text.say(lang), values)
        caution = paragraph(cautions, lang) or None
        yield Remedy(
            text, command, remedy.kind, remedy.basis, caution, trial=remedy.trial, releases=remedy.release
        )


def vetted(
    remedies: Sequence[Remedy], environment: Environment, rulebook: Rulebook, lang: Lang
) -> tuple[Remedy, ...]:
    """Without those that install what the user has, or what is known to fail there."""
    if not any(map(_installs, remedies)):
        return tuple(remedies)
    from jtriage.catalogue.compatibility import Setup
    from jtriage.planning.outcomes import outcome_of, releases_wanted, repinned
    from jtriage.planning.planner import solver_for

    has, known = Setup.of(environment), solver_for(rulebook).known
    kept, closed = [], []
    for remedy in remedies:
        command = remedy.command or ""
        outcome = outcome_of(command, has, known, remedy.releases) if _installs(remedy) else None
        if not outcome or outcome.helps:
            kept.append(remedy._replace(releases=None))
        elif outcome.obstacles and (pinned := repinned(command, has, known)):
            kept.append(remedy._replace(command=pinned, basis="untested", trial=None, releases=None))
        elif outcome.obstacles and (wanted := releases_wanted(command) or "").startswith(">=1"):
            text = NO_UPGRADE.say(lang, releases=in_words(wanted, lang))
            closed = [Remedy(text, None, "workaround", "untested", releases=wanted)]
    return tuple(kept or closed)


def _installs(remedy: Remedy) -> bool:
    command = remedy.command or ""
    installs = "install" in command or "conda create" in command
    return bool(remedy.releases) or (installs and any(word in command for word in _INSTALLS))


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
    return bool(satisfies(installed, f"<={release}" if is_downgrade(release, affects) else f">={release}"))


def is_downgrade(release: str, affects: str | None) -> bool:
    target, broken = span(release), span(affects or "")
    return bool(target and broken and target.high < broken.low)


def _cautions(remedy: RemedyRule, rule: Rule, facts: Facts, lang: Lang) -> Iterator[str]:
    if remedy.risk:
        yield RISKS[remedy.risk].say(lang)
    system = facts.values.get("os")
    if remedy.verified_on and system in SYSTEMS and system != remedy.verified_on and rule.fault != "code":
        yield NOT_TRIED_HERE.say(lang, tried=SYSTEMS[remedy.verified_on], system=SYSTEMS[system])


def setting(env: Mapping[str, str], facts: Facts, values: Mapping[str, str]) -> tuple[str | None, str | None]:
    """The command that sets the variables and, on Windows, PowerShell's spelling of it."""
    if facts.values.get("os") == "windows":
        cmd = " && ".join(f'set "{name}={value}"' for name, value in env.items())
        powershell = "; ".join(f'$env:{name}="{value}"' for name, value in env.items())
        return templates.fill_command(cmd, values), templates.fill_command(powershell, values)
    settings = (f"{name}={value}" if value.isalnum() else f'{name}="{value}"' for name, value in env.items())
    return templates.fill_command(f"export {' '.join(settings)}", values), None
