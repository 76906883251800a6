import pytest

from jtriage.catalogue.cards import arch_of_card
from jtriage.catalogue.compatibility import Compatibility, Setup, values
from jtriage.catalogue.releases import download_for
from jtriage.catalogue.tables import document
from jtriage.model.observed import Environment
from jtriage.rules.rulebook import bundled_rulebook

LATEST = "1.3.11.0"


@pytest.fixture(scope="module")
def known():
    return Compatibility(bundled_rulebook().rules.values())


@pytest.mark.parametrize(
    ("setup", "met"),
    [
        (Setup(), {}),
        (Setup("linux", LATEST, "3.10", "1.26.4", "g++ 12.2.0", nvcc="12.2.140", cudnn="8.9", arch=89, driver_cuda="12.4"), {}),
        (Setup("linux", LATEST, compiler="g++ 15.2.0"), {"compiler-too-new-for-jittor": "measured"}),
        (Setup("linux", LATEST, compiler="g++ 17"), {"compiler-too-new-for-jittor": "source"}),
        (Setup("linux", LATEST, compiler="clang 18"), {"clang-data-cc-cast": "measured"}),
        (Setup("macos", LATEST, compiler="g++ 15.0.0"), {"clang-data-cc-cast": "source"}),
        (Setup("macos", "1.3.8.5", compiler="clang 15"), {}),
        (Setup("windows", LATEST), {"msvc-data-cc-cast": "source"}),
        (Setup("windows", "1.3.8.5", nvcc="11.2", arch=61), {"half-atomics-below-sm70": "source"}),
        (Setup("windows", "1.3.8.5", cuda=False, nvcc="13.0", arch=61), {}),
        (Setup("windows", "1.3.7.16", nvcc="11.2", arch=61), {}),
        (Setup("windows", "1.3.7.16", nvcc="10.2"), {"hex-float-old-nvcc": "source"}),
        (Setup(jittor="1.3.8.1", python="3.8"), {"release-needs-python39": "source"}),
        (Setup("linux", compiler="g++ 11.4.0", nvcc="11.6"), {"compiler-too-new-for-nvcc": "reported"}),
        (Setup(jittor="1.3.9.14", nvcc="12.2", arch=90), {"built-for-wrong-gpu-arch": "source"}),
        (Setup(jittor=LATEST, nvcc="12.2", arch=90), {}),
        (Setup(jittor="1.3.7.16", nvcc="11.2", arch=89), {}),
        (Setup(jittor=LATEST, nvcc="12.8", arch=120), {"built-for-wrong-gpu-arch": "source"}),
        (Setup(nvcc="12.2", driver_cuda="11.8"), {"driver-too-old": "reported"}),
    ],
)  # fmt: skip
def test_obstacles(known, setup, met):
    assert {each.cause: each.basis for each in known.obstacles(setup)} == met


def test_a_workaround_clears_its_obstacle_and_no_other(known):
    setup = Setup("linux", LATEST, numpy="2.2", compiler="g++ 15")
    (obstacle,) = known.obstacles(setup._replace(numpy="1.26"))
    assert {"jittor", "compiler"} <= set(obstacle.axes)
    variables = obstacle.workaround.variables
    assert variables == {"cc_flags": "--include=cstdint -Wno-template-body"}
    assert [each.cause for each in known.obstacles(setup, variables)] == ["numpy2-incompatible"]
    assert known.pairs(setup)["jittor", "compiler"] is None
    assert known.pairs(setup, variables)["jittor", "compiler"] == "measured"


def test_an_unknown_card_leaves_its_obstacle_undecided(known):
    setup = Setup("windows", "1.3.8.5", "3.10", "1", "cl 19.29", nvcc="11.2", cudnn="8", driver_cuda="12.4")
    assert "half-atomics-below-sm70" in {each.cause for each in known.undecided(setup)}
    assert known.undecided(setup._replace(arch=86)) == []
    assert known.undecided(setup._replace(cuda=False)) == []


def test_what_was_measured_on_linux_is_not_claimed_for_windows(known):
    pairs = known.pairs(Setup("windows", "1.3.8.5", "3.10", compiler="g++ 12"))
    assert pairs["os", "jittor"] == "reported"
    assert pairs["jittor", "python"] == "source"
    assert known.pairs(Setup("windows", "1.3.5.44")) == {("os", "jittor"): None}


def test_the_setup_of_a_run():
    run = Environment(jittor=LATEST, compiler="g++ 9.4.0", cuda_enabled=True, archs=(61, 86))
    assert Setup.of(run) == Setup(jittor=LATEST, compiler="g++ 9.4.0", cuda=True, arch=61)


def test_every_axis_has_values_and_every_cell_a_known_cause():
    assert all(len(values(axis)) > 1 for axis in Setup._fields)
    assert {cell["cause"] for cell in document("matrix")["cell"] if "cause" in cell} <= set(
        bundled_rulebook().rules
    )


def test_jittor_downloads_nothing_under_a_driver_that_it_cannot_read():
    assert download_for("linux", "13.2", LATEST).cuda == "12.2"
    assert download_for("linux", "13.3", LATEST) is None
    assert download_for("windows", "13.3", LATEST).cuda == "11.2"


@pytest.mark.parametrize(
    ("name", "arch"),
    [
        ("4090", 89), ("NVIDIA GeForce RTX 5090 D", 120), ("NVIDIA RTX PRO 6000 Blac...", 120), ("Quadro RTX 6000", 75),
        ("RTX 6000 Ada", 89), ("RTX 4000 SFF Ada", 89), ("RTX 5880 Ada", 89), ("RTX A6000", 86), ("RTX 6000", None),
        ("GTX 960", 52), ("GTX 960M", 50), ("GTX 780M", None), ("GT 1030", 61), ("NVIDIA GB10", 121), ("B300", 103),
        ("A2", 86), ("Tesla V100S-PCIE-32GB", 70), ("TITAN RTX", 75), ("Radeon RX 7900", None),
    ],
)  # fmt: skip
def test_cards(name, arch):
    assert arch_of_card(name) == arch
