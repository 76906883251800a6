"""Holds the planner to its promise over the machines that the tables describe. `python -m tools.plans.sweep`

A plan is judged by what its commands would install, which is read here without the planner's help.
"""

import random
import re
import sys
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import combinations, product
from typing import Any

from jtriage.catalogue.compatibility import Compatibility, Setup, values
from jtriage.catalogue.releases import download_for
from jtriage.conclusion.findings import build_finding
from jtriage.conclusion.plans import with_plan
from jtriage.model.observed import Environment, Run
from jtriage.model.report import Plan, Remedy
from jtriage.planning.machine import Machine
from jtriage.planning.planner import plan_for
from jtriage.rerun import Judgement
from jtriage.rules import load_rulebook
from jtriage.rules.facts import facts_of
from jtriage.rules.records import Candidate

Row = dict[str, Any]
#: Every cell and every condition of the tables lies within one of these groups of axes.
GROUPS = (
    ("jittor", "python", "numpy"),
    ("jittor", "compiler", "nvcc"),
    ("jittor", "nvcc", "arch"),
    ("jittor", "nvcc", "cudnn"),
    ("jittor", "arch", "driver_cuda"),
    ("nvcc", "driver_cuda", "cudnn"),
)
#: Those at which the toolkits on offer change.
_TELLING_DRIVERS = ("9.2", "10.0", "10.2", "11.0", "11.2", "12.0", "12.2", "13.3")
_COMPILERS = {"linux": ("g++", "clang"), "windows": ("cl",), "macos": ("clang",)}
_INSTALLS = {
    "jittor": r"jittor==([\d.]+)",
    "python": r" python=([\d.]+)",
    "numpy": r"numpy(?:==|(?=<2))(1?)",
    "compiler": r"(?:install (?:-y )?g\+\+-|gxx(?:_linux-64)?=)(\d+)",
    "nvcc": r"cuda-version=([\d.]+)",
    "cudnn": r" cudnn=(\d)",
}


def axes_of(system: str) -> dict[str, Sequence[Any]]:
    axes: dict[str, Sequence[Any]] = {axis: values(axis) for axis in ("jittor", "python", "numpy")}
    axes["compiler"] = [each for each in values("compiler") if each.startswith(_COMPILERS[system])]
    if system != "macos":
        axes |= {axis: values(axis) for axis in ("cudnn", "arch", "driver_cuda")} | {
            "nvcc": (None, *values("nvcc"))
        }
    return axes | {"conda": (False, True), "root": (False, True)}


def machines(*, whole: bool) -> Iterator[Row]:
    """Every pair of values on each system, or every combination within each group. Other axes are drawn."""
    draw = random.Random(0)
    for system in values("os"):
        axes = axes_of(system)
        axes |= {"driver_cuda": _TELLING_DRIVERS} if "driver_cuda" in axes and not whole else {}
        groups = [tuple(filter(axes.__contains__, each)) for each in GROUPS] if whole else []
        groups += sorted(combinations(axes, 2), key=lambda pair: -len(axes[pair[0]]) * len(axes[pair[1]]))
        seen: set[tuple[Any, ...]] = set()
        for group in groups:
            for chosen in product(*(axes[axis] for axis in group)):
                if (group, chosen) not in seen:
                    row = {axis: draw.choice(each) for axis, each in axes.items()}
                    row |= dict(zip(group, chosen, strict=True))
                    seen |= {(each, tuple(row[axis] for axis in each)) for each in groups}
                    yield row | {"os": system}


@cache
def _known() -> Compatibility:
    return Compatibility(load_rulebook().rules.values())


