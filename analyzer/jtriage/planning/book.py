"""Reads rules/plans/: what a plan may install, the words and commands of its steps, and the trials."""

import json
import tomllib
from functools import cache
from typing import Any, Literal

import msgspec

from jtriage.model.language import Text
from jtriage.paths import bundled

TRIALS = bundled("rules") / "plans" / "trials.jsonl"


class Choices(msgspec.Struct, frozen=True):
    pythons: tuple[str, ...]
    apt_compilers: tuple[str, ...]
    apt_reach: int
    conda_compilers: tuple[str, ...]
    conda_toolkits: tuple[str, ...]
    conda_cudnn: str
    usual_driver: str
    system_compilers: dict[str, str]
    cost: dict[str, int]
    workaround_cost: dict[str, int]
    doubt: dict[str, int]


class StepText(msgspec.Struct, frozen=True):
    en: str
    zh: str
    #: By shell, or "posix", "windows" or "any".
    command: dict[str, str] = {}
    basis: Literal["reported", "untested"] = "untested"


def _read(name: str) -> dict[str, Any]:
    return tomllib.loads((TRIALS.parent / f"{name}.toml").read_text("utf-8"))


@cache
def choices() -> Choices:
    return msgspec.convert(_read("choices"), Choices)


@cache
def steps() -> dict[str, StepText]:
    return msgspec.convert(_read("steps"), dict[str, StepText])


@cache
def phrases(section: str) -> dict[str, Text]:
    return {name: Text(**each) for name, each in _phrases()[section].items()}


@cache
def _phrases() -> dict[str, Any]:
    return _read("phrases")


@cache
def followed() -> dict[str, str]:
    """Each command that worked in a trial which ended well, with that trial's id. All ran on Linux."""
    trials = [json.loads(line) for line in TRIALS.read_text("utf-8").splitlines()]
    return {
        step["command"]: trial["id"]
        for trial in reversed(trials)
        for step in trial["steps"]
        if trial["passed"] and step["status"] == 0
    }
