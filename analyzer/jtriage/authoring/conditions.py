"""A rule's remedies for a reader with no log: each with its condition in words, and each system's command."""

import tomllib
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

from jtriage.catalogue.support import VERSION_FACTS
from jtriage.conclusion.remedies import RISKS, is_downgrade, setting, vetted
from jtriage.model.language import Lang, Text, paragraph
from jtriage.model.observed import SYSTEMS, Environment
from jtriage.model.report import Remedy
from jtriage.model.versions import in_words
from jtriage.paths import bundled
from jtriage.rules import Rulebook, templates
from jtriage.rules.facts import LIVE_FACTS, Facts
from jtriage.rules.records import RemedyRule, Rule

_APPLIES = Text("This applies if {clauses}.", "适用的情况：{clauses}。")
_AND, _OR, _EITHER = Text(", and ", "，并且"), Text(", or ", "，或者"), Text(" or ", " 或 ")
_SOME_FORMS = Text("the error takes one particular form", "报错属于其中特定的一种")
_OLDER = Text("your Jittor is older than {release}", "你的 Jittor 低于 {release}")
_NEWER = Text("your Jittor is newer than {release}", "你的 Jittor 高于 {release}")
_IS = Text("{subject} is {value}", "{subject}是 {value}")
_TRIED_ON = Text("It was tried only on {system}.", "这个办法只在 {system} 上验证过。")
_VERSION = "VERSION"
_FILL_IN = Text(
    f"Replace `{_VERSION}` with the version that you have.", f"请把 `{_VERSION}` 换成你现在用的版本号。"
)
_COMMAND_PROMPT, _POWERSHELL = (
    Text("Windows, in cmd", "Windows（cmd）"),
    Text("Windows, in PowerShell", "Windows（PowerShell）"),
)
_SUBJECTS = {
    "os": Text("your system", "你的系统"),
    "compiler": Text("your compiler", "你的编译器"),
    "compiler_version": Text("your compiler's version", "你的编译器版本"),
    "arch": Text("your card's compute capability", "你的显卡算力"),
    "driver_cuda": Text("the CUDA version in `nvidia-smi`", "`nvidia-smi` 显示的 CUDA 版本"),
    **{
        name.lower(): Text(f"your {name} version", f"你的 {name} 版本")
        for name in ("Jittor", "Python", "NumPy", "cuDNN", "nvcc")
    },
}
_SWITCHES = {
    ("conda", True): Text("you use conda", "你在使用 conda"),
    ("conda", False): Text("you do not use conda", "你没有使用 conda"),
    ("cuda", True): Text("you run on the GPU", "你在显卡上运行"),
    ("cuda", False): Text("you run on the CPU", "你在 CPU 上运行"),
}
_RANGES = {
    ("<",): Text("below {0}", "{0} 以下（不含）"),
    (">",): Text("above {0}", "{0} 以上（不含）"),
    (">=", "<"): Text("at least {0} but below {1}", "{0} 及以上、{1} 以下（不含）"),
    (">", "<"): Text("above {0} and below {1}", "{0} 到 {1} 之间（不含两端）"),
}


class Command(NamedTuple):
    #: The systems or the shell that it is for, or "" if it is the only one.
    place: str
    text: str


class Conditional(NamedTuple):
    #: A sentence, or "" for a remedy that suits everyone.
    condition: str
    #: It has no command of its own.
    remedy: Remedy
    commands: tuple[Command, ...]


def conditional_remedies(rule: Rule, rulebook: Rulebook, lang: Lang) -> list[Conditional]:
    """Those for the usual form of the error come first."""
    ordered = sorted(rule.remedies, key=lambda remedy: bool(_forms(rule, remedy)))
    return [each for remedy in ordered for each in _conditional(rule, remedy, rulebook, lang)]


def _conditional(rule: Rule, remedy: RemedyRule, rulebook: Rulebook, lang: Lang) -> Iterator[Conditional]:
    text = templates.fill(remedy.text.say(lang), {})
    shown = Remedy(text, None, remedy.kind, remedy.basis, trial=remedy.trial)
    commands = _commands(remedy, shown, rulebook, lang)
    if not commands:
        return
    tried = remedy.verified_on if rule.fault != "code" and len(commands) > 1 else None
    cautions = [
        remedy.risk and RISKS[remedy.risk].say(lang),
        _FILL_IN.say(lang)
        if any(_VERSION in each for found in commands.values() for each in found)
        else None,
        tried and _TRIED_ON.say(lang, system=SYSTEMS[tried]),
    ]
    shown = shown._replace(caution=paragraph(cautions, lang) or None)
    # With no machine to measure, a scan does not apply these either.
    tests = {fact: wanted for fact, wanted in remedy.when.items() if fact not in LIVE_FACTS}
    tests |= {**remedy.given, "os": list(commands)}
    if len(commands) == len(SYSTEMS):
        del tests["os"]
    clauses = [
        _any_of([form.say(lang) for form in _forms(rule, remedy)], lang),
        *(
            _clause(fact, rule.affects if wanted == "affected" else wanted, lang)
            for fact, wanted in tests.items()
        ),
        remedy.release
        and (_NEWER if is_downgrade(remedy.release, rule.affects) else _OLDER).say(
            lang, release=remedy.release
        ),
    ]
    condition = _AND.say(lang).join(filter(None, clauses))
    yield Conditional(condition and _APPLIES.say(lang, clauses=condition), shown, _placed(commands, lang))


