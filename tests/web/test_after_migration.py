"""The pages of a database whose reports are not all diagnosed yet."""

import shutil
from pathlib import Path

from jtriage import paths
from jtriage.kb import labels
from jtriage.kb.derived import catching_up
from jtriage.kb.label_effects import preview

PAGES = ("/search?q=sample", "/causes", "/causes/disk-full", "/maintainer/releases", "/maintainer/bugs")


def test_reports_that_are_not_listed_yet_are_owned_up_to(maintainer, monkeypatch):
    monkeypatch.setattr(catching_up, "MOST_OTHERS", 0)
    shutil.copyfile(Path(__file__).parents[1] / "store/formats/1.sqlite", paths.database())
    for page in PAGES:
        assert "Some stored reports (3)" in maintainer.get(page).text, page
    assert preview([labels.propose("mine-1", "disk-full")]).untried == 3
    catching_up.catch_up()
    assert not any('id="unlisted"' in maintainer.get(page).text for page in PAGES)
