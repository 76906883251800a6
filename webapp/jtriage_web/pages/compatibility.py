"""A plan for the machine that a form describes, above the tables that it is made from."""

from functools import lru_cache
from typing import Any

from flask import Blueprint, render_template, request

from jtriage.authoring.describing import describe
from jtriage.catalogue.compatibility import Setup, values
from jtriage.catalogue.tables import table
from jtriage.model import versions
from jtriage.model.errors import JtriageError
from jtriage.model.observed import SYSTEMS
from jtriage.model.report import Plan
from jtriage.planning.described import described
from jtriage.planning.machine import SHELLS
from jtriage.planning.planner import plan_for, solver_for
from jtriage.rules import Rulebook, load_rulebook
from jtriage_web.language import current_language, say

blueprint = Blueprint("compatibility", __name__)

_FIELDS = ("gpu", "python", "driver_cuda", "compiler")


@blueprint.get("/compatibility")
def page() -> tuple[str, int]:
    rulebook = load_rulebook()
    causes = [describe(rule, current_language()) for rule in rulebook.rules.values() if rule.affects]
    causes.sort(key=lambda cause: (versions.span(cause.affects or "") or versions.ANY).high, reverse=True)
    plan = problem = None
    try:
        plan = _plan()
    except JtriageError as error:
        problem = say(error.text)
    shown = render_template(
        "compatibility.html",
        tables={name: table(name) for name in ("releases", "toolkits", "gpus")},
        bugs=causes,
        rules=rulebook.rules,
        **_known_failures(rulebook),
        plan=plan,
        problem=problem,
        systems=SYSTEMS,
        pythons=values("python")[::-1],
        compilers=[each.replace("cl ", "msvc ").replace(" ", "-") for each in values("compiler")[::-1]],
    )
    return shown, 400 if problem else 200


@lru_cache(maxsize=1)
def _known_failures(rulebook: Rulebook) -> dict[str, Any]:
    """So that no row of the tables passes for a set-up that works when it is known not to."""
    known = solver_for(rulebook).known

    def causes(setup: Setup) -> list[str]:
        return [obstacle.cause for obstacle in known.obstacles(setup)]

    return {
        "by_release": {
            release: {system: causes(Setup(os=system, jittor=release)) for system in SYSTEMS}
            for release in values("jittor")[::-1]
        },
        "by_toolkit": {toolkit: causes(Setup(nvcc=toolkit)) for toolkit in values("nvcc")},
    }


def _plan() -> Plan | None:
    asked = request.args
    if (system := asked.get("os")) not in SYSTEMS:
        return None
    said = {name: asked.get(name, "").strip() or None for name in _FIELDS}
    machine = described(system, root=False if "no_root" in asked else None, **said)
    shell = next((each for each in SHELLS[system] if each == asked.get("shell")), None)
    machine = machine._replace(
        shell=shell, conda_found="conda" in asked, wsl="wsl" in asked and system == "linux"
    )
    return plan_for(machine, load_rulebook(), current_language())
