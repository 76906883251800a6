"""Fits the similarity index when the package is built, validates the rules, and ships them as JSON too.

Parsing the TOML files would make the first scan after installing several times slower than later ones.
"""

import os
import sys
import tempfile
from pathlib import Path
from typing import Any

import msgspec
from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class PrebuiltData(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._scratch = tempfile.TemporaryDirectory()
        os.environ["JTRIAGE_HOME"] = self._scratch.name  # a build leaves the data folder of its user alone
        sys.path.insert(0, str(Path(self.root, "analyzer")))
        from jtriage.kb import bundled_fingerprints
        from jtriage.lookup import index as search_index
        from jtriage.pipeline import observe
        from jtriage.porting import table, table_files
        from jtriage.rules.rule_files import read_bundled
        from jtriage.rules.rulebook import PREBUILT
        from jtriage.similar import corpus
        from jtriage.similar.index_files import FILE_NAME, fit_bundled_index, refresh_checkout_index
        from jtriage.sites.meanings import parse_sheet, prebuilt_path

        if version == "editable":
            refresh_checkout_index(observe)
            return
        bundle = read_bundled(Path(self.root, "rules"))
        if bundle.problems:
            raise ValueError("\n".join(problem.en for problem in bundle.problems))
        file = Path(self._scratch.name, PREBUILT)
        file.write_bytes(msgspec.json.encode(bundle))
        build_data["force_include"][str(file)] = f"jtriage/data/rules/{PREBUILT}"
        porting = Path(self._scratch.name, table.PREBUILT)
        porting.write_bytes(msgspec.json.encode(table_files.build(Path(self.root, "rules", "porting"))))
        build_data["force_include"][str(porting)] = f"jtriage/data/rules/porting/{table.PREBUILT}"
        search = Path(self._scratch.name, search_index.PREBUILT)
        search.write_bytes(msgspec.json.encode(search_index.build_index()))
        build_data["force_include"][str(search)] = f"jtriage/data/rules/search/{search_index.PREBUILT}"
        for number, source in enumerate(sorted(Path(self.root, "rules", "sites").rglob("*.toml"))):
            sheet = Path(self._scratch.name, f"sheet-{number}.json")
            sheet.write_bytes(msgspec.json.encode(parse_sheet(source)))
            place = prebuilt_path(source).relative_to(self.root).as_posix()
            build_data["force_include"][str(sheet)] = f"jtriage/data/{place}"
        for name, data in (
            (corpus.PREBUILT, corpus.read_corpus()),
            (bundled_fingerprints.PREBUILT, bundled_fingerprints.build()),
        ):
            (made := Path(self._scratch.name, name)).write_bytes(msgspec.json.encode(data))
            build_data["force_include"][str(made)] = f"jtriage/data/corpus/{name}"
        index = Path(self._scratch.name, FILE_NAME)
        fit_bundled_index(index, parse=observe)
        build_data["force_include"][str(index)] = f"jtriage/data/index/{FILE_NAME}"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._scratch.cleanup()
