import pytest

from jtriage.catalogue.releases import LATEST, Release, download_for, has_change, release_of


def test_every_change_that_the_engine_follows_has_a_version():
    assert release_of("1.1.5.6") == Release(*[False] * len(LATEST))
    assert release_of("1.3.11.0") == release_of(None) == LATEST


@pytest.mark.parametrize(
    ("version", "expected"), [("1.2.3.100", False), ("1.2.3.101", True), ("1.2.3", None), (None, None)]
)
def test_a_change_is_known_only_on_one_side_of_its_version(version, expected):
    assert has_change(version, "prints_both_shapes") is expected


@pytest.mark.parametrize(
    ("system", "driver", "jittor", "cuda"),
    [
        ("linux", "12.4", None, "12.2"),
        ("linux", "12.4", "1.3.8.5", "11.2"),
        ("windows", "12.4", "1.3.8.5", "11.2"),
        ("linux", "9.2", None, None),
        ("linux", None, None, None),
    ],
)
def test_the_toolkit_that_jittor_downloads(system, driver, jittor, cuda):
    download = download_for(system, driver, jittor)
    assert (download and download.cuda) == cuda
