import pytest

from jtriage import analyze
from jtriage.rules import load_rulebook
from tools.trials.tally import SETUP_AREAS, verified_share


def test_most_set_up_remedies_that_can_be_tried_are_verified():
    assert verified_share(SETUP_AREAS) >= 0.7


@pytest.mark.parametrize(
    ("file", "switches"),
    [
        ("dnnl_lnx_2.2.0_cpu_gomp.tgz", ["use_mkl"]),
        ("cutt-1.2.zip", ["use_cutt"]),
        ("nccl.tgz", ["use_nccl"]),
        ("cutlass.zip", ["use_cutlass"]),
        ("vgg16.pkl", []),
    ],
)
def test_only_the_library_whose_download_failed_is_turned_off(file, switches):
    log = f"Download File failed, url: https://example.org/{file}, path: /cache/{file}"
    commands = [each.command or "" for each in analyze(log).headline.remedies]
    assert [each for each in commands if "export" in each] == [f"export {name}=0" for name in switches]


def test_no_remedy_deletes_the_downloaded_toolkit():
    for rule in load_rulebook().rules.values():
        for remedy in rule.remedies:
            said = f"{remedy.command} {remedy.text.en}"
            assert not any(each in said for each in ("clean_cache core", "jt*")), rule.id


@pytest.mark.parametrize("cause", ["cudnn-not-found", "cudnn9-unsupported"])
def test_doing_without_cudnn_is_among_the_bots_two_remedies_and_says_what_else_goes(cause):
    (remedy,) = (each for each in load_rulebook().rules[cause].remedies[:2] if "conv_opt" in each.env)
    assert all("cuFFT" in words and "cuSPARSE" in words for words in remedy.text)
