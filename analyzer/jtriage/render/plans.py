"""A plan for the terminal and as Markdown."""

from collections.abc import Iterator

from jtriage.model.language import Lang, Text, labelled, listed, paragraph
from jtriage.model.report import Plan, Step, weakest
from jtriage.render import wording
from jtriage.render.quoting import escaped, fenced, plain
from jtriage.render.wrapping import wrap

PLAN = Text("Plan", "方案")
ASSUMED = Text("Assumptions", "这个方案假设")
_NO_CHANGE = Text("Nothing needs to change.", "环境不需要改动。")
_RESULT = Text("You will have", "完成后的环境")


def opening(plan: Plan, lang: Lang) -> str:
    idle = _NO_CHANGE.say(lang) if len(plan.steps) == 1 and not (plan.blocked or plan.summary) else None
    return paragraph([plan.blocked, plan.summary, idle], lang)


def versions(plan: Plan, lang: Lang) -> str:
    named = {
        "Jittor": plan.jittor,
        "Python": plan.python,
        "NumPy": plan.numpy,
        "CUDA": plan.cuda,
        "": plan.compiler,
    }
    parts = [f"{name} {version}".strip() for name, version in named.items() if version]
    return labelled(_RESULT.say(lang), listed(parts, lang), lang) if parts and plan.summary else ""


def step_text(step: Step, lang: Lang) -> str:
    return step.text + wording.aside(wording.BASES[step.basis].say(lang), lang)


def assumptions(plan: Plan, lang: Lang) -> str:
    return labelled(ASSUMED.say(lang), paragraph(plan.assumed, lang), lang) if plan.assumed else ""


def plan_lines(plan: Plan, lang: Lang, width: int, colour: bool) -> Iterator[str]:
    yield from wrap(plain(opening(plan, lang)), width) if opening(plan, lang) else ()
    for number, step in enumerate(plan.steps, 1):
        for place, line in enumerate(wrap(plain(step_text(step, lang)), width - 3)):
            yield ("   " if place else f"{number}. ") + line
        yield from _commands(step, "   ", colour)
    yield from wrap(assumptions(plan, lang), width) if plan.assumed else ()


def brief_lines(plan: Plan, lang: Lang, width: int, colour: bool) -> Iterator[str]:
    """For a scan, which must fit a screen: a step that has a command is that command alone."""
    yield from wrap(
        plain(
            opening(plan, lang)
            + wording.aside(wording.BASES[weakest(step.basis for step in plan.steps)].say(lang), lang)
        ),
        width,
    )
    for step in plan.steps:
        yield from _commands(step, "", colour) if step.command else wrap(plain(step.text), width)
    yield from wrap(assumptions(plan, lang), width) if plan.assumed else ()


def _commands(step: Step, indent: str, colour: bool) -> Iterator[str]:
    """A command is never wrapped, so that it can be copied."""
    for line in map(plain, step.command.split("\n") if step.command else ()):
        yield indent + (f"\x1b[36m{line}\x1b[0m" if colour else line)


def as_text(plan: Plan, lang: Lang, *, width: int = 80, colour: bool = False) -> str:
    heading = f"\x1b[1m{PLAN.say(lang)}\x1b[0m" if colour else PLAN.say(lang)
    lines = [heading, *plan_lines(plan, lang, width, colour), *wrap(versions(plan, lang), width)]
    return "\n".join(lines).rstrip()


def plan_blocks(plan: Plan, lang: Lang) -> Iterator[str]:
    """The numbers are bold text, since forums differ on code inside a list."""
    for number, step in enumerate(plan.steps, 1):
        is_python = any(line.startswith(("!", "%", "import ")) for line in (step.command or "").split("\n"))
        command = [fenced(step.command, "python" if is_python else "shell")] if step.command else []
        yield "\n".join([f"**{number}.** {escaped(step_text(step, lang))}", *command])
    yield escaped(assumptions(plan, lang))


def as_markdown(plan: Plan, lang: Lang) -> str:
    blocks = [f"### {PLAN.say(lang)}", escaped(opening(plan, lang)), *plan_blocks(plan, lang)]
    return "\n\n".join(filter(None, [*blocks, escaped(versions(plan, lang))]))
