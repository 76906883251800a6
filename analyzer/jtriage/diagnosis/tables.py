"""Works out a run's facts from its environment and the compatibility tables in rules/facts/."""

from typing import Any

from jtriage.model.facts import Facts
from jtriage.model.run import Environment
from jtriage.model.versions import satisfies


def facts_of(environment: Environment, tables: dict[str, Any]) -> Facts:
    compiler, _, compiler_version = (environment.compiler or "").partition(" ")
    stated: dict[str, Any] = {
        "jittor": environment.jittor or environment.jittor_range,
        "python": environment.python,
        "numpy": environment.numpy,
        "os": environment.os,
        "project": environment.project,
        "compiler": compiler or None,
        "compiler_version": compiler_version or None,
        "cuda": environment.cuda_enabled,
        "nvcc": environment.nvcc,
        "driver_cuda": environment.driver_cuda,
        "cudnn": environment.cudnn,
        "arch": environment.archs or None,
    }
    releases = [
        row
        for row in tables["releases"]["release"]
        if satisfies(stated["jittor"], row["jittor"]) is not False
    ]
    values = stated | _release_facts(stated, releases)
    if environment.cuda_enabled:
        values |= _toolkit_facts(stated, tables["toolkits"]["toolkit"], releases)
    else:
        values["cudnn_supported"] = None
    return Facts(
        {name: value for name, value in (values | dict(environment.facts)).items() if value is not None}
    )


def _agreed(answers: list[bool | None]) -> bool | None:
    """The answer that every release in question gives."""
    return answers[0] if len(set(answers)) == 1 else None


def _release_facts(stated: dict[str, Any], releases: list[dict[str, Any]]) -> dict[str, Any]:
    return {
        f"{name}_supported": _agreed([satisfies(stated[name], row[name]) for row in releases])
        for name in ("python", "numpy", "cudnn")
    }


def _toolkit_facts(
    stated: dict[str, Any], toolkits: list[dict[str, Any]], releases: list[dict[str, Any]]
) -> dict[str, Any]:
    toolkit = next((row for row in toolkits if satisfies(stated["nvcc"], row["version"])), None)
    if toolkit is None:
        return {}
    facts = {name: toolkit[name] for name in ("min_arch", "max_arch", "max_gcc")}
    if stated["compiler"] == "g++" and stated["os"] != "macos":
        facts["compiler_supported"] = satisfies(stated["compiler_version"], f"<={toolkit['max_gcc']}")
    if satisfies(stated["driver_cuda"], f">={toolkit['version']}"):
        facts["driver_supported"] = True
    elif satisfies(stated["driver_cuda"], f"<{toolkit['version'].partition('.')[0]}"):
        # Within one major version an older driver works until it has to compile PTX, so that stays unknown.
        facts["driver_supported"] = False
    if stated["arch"]:
        facts["arch_supported"] = _agreed([_builds_for(stated, toolkit, row) for row in releases])
    return facts


def _builds_for(stated: dict[str, Any], toolkit: dict[str, Any], release: dict[str, Any]) -> bool:
    """Jittor asks nvcc for an older architecture than the card's when the card is above its cap."""
    caps = [cap["arch"] for cap in release["arch_caps"] if satisfies(stated["nvcc"], cap.get("nvcc", ">=0"))]
    return all(toolkit["min_arch"] <= min([arch, *caps]) <= toolkit["max_arch"] for arch in stated["arch"])
