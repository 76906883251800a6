"""Gives a report its plan, and a scan's finding its first remedy from that plan."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from jtriage.catalogue.tables import row
from jtriage.conclusion.remedies import RISKS, remedies_for
from jtriage.model.language import Lang, paragraph
from jtriage.model.observed import Environment, Run
from jtriage.model.report import Finding, Plan, Remedy, Step, weakest
from jtriage.model.versions import satisfies
from jtriage.planning.machine import Machine
from jtriage.planning.outcomes import outcome_of
from jtriage.planning.planner import plan_for, solver_for
from jtriage.planning.solver import presumed_release
from jtriage.rules import Rulebook
from jtriage.rules.facts import facts_of
from jtriage.rules.records import Candidate

#: What a log's paths give away of its user, as `jtriage plan` would find it on the machine.
_SIGNS: tuple[tuple[tuple[str, ...], dict[str, Any]], ...] = (
    (("<ipython-input-", "ipykernel", "Cell In["), {"shell": "notebook"}),
    (("/usr/lib/wsl/", "microsoft-standard", "/mnt/c/"), {"wsl": True}),
    (("src: /root/", "cache_path: /root/", "/content/"), {"root": True, "is_root": True}),
)
#: The parts that a plan replaces, by the cause that doctor gives for their absence.
_MISSING = {"broken-install": "jittor"} | dict.fromkeys(
    ("nvcc-outside-toolkit", "cuda-not-available", "cuda-library-not-found"), "toolkit"
)


def plan_for_machine(
    environment: Environment, findings: Sequence[Finding], rulebook: Rulebook, lang: Lang
) -> Plan:
    """What was tried on the machine outranks the tables."""
    errors = [each for each in findings if each.severity == "error"]
    machine = Machine.of(environment)
    expected = {each.cause for each in solver_for(rulebook).known.obstacles(machine.has)}
    machine = machine._replace(excused=frozenset(expected - {each.cause for each in errors}))
    first = []
    for finding in errors:
        cleared = machine if finding.cause in expected else _clearing(machine, finding.cause, rulebook)
        if part := _MISSING.get(finding.cause):
            machine = machine._replace(broken=machine.broken | {part})
        elif cleared:
            machine = cleared
        else:
            first += [_as_step(remedy) for remedy in finding.remedies[:1]]
    return plan_for(machine, rulebook, lang, first)


def with_plan(
    run: Run, findings: Sequence[Finding], rulebook: Rulebook, lang: Lang
) -> tuple[tuple[Finding, ...], Plan | None]:
    """For a log whose headline is in planned-causes.tsv."""
    headline, machine = findings[0], _machine_of(run)
    first: list[Step] = []
    cleared = _clearing(machine, headline.cause, rulebook)
    if _is_own(headline.cause) and headline.remedies:
        cleared, first = _after(machine, headline.remedies[0], rulebook)
    if not cleared:
        return tuple(findings), None
    for other in findings[1:]:
        if other.run == headline.run and other.severity == "error" and other.confident:
            cleared = _clearing(cleared, other.cause, rulebook) or cleared
    plan = plan_for(cleared, rulebook, lang, first)
    if not (plan.summary or plan.blocked):
        return tuple(findings), plan if first else None
    if plan.blocked and cleared.broken and not plan.steps:
        return tuple(findings), None
    kept = [each for each in headline.remedies[bool(first) :] if _adds_to(each, plan, lang)]
    if plan.blocked:
        # Whatever else clears this failure only leads on to that one.
        kept = _experiments(plan.hindrance, run, rulebook, lang)
    check = plan.steps[-1].command if len(plan.steps) > 1 else None
    led = replace(headline, remedies=(_as_remedy(plan, first, lang), *kept), check=check)
    return (led, *findings[1:]), plan


def _experiments(cause: str | None, run: Run, rulebook: Rulebook, lang: Lang) -> list[Remedy]:
    """The remedies that the cause's rule reserves for just such a machine, as an edit of Jittor may be."""
    if not cause:
        return []
    rule, facts = rulebook.rules[cause], facts_of(run.environment, rulebook.tables)
    rule = replace(rule, remedies=tuple(each for each in rule.remedies if each.given and not each.command))
    return list(remedies_for(Candidate(rule, 0, "likely", "error"), facts, facts.quotable(), lang))


