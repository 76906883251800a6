"""Rule data without parsing TOML on every scan.

A wheel carries the bundled rules as JSON, written when it is built. A checkout's rules and the user's
own are kept as JSON in the cache folder for as long as their files stay the same.
"""

import json
import os
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from jtriage import __version__, paths
from jtriage.atomic import replace_file

PREBUILT = "rules.json"
Stamp = tuple[str, ...]


def stamp_of(folder: Path) -> Stamp:
    """Changes when a rule file is added, removed or edited. Empty for a folder with none."""
    marks = []
    for parent, _, names in os.walk(folder):
        for name in names:
            if name.endswith(".toml"):
                with suppress(OSError):
                    stat = Path(parent, name).stat()
                    marks.append(f"{parent}/{name} {stat.st_mtime_ns} {stat.st_size} {__version__}")
    return tuple(sorted(marks))


@cache
def bundled_rules() -> dict[str, Any]:
    folder = paths.bundled("rules")
    if (prebuilt := folder / PREBUILT).is_file():
        bundle: dict[str, Any] = json.loads(prebuilt.read_bytes())
        return bundle
    stamp, file = stamp_of(folder), paths.caches() / "bundled-rules.json"
    if cached := _recall(file, stamp):
        return cached
    from jtriage.rules.rule_files import read_bundled

    return _keep(file, stamp, read_bundled(folder))


def user_rules(folder: Path, stamp: Stamp) -> dict[str, Any]:
    file = paths.caches() / "user-rules.json"
    if cached := _recall(file, stamp):
        return cached
    from jtriage.rules.rule_files import read_folder

    bundle = read_folder(folder)
    for data in bundle["rules"].values():
        data["area"] = "yours"
    return _keep(file, stamp, bundle)


def _recall(file: Path, stamp: Stamp) -> dict[str, Any] | None:
    try:
        cached = json.loads(file.read_bytes())
        return dict(cached["bundle"]) if tuple(cached["stamp"]) == stamp else None
    except (OSError, ValueError, KeyError, TypeError):
        return None


def _keep(file: Path, stamp: Stamp, bundle: dict[str, Any]) -> dict[str, Any]:
    """Best effort: a read-only or full data folder only makes the next scan slower."""
    if not bundle["problems"]:
        with suppress(OSError):
            file.parent.mkdir(parents=True, exist_ok=True)
            replace_file(file, json.dumps({"stamp": stamp, "bundle": bundle}).encode())
    return bundle