def _commands(remedy: RemedyRule, shown: Remedy, rulebook: Rulebook, lang: Lang) -> dict[str, list[str]]:
    """For each system where the remedy applies and is not known to fail. Windows has two shells."""
    found = {}
    for system in SYSTEMS:
        facts = Facts({"os": system})
        if not (facts.allow(remedy.when) and facts.allow(remedy.given)):
            continue
        written = remedy.command if isinstance(remedy.command, str | None) else remedy.command.get(system)
        needed = templates.required_names(" ".join([written or "", *remedy.env.values()]))
        blanks = {name: _VERSION if name in VERSION_FACTS else name.upper() for name in needed}
        if remedy.env:
            found[system] = list(filter(None, setting(remedy.env, facts, blanks)))
            continue
        offer = shown._replace(command=written and templates.fill(written, blanks), releases=remedy.release)
        for kept in [offer] if blanks else vetted([offer], Environment(os=system), rulebook, lang):
            if kept.text == offer.text:
                found[system] = [kept.command] if kept.command else []
    return found


def _placed(commands: dict[str, list[str]], lang: Lang) -> tuple[Command, ...]:
    places: dict[str, list[str]] = {}
    for system, spellings in commands.items():
        names = (
            [SYSTEMS[system]] if len(spellings) < 2 else [_COMMAND_PROMPT.say(lang), _POWERSHELL.say(lang)]
        )
        for name, spelling in zip(names, spellings, strict=False):
            places.setdefault(spelling, []).append(name)
    is_shared = len(places) == 1 and all(commands.values())
    return tuple(
        Command("" if is_shared else _EITHER.say(lang).join(names), text) for text, names in places.items()
    )


@cache
def cases() -> dict[str, dict[str, list[str]]]:
    return tomllib.loads((bundled("rules") / "search" / "cases.toml").read_text("utf-8"))


def _forms(rule: Rule, remedy: RemedyRule) -> list[Text]:
    """The forms of the error that the remedy is kept for, or none if the usual one is among them."""
    worded = [cases().get(rule.id, {}).get(tag, _SOME_FORMS) for tag in remedy.tags or ()]
    return list(dict.fromkeys(Text(*each) for each in worded)) if all(worded) else []


def _any_of(clauses: list[str], lang: Lang) -> str:
    """Clauses that differ only in their last word are said once."""
    parts = [clause.rpartition(" ") for clause in clauses]
    if len({opening for opening, _, _ in parts}) == 1 and parts[0][0]:
        return f"{parts[0][0]} {_EITHER.say(lang).join(last for _, _, last in parts)}"
    return _OR.say(lang).join(clauses)


def _clause(fact: str, wanted: Any, lang: Lang) -> str:
    if isinstance(wanted, bool):
        return _SWITCHES.get((fact, wanted), Text(*[f"`{fact} = {str(wanted).lower()}`"] * 2)).say(lang)
    if fact in VERSION_FACTS:
        value = _range(fact, str(wanted), lang)
    else:
        names = [wanted] if isinstance(wanted, str) else wanted
        value = _EITHER.say(lang).join(SYSTEMS.get(name, name) for name in names)
    subject = _SUBJECTS[fact].say(lang) if fact in _SUBJECTS else f"`{fact}`"
    return _IS.say(lang, subject=subject, value=value)


def _range(fact: str, wanted: str, lang: Lang) -> str:
    """A card's 86 is its compute capability 8.6."""
    clauses = [
        (each.rstrip("0123456789."), each.lstrip("<>=")) for each in wanted.replace(" ", "").split(",")
    ]
    bounds = [f"{bound[:-1]}.{bound[-1:]}" if fact == "arch" else bound for _, bound in clauses]
    signs = tuple(sign for sign, _ in clauses)
    if signs in _RANGES:
        return _RANGES[signs].say(lang).format(*bounds)
    return in_words(",".join(map(str.__add__, signs, bounds)), lang)
