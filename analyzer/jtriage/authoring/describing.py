"""A rule as a reader sees it, apart from any log."""

from collections.abc import Mapping
from typing import NamedTuple

from jtriage.authoring.cause_names import causes_like
from jtriage.authoring.conditions import conditional_remedies
from jtriage.conclusion.remedies import RISKS
from jtriage.model.errors import JtriageError
from jtriage.model.language import Lang, Text, labelled, paragraph
from jtriage.model.report import Fault, Remedy, Severity
from jtriage.model.versions import in_words
from jtriage.render import wording
from jtriage.rules import load_rulebook, templates
from jtriage.rules.records import RemedyRule, Rule

_NO_CAUSE = Text("No cause has the id `{cause}`. {hint}", "没有标识为 `{cause}` 的原因。{hint}")
_NEAR = Text("Did you mean {ids}?", "你要找的是不是 {ids}？")
_FAR = Text("`jtriage rules list` shows them all.", "`jtriage rules list` 可以列出全部原因。")


class Cause(NamedTuple):
    id: str
    area: str
    fault: Fault
    severity: Severity
    title: str
    explanation: str
    affects: str | None
    remedies: tuple[Remedy, ...]
    does_not_help: str | None
    sources: tuple[str, ...]


def describe(rule: Rule, lang: Lang) -> Cause:
    return Cause(
        id=rule.id,
        area=rule.area,
        fault=rule.fault,
        severity=rule.severity,
        title=templates.fill(rule.title.say(lang), {}),
        explanation=templates.fill(rule.explanation.say(lang), {}),
        affects=rule.affects,
        remedies=tuple(_remedy(remedy, lang) for remedy in rule.remedies),
        does_not_help=rule.does_not_help and templates.fill(rule.does_not_help.say(lang), {}),
        sources=rule.sources,
    )


def _remedy(remedy: RemedyRule, lang: Lang) -> Remedy:
    command = remedy.command
    if isinstance(command, Mapping):
        command = "\n".join(f"{line}  # {system}" for system, line in command.items())
    if remedy.env:
        command = "export " + " ".join(f'{name}="{value}"' for name, value in remedy.env.items())
    caution = RISKS[remedy.risk].say(lang) if remedy.risk else None
    text = templates.fill(remedy.text.say(lang), {})
    return Remedy(
        text, command and templates.fill(command, {}), remedy.kind, remedy.basis, caution, trial=remedy.trial
    )


def find_rule(cause: str) -> Rule:
    rulebook = load_rulebook()
    if rule := rulebook.resolve(cause):
        return rule
    near = [f"`{each}`" for each in causes_like(cause, rulebook, limit=3)]
    hint = _NEAR.filled(ids=Text(" or ".join(near), " 或 ".join(near))) if near else _FAR
    raise JtriageError(_NO_CAUSE.filled(cause=cause, hint=hint))


def plain_text(rule: Rule, lang: Lang) -> str:
    cause = describe(rule, lang)
    fault = wording.FAULTS[cause.fault].say(lang)
    if cause.affects:
        fault += wording.aside(f"Jittor {in_words(cause.affects, lang)}", lang)
    lines = [f"{cause.id}: {cause.title}", fault, "", cause.explanation, ""]
    for condition, remedy, commands in conditional_remedies(rule, load_rulebook(), lang):
        said = paragraph([condition, wording.remedy_text(remedy, lang)], lang)
        lines.append(labelled(wording.LABELS[remedy.kind].say(lang), said, lang))
        for place, command in commands:
            lines += [f"  {place}:"] if place else []
            lines += [f"    {line}" for line in command.splitlines()]
    if cause.does_not_help:
        lines.append(labelled(wording.LABELS["no-use"].say(lang), cause.does_not_help, lang))
    return "\n".join([*lines, "", *cause.sources]).rstrip()
