"""Every sheet is well formed, and every record, replayed through the pipeline, gives its own site."""

import pytest

from jtriage.paths import bundled
from tools.sites.review import problems

FOLDER = bundled("rules") / "sites"
FILES = sorted(path.relative_to(FOLDER).as_posix().removesuffix(".toml") for path in FOLDER.rglob("*.*.toml"))


@pytest.mark.parametrize("file", FILES)
def test_a_sheet_has_no_problems(file: str) -> None:
    assert list(problems(file)) == []
