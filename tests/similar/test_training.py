import pytest

from jtriage.model.errors import JtriageError
from jtriage.pipeline import observe
from jtriage.similar import CLOSE, find_similar, index_files
from jtriage.similar.corpus import load_corpus
from jtriage.similar.entries import entries_of
from jtriage.similar.fitting import fit_index
from jtriage.similar.index_files import user_path
from jtriage.similar.training import fit_user_index, user_index_is_current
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


@pytest.fixture(params=["read whole", "mapped"])
def install(request, monkeypatch):
    if request.param == "mapped":
        monkeypatch.setattr(index_files, "_LARGEST_KEPT", -1)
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
    "records overwritten": lambda data: data.replace(b'"group":', b'"grouq":'),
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