def _machine_of(run: Run) -> Machine:
    text = "\n".join(line.text for line in run.text)
    signs = {k: v for words, facts in _SIGNS if any(word in text for word in words) for k, v in facts.items()}
    system = run.environment.os or ("windows" if "..\\" in text else None)
    return Machine.of(replace(run.environment, os=system, facts={**signs, **run.environment.facts}))


def _is_own(cause: str) -> bool:
    return row("planned-causes", cause).startswith("own")


def _clearing(machine: Machine, cause: str, rulebook: Rulebook) -> Machine | None:
    """The machine as this failure shows it, such that any plan for it clears the cause."""
    if not (listed := row("planned-causes", cause)) or _is_own(cause):
        return None
    part, shows, needs = listed.split("\t")
    has, rule = machine.has, rulebook.rules[cause]
    for axis, _, value in (each.partition("=") for each in shows.split()):
        if axis in ("numpy", "cudnn") and not (getattr(has, axis) or "").startswith(value):
            has = has._replace(**{axis: value})  # type: ignore[arg-type]
        elif not getattr(has, axis):
            has = has._replace(**{axis: value == "true" or value})  # type: ignore[arg-type]
    has = has._replace(jittor=has.jittor or rule.affects)
    gpu = True if has.cuda and not machine.has.cuda else machine.gpu
    machine = machine._replace(has=has, gpu=gpu)
    presumed = has._replace(os=machine.system, jittor=presumed_release(has.jittor) or has.jittor)
    if any(each.cause == cause for each in solver_for(rulebook).known.obstacles(presumed)):
        return machine
    if part == "-" or not all(getattr(has, fact) for fact in needs.split()):
        return None
    if part == "release":
        is_past = satisfies(has.jittor, rule.affects or "") is False
        return None if is_past else machine._replace(avoided=rule.affects, broken=machine.broken | {"jittor"})
    if part == "compiler" and machine.system == "windows" and cause != "compiler-not-found":
        return None
    return machine._replace(broken=machine.broken | {part})


def _after(machine: Machine, remedy: Remedy, rulebook: Rulebook) -> tuple[Machine | None, list[Step]]:
    """The machine once a cause's own remedy has been followed."""
    if remedy.releases:
        return machine._replace(releases=remedy.releases), []
    if not remedy.command:
        return None, []
    setups = outcome_of(remedy.command, machine.has, solver_for(rulebook).known).setups
    machine = machine._replace(has=setups[0] if setups else machine.has, broken=machine.broken - {"jittor"})
    return machine, [_as_step(remedy)]


def _as_step(remedy: Remedy) -> Step:
    return Step(
        " ".join(filter(None, [remedy.text, remedy.caution])), remedy.command, remedy.basis, remedy.trial
    )


def _as_remedy(plan: Plan, first: Sequence[Step], lang: Lang) -> Remedy:
    """The text and the command stand alone, for a reader who does not look at the plan."""
    changes = plan.steps[:-1] or plan.steps
    by_hand = [step.text for step in changes if not step.command or len(plan.steps) == 1]
    basis = weakest(step.basis for step in changes) if changes else "untested"
    return Remedy(
        paragraph(
            [plan.blocked, *(step.text for step in first if step in changes), plan.summary, *by_hand], lang
        ),
        "\n".join(step.command for step in changes if step.command) or None,
        "workaround" if plan.blocked else "fix",
        basis,
        trial=changes[0].trial if basis == "verified" else None,
        plan=plan,
    )


def _adds_to(remedy: Remedy, plan: Plan, lang: Lang) -> bool:
    """Not offered beside a plan: one of its steps, half of one, or a change that is larger."""
    if "conda create" in (remedy.command or "") or RISKS["driver"].say(lang) in (remedy.caution or ""):
        return False
    commands = "\n".join(step.command or "" for step in plan.steps)
    repeated = ("install_cuda", "install jittor==", "g++-", "gxx", 'nvcc_path=""', "numpy")
    return not remedy.releases and not any(
        word in commands and word in (remedy.command or "") for word in repeated
    )
