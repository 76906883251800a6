"""Reads a folder of rule files into one validated bundle of JSON data."""

import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from jtriage.catalogue.tables import table
from jtriage.model.errors import RuleError
from jtriage.rules.prefilter import required_phrases
from jtriage.rules.schema import (
    CAUSE_ID,
    patterns_of,
    validate_herring,
    validate_questions,
    validate_rule,
)

FACT_TABLES = ("toolkits", "releases")


def read_file(path: Path, validate: Callable[[Any], object]) -> dict[str, Any]:
    try:
        data = tomllib.loads(path.read_text("utf-8-sig"))
        validate(data)
    except OSError as error:
        raise RuleError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise RuleError(f"{path}: not UTF-8; save it as UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise RuleError(f"{path}: {error}") from None
    return data


def is_herring(path: Path) -> bool:
    return path.parent.name == "herrings"


def read_rule(path: Path) -> dict[str, Any]:
    """A rule or a red herring, with its examples."""
    if not CAUSE_ID.fullmatch(path.stem):
        raise RuleError(f"{path}: the name is the id, so it may hold only a-z, 0-9 and single hyphens")
    return read_file(path, validate_herring if is_herring(path) else validate_rule)


def rule_paths(folder: Path) -> list[Path]:
    return [
        path
        for path in sorted(folder.rglob("*.toml"))
        if path != folder / "asks.toml" and path.parent != folder / "facts" and not path.name.startswith(".")
    ]


def empty_bundle() -> dict[str, Any]:
    return {"rules": {}, "herrings": {}, "questions": {}, "tables": {}, "phrases": {}, "problems": []}


def add_rule(bundle: dict[str, Any], section: str, name: str, data: dict[str, Any]) -> None:
    bundle[section][name] = {key: value for key, value in data.items() if key != "example"}
    for match in data["match"]:
        for pattern in patterns_of(match, "with", "without"):
            bundle["phrases"][pattern] = required_phrases(pattern) or []


def read_folder(folder: Path) -> dict[str, Any]:
    """A bad file is left out and named under `problems`; the others still count."""
    bundle = empty_bundle()
    for path in rule_paths(folder):
        section = "herrings" if is_herring(path) else "rules"
        try:
            if path.stem in bundle[section]:
                raise RuleError(f"{path}: another file in {folder} has the same id")
            add_rule(bundle, section, path.stem, read_rule(path) | {"area": path.parent.name})
        except RuleError as error:
            bundle["problems"].append(str(error))
    if (asks := folder / "asks.toml").is_file():
        try:
            bundle["questions"] = read_file(asks, validate_questions)
        except RuleError as error:
            bundle["problems"].append(str(error))
    return bundle


def read_bundled(folder: Path) -> dict[str, Any]:
    tables = {name: table(name) for name in FACT_TABLES}
    return read_folder(folder) | {"tables": tables}
