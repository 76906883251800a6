"""Carries out a recipe: fail, diagnose, apply what jtriage showed, and run again."""

import re
import shlex
from collections.abc import Iterable
from subprocess import CalledProcessError

from jtriage.intake.redaction import redact
from jtriage.model.report import Finding, Remedy, Report
from jtriage.pipeline import Options, diagnose, observe
from jtriage.rules.records import RemedyRule
from jtriage.rules.rulebook import bundled_rulebook
from tools.matrix.toolchains import Toolchains
from tools.trials.recipes import Outcome, Recipe, Trial
from tools.trials.sandbox import Lab, Shell, Step, sandbox

_COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")
_LONGEST_LINE = 400


class TrialError(Exception):
    pass


def remedy_of(trial: Trial) -> RemedyRule | None:
    rule = bundled_rulebook().rules.get(trial.cause)
    return next((each for each in rule.remedies if each.trial == trial.id), None) if rule else None


def shown(trial: Trial, output: str) -> tuple[Finding, Remedy]:
    """The headline for this output, and in it the remedy on trial."""
    finding = _scan(output).headline
    if not finding or finding.cause != trial.cause:
        raise TrialError(f"the failure was diagnosed as {finding and finding.cause}")
    if not (remedy := next((each for each in finding.remedies if each.trial == trial.id), None)):
        raise TrialError("the remedy was not shown")
    return finding, remedy


def _scan(output: str) -> Report:
    """A plan takes the place of the remedies that it repeats, and has trials of its own."""
    options = Options("en", use_labels=False, use_plans=False, rulebook=bundled_rulebook())
    return diagnose(observe(output), options)


def run_trial(trial: Trial, remedy: RemedyRule, lab: Lab, *, verbose: bool = False) -> Outcome:
    recipe, toolchains = trial.recipe, Toolchains(lab.toolchains)
    try:
        tools = {name: str(getattr(toolchains, kind)(*rest)) for name, (kind, *rest) in recipe.tools.items()}
        with sandbox(lab.environment() | tools, verbose=verbose) as shell:
            seen = carry_out(trial, shell, lab)
    except (TrialError, CalledProcessError) as error:
        seen = {"problem": lab.public(str(error))}
    digest = trial.digest(remedy)
    return Outcome(trial=trial.id, digest=digest, stops=recipe.stops, stand_in=recipe.stand_in, **seen)


def carry_out(trial: Trial, shell: Shell, lab: Lab) -> dict[str, str | None]:
    recipe = trial.recipe
    _write(shell, recipe.program)
    _must(shell, "the set-up", recipe.setup)
    before = _run(shell, recipe)
    if re.search(recipe.result, before.output) and (recipe.stops or before.status == 0):
        raise TrialError("the program gave its result without the remedy")
    finding, remedy = shown(trial, before.output or "\n")
    if not (remedy.command or recipe.edit or recipe.apply):
        raise TrialError("there is no command, and the recipe has no edit")

    _must(shell, "the remedy", _replaced(remedy.command or "", recipe.fill.items()))
    _must(shell, "the recipe's part of the remedy", recipe.apply)
    if recipe.edit:
        _write(shell, _replaced(recipe.program, recipe.edit))
    after = _run(shell, recipe, recipe.result if recipe.stops else None)
    if not (result := re.search(recipe.result, after.output)) or (after.status and not recipe.stops):
        raise TrialError(f"after the remedy: {_ending(after)}")
    if any(each.cause == trial.cause and each.confident for each in _scan(after.output).findings):
        raise TrialError("after the remedy, the cause is still found")

    excerpt = _excerpt(trial, redact(lab.public(_COLOUR.sub("", before.output))), finding, remedy)
    return {"command": remedy.command, "before": excerpt, "after": lab.public(result[0])}


def _write(shell: Shell, program: str) -> None:
    _must(shell, "saving the program", program and f"printf %s {shlex.quote(program)} > main.py")


def _must(shell: Shell, what: str, script: str) -> None:
    """Each line must succeed, but the shell outlives one that does not."""
    guarded = f"step() {{ trap 'trap - ERR; return 1' ERR\n{script}\ntrap - ERR; }}; step"
    if script and (step := shell.do(guarded)).status != 0:
        raise TrialError(f"{what} failed: {_ending(step)}")


def _run(shell: Shell, recipe: Recipe, until: str | None = None) -> Step:
    """With no network, Jittor can download nothing. The last `exit` makes the shell report a signal."""
    command = "bash -c " + shlex.quote(f"{recipe.run}\nexit")
    return shell.do(command if recipe.online else f"unshare --net {command}", until)


def _replaced(text: str, pairs: Iterable[tuple[str, str]]) -> str:
    for old, new in pairs:
        if old not in text:
            raise TrialError(f"{old!r} is not there to replace")
        text = text.replace(old, new)
    return text


def _ending(step: Step) -> str:
    return f"status {step.status}, {_COLOUR.sub('', step.output).strip()[-300:]!r}"


def _excerpt(trial: Trial, output: str, finding: Finding, remedy: Remedy) -> str:
    """The least of the start, the evidence and the end that gets the same answer."""
    whole = output.split("\n")
    for reach in (2, 5, 12, 30):
        for longest in (_LONGEST_LINE, None):
            centres = [0, len(whole) - 1, *(each.line - 1 for each in finding.evidence if each.line)]
            near = (line for n, line in enumerate(whole) if any(abs(n - each) <= reach for each in centres))
            excerpt = "\n".join(line[:longest] for line in near)
            try:
                again, offered = shown(trial, excerpt)
            except TrialError:
                continue
            if (again.confidence, offered.command) == (finding.confidence, remedy.command):
                return excerpt
    raise TrialError("no excerpt gets the answer that the whole output got")
