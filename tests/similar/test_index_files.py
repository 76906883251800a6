import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from jtriage.pipeline import observe
from jtriage.similar.corpus import load_corpus
from jtriage.similar.entries import entries_of
from jtriage.similar.fitting import fit_index
from jtriage.similar.index_files import remove
from tests.similar.logs import NOVEL


def test_a_removal_waits_for_a_reader(tmp_path, monkeypatch):
    """A fake of Windows, which will not touch a file that another process has open."""
    (index := tmp_path / "index").touch()
    refusals, unlink = [PermissionError(13, "Access is denied")] * 2, Path.unlink

    def busy(path, **options):
        if refusals:
            raise refusals.pop()
        unlink(path, **options)

    monkeypatch.setattr(Path, "unlink", busy)
    remove(index)
    assert not index.exists()


def test_a_checkout_refits_its_index_when_it_must_and_an_installed_package_never(tmp_path):
    root, checkout = Path(__file__).parents[2], tmp_path / "checkout"
    for name in ("analyzer", "rules"):
        shutil.copytree(root / name, checkout / name)
    shutil.copy(root / "pyproject.toml", checkout)
    report = checkout / "corpus/reports/one.toml"
    report.parent.mkdir(parents=True)
    report.write_text(f"summary.en = 'First'\nsummary.zh = '一'\nlog = {json.dumps(NOVEL)}", "utf-8")

    def scan():
        script = (
            "import sys, jtriage; report = jtriage.analyze(sys.argv[1]);"
            "print(*(n.summary for n in report.similar), *(n.id for n in report.notices), 'sklearn' in sys.modules)"
        )
        environment = os.environ | {"PYTHONPATH": str(checkout / "analyzer")}
        return subprocess.check_output(
            [sys.executable, "-c", script, NOVEL], env=environment, text=True
        ).strip()

    def append(path, text):
        path.write_text(path.read_text("utf-8") + text, "utf-8")

    assert scan() == "First True"
    report.write_text(report.read_text("utf-8").replace("First", "Second"), "utf-8")
    assert scan() == "Second True"
    parser = checkout / "analyzer/jtriage/parsing/__init__.py"
    append(parser, "\n# No term changes.\n")
    assert scan() == "Second False"
    append(parser, "_parse = parse\nparse = lambda *given: _parse(*given)[:0]\n")
    assert scan() == "True"
    shutil.copy(root / parser.relative_to(checkout), parser)

    data = checkout / "analyzer/jtriage/data"
    shutil.copytree(checkout / "rules", data / "rules")
    shutil.copytree(checkout / "corpus", data / "corpus")
    (checkout / "pyproject.toml").unlink()
    assert scan() == "index-unusable False"


def test_fitting_does_not_depend_on_the_order_of_reports():
    entries = entries_of(load_corpus()[::6], observe)
    assert fit_index(entries) == fit_index(entries[::-1])
