"""Reads the TOML files of the short answers and of search."""

import tomllib
from pathlib import Path
from typing import Any

from jtriage.model.language import Text


def read_toml(file: Path) -> dict[str, Any]:
    """Each table of `en` and `zh` becomes a Text."""
    return {key: _with_texts(value) for key, value in tomllib.loads(file.read_text("utf-8")).items()}


def _with_texts(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_with_texts, value))
    if not isinstance(value, dict):
        return value
    return Text(**value) if "en" in value else {key: _with_texts(each) for key, each in value.items()}