def faults(row: Row, *, whole: bool) -> list[str]:
    """Of the machine's own plan, and of the answer to each failure that it can meet, or to one."""
    rulebook, card = load_rulebook(), bool(row.get("nvcc"))
    stated = {name: row[name] for name in ("os", "jittor", "python", "numpy", "compiler")}
    if card:
        stated |= {name: row[name] for name in ("nvcc", "cudnn", "driver_cuda")} | {"archs": (row["arch"],)}
    environment = Environment(**stated, cuda_enabled=card, facts={"conda": row["conda"], "root": row["root"]})
    has, run = Setup.of(environment), Run((1, 1), environment, ())
    causes = [each.cause for each in _known().obstacles(has)]
    plan = plan_for(Machine.of(environment), rulebook, "en")
    found = faults_of_plan(plan, has, row) + (
        ["changes what works"] if not causes and plan.steps[:-1] else []
    )
    facts = facts_of(environment, rulebook.tables)
    for cause in causes if whole else random.Random(str(row)).sample(causes, len(causes[:1])):
        candidate = Candidate(rulebook.rules[cause], 0, "certain", "error")
        finding = build_finding([candidate], Judgement(None), run, facts, rulebook, "en")
        (finding,), led = with_plan(run, [finding], rulebook, "en")
        if not (led and finding.remedies and finding.remedies[0].plan):
            found.append(f"{cause}: the first remedy is no plan")
        elif led != plan:
            found += [f"{cause}: {each}" for each in faults_of_plan(led, has, row)]
        found += [f"{cause}: {each}" for remedy in finding.remedies[1:] for each in _faults_of(remedy, has)]
    return found


def after(text: str, has: Setup) -> tuple[Setup, dict[str, Any]]:
    """The set-up once these commands have run, and what they installed."""
    installed = {
        axis: found[1] or "1" for axis, pattern in _INSTALLS.items() if (found := re.search(pattern, text))
    }
    if "compiler" in installed:
        installed["compiler"] = f"g++ {installed['compiler']}"
    if driver := re.search(r"Update the NVIDIA driver.*? CUDA (\d+\.\d)", text):
        installed["driver_cuda"] = driver[1]
    setup = has._replace(**installed)
    if "install_cuda" in text and (download := download_for(has.os or "", setup.driver_cuda, setup.jittor)):
        installed |= {"nvcc": download.cuda, "cudnn": download.cudnn}
    is_off = re.search(r"""nvcc_path(?:'\] = ''|="")""", text)
    return has._replace(**installed)._replace(cuda=False if is_off else has.cuda), installed


def faults_of_plan(plan: Plan, has: Setup, row: Row) -> list[str]:
    if not plan.steps:
        return ["no steps"]
    text = "\n".join(step.command or step.text for step in plan.steps[:-1])
    setup, installed = after(text, has)
    variables = dict(re.findall(r'(?m)^(?:export|setx) (\w+)[= ]"(.*)"', text))
    found = [f"leads to {each.cause}" for each in _known().obstacles(setup, variables)]
    same = {axis for axis, value in installed.items() if value == getattr(has, axis)}
    # An environment and a toolkit come whole, and NumPy 1 is named beside Jittor to hold pip back.
    if "python" in installed and ("python" not in same or "compiler" in installed):
        same -= {"python", "jittor", "numpy"}
    same -= {"numpy"} if "jittor" in installed else set()
    same -= set() if {"nvcc", "cudnn"} <= same and "driver_cuda" not in installed else {"nvcc", "cudnn"}
    found += [f"installs the {axis} that is there" for axis in sorted(same)]
    if "install_cuda" in text and "nvcc" not in installed:
        found.append("downloads nothing")
    if not row["root"] and ("apt-get" in text or "driver_cuda" in installed):
        found.append("needs root")
    if bool(plan.blocked) != bool(has.cuda and not setup.cuda):
        found.append("is blocked other than by giving up the card")
    return found


def _faults_of(remedy: Remedy, has: Setup) -> list[str]:
    setup, installed = after(remedy.command or "", has)
    if "install_cuda" in (remedy.command or "") and "nvcc" not in installed:
        return ["a remedy downloads nothing"]
    if installed and setup == has:
        return [f"{remedy.command} installs what is there"]
    changed = {axis for axis, value in installed.items() if value != getattr(has, axis)}
    return [
        f"{remedy.command} leads to {e.cause}" for e in _known().obstacles(setup) if changed & set(e.axes)
    ]


if __name__ == "__main__":
    count = wrong = 0
    for machine in machines(whole=True):
        count += 1
        if problems := faults(machine, whole=True):
            wrong += 1
            print(machine, problems, flush=True)
    print(f"{count} machines, {wrong} with a fault")
    sys.exit(bool(wrong))
