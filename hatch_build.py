"""Validates the bundled rules when the wheel is built, and ships them as JSON too.

Parsing the TOML files would make the first scan after installing several times slower than later ones.
"""

import sys
import tempfile
from pathlib import Path
from typing import Any

import msgspec
from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class PrebuiltRules(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._scratch = tempfile.TemporaryDirectory()
        if version == "editable":
            return
        sys.path.insert(0, str(Path(self.root, "analyzer")))
        from jtriage.rules.rule_files import read_bundled
        from jtriage.rules.rulebook import PREBUILT

        bundle = read_bundled(Path(self.root, "rules"))
        if bundle.problems:
            raise ValueError("\n".join(problem.en for problem in bundle.problems))
        file = Path(self._scratch.name, PREBUILT)
        file.write_bytes(msgspec.json.encode(bundle))
        build_data["force_include"][str(file)] = f"jtriage/data/rules/{PREBUILT}"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._scratch.cleanup()
