import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from jtriage.model.errors import JtriageError
from jtriage.pipeline import observe
from jtriage.similar import CLOSE, find_similar, index_files
from jtriage.similar.corpus import load_corpus
from jtriage.similar.entries import entries_of
from jtriage.similar.fitting import fit_index
from jtriage.similar.index_files import fit_user_index, user_index_is_current, user_path
from tests.similar.logs import NOVEL, bad_reshape, own_report, similar

REPORTS = [
    own_report(cause="jittor-op-bug", cause_basis="label"),
    own_report("mine-2", "点云体素化之后法向量全部反向", "体素化后法向量反向"),
]


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("JTRIAGE_HOME", str(tmp_path_factory.mktemp("fitted")))
        fit_user_index(REPORTS, parse=observe, stamp="first")
        assert list(user_path().parent.iterdir()) == [user_path()]
        return user_path().read_bytes()


@pytest.fixture
def install():
    user_path().parent.mkdir(parents=True)
    return user_path().write_bytes


def test_the_next_scan_finds_the_users_reports_and_the_bundled_ones(fitted, install):
    assert similar(NOVEL) == ()
    install(fitted)
    best = similar(NOVEL)[0]
    assert (best.id, best.cause) == ("mine-1", "jittor-op-bug")
    assert best.score >= CLOSE
    assert similar("法向量为什么是反向的")[0].id == "mine-2"
    assert similar(bad_reshape())[0].cause == "reshape-size-mismatch"


def test_the_stamp_tells_when_to_refit(fitted, install):
    assert not user_index_is_current("first")
    install(fitted)
    assert user_index_is_current("first")
    assert not user_index_is_current("second")


DAMAGES = {
    "empty": lambda data: b"",
    "garbage": lambda data: bytes(range(256)) * 50,
    "cut short": lambda data: data[: len(data) // 2],
    "one word changed": lambda data: data.replace(b"Voxel packing", b"Pixel packing"),
    "another release": lambda data: fit_index(
        entries_of(REPORTS, observe), corpus_digest="old", stamp="first"
    ),
}


@pytest.mark.parametrize("damage", DAMAGES.values(), ids=DAMAGES)
def test_an_unusable_index_falls_back_to_the_bundled_one_with_a_remark(fitted, install, damage):
    expected = similar(bad_reshape())
    install(damage(fitted))
    neighbours, remarks = find_similar(observe(bad_reshape()).runs, lang="en")
    assert neighbours == expected
    assert [remark.id for remark in remarks] == ["index-unusable"]
    assert not user_index_is_current("first")


def test_a_first_release_index_is_passed_over_and_then_removed(install):
    expected = similar(bad_reshape())
    user_path().with_suffix(".tsv").write_text('00000000 000000000014\nheader\t{"format":1}\n')
    neighbours, remarks = find_similar(observe(bad_reshape()).runs, lang="en")
    assert (neighbours, [remark.id for remark in remarks]) == (expected, ["index-unusable"])
    assert not user_index_is_current("first")
    fit_user_index([], parse=observe, stamp="none")
    assert similar(bad_reshape()) == expected


def test_an_index_in_use_does_not_need_its_file(fitted, install):
    install(fitted)
    index = index_files.user_index()
    install(b"overwritten in place")
    assert similar(NOVEL, index=index)[0].id == "mine-1"


def test_a_write_waits_for_a_reader(fitted, install, monkeypatch):
    """A fake of Windows, which will not touch a file that another process has open."""
    install(fitted)
    refusals, unlink = [PermissionError(13, "Access is denied")] * 2, Path.unlink

    def busy(path, **options):
        if refusals:
            raise refusals.pop()
        unlink(path, **options)

    monkeypatch.setattr(Path, "unlink", busy)
    fit_user_index([], parse=observe, stamp="none")
    assert not user_path().exists()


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


def test_with_no_reports_left_the_index_is_removed(fitted, install):
    install(fitted)
    fit_user_index([], parse=observe, stamp="none")
    assert not user_path().exists()


def test_a_folder_that_cannot_be_written_is_a_clear_error(home):
    home.write_text("a file where the data folder should be")
    with pytest.raises(JtriageError, match="cannot write the index"):
        fit_user_index(REPORTS, parse=observe, stamp="first")
    assert similar(bad_reshape())


def test_fitting_does_not_depend_on_the_order_of_reports():
    entries = entries_of(load_corpus()[::6], observe)
    assert fit_index(entries) == fit_index(entries[::-1])
