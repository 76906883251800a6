from pathlib import Path

import pytest

from jtriage.catalogue import api
from jtriage.catalogue.signatures import Mismatch

INSTALLED = sorted((Path(__file__).parent / "installed").glob("*.tsv"))
GENERATED_AT_BUILD = ["jittor.tests", "jittor.core.tests"]
ONLY_ON_ASCEND = "jittor.change_function"
#: A helper from an unlisted module, and a loop's variable. They are listed as plain values.
STRAYS = {"jittor.numpy2cupy", "jittor.v"}


def recorded(file):
    """What tools/api_catalogue/record.py saw in a real Jittor: each owner's names, with their parameters."""
    for line in file.read_text("utf-8").splitlines():
        owner, names = line.split("\t")
        yield (
            owner,
            {
                name: f"{bracket}{rest}"
                for name, bracket, rest in (each.partition("(") for each in names.split())
            },
        )


def as_recorded(signature):
    def listed(parameters):
        return [each.name + "=" * (each.default is not None) for each in parameters]

    return [
        *listed(signature.positional),
        *["*"] * signature.more_positional,
        *listed(signature.keyword_only),
        *["**"] * signature.more_keywords,
    ]


@pytest.mark.parametrize("file", INSTALLED, ids=lambda file: file.stem)
class TestAgainstRealJittor:
    def test_every_real_name_is_listed(self, file):
        real = [f"{owner}.{name}" for owner, names in recorded(file) for name in names]
        assert len(real) > 1500
        assert [path for path in real if not api.has(path, file.stem)] == GENERATED_AT_BUILD

    def test_every_listed_name_of_a_module_or_of_var_is_real(self, file):
        owners = {
            owner: names
            for owner, names in recorded(file)
            if owner == "jittor.Var" or api.lookup(owner, file.stem).kind != "class"
        }
        listed = [
            f"{owner}.{name}"
            for owner, names in owners.items()
            for name in api.members(owner, file.stem)
            if name not in names
        ]
        assert [
            path for path in listed if api.lookup(path, file.stem).kind != "lazy" and path != ONLY_ON_ASCEND
        ] == []

    def test_every_python_signature_is_the_real_one(self, file):
        compared, wrong = 0, []
        for owner, names in recorded(file):
            for name, parameters in ((name, each) for name, each in names.items() if each):
                path = f"{owner}.{name}"
                real = ["*" * each.count("*") or each for each in parameters[1:-1].split(",") if each]
                real = real[1:] if api.lookup(path, file.stem).bound and real[0] != "*" else real
                compared += 1
                if [as_recorded(each) for each in api.signatures(path, file.stem)] != [real]:
                    wrong.append(path)
        assert compared > 600
        assert set(wrong) <= STRAYS


@pytest.mark.parametrize(
    ("path", "version", "expected"),
    [
        ("Var.clamp", None, True),
        ("jittor.nn.Conv2d.weight", None, True),
        ("nn.Linear.parameters", None, True),
        ("flags.use_cuda", "1.2.2.0", True),
        ("Var.tile", None, False),
        ("nn.functional", None, False),
        ("nn.functional.relu", "2.0.0.0", True),
        ("nn.functional", ">=1.3", False),
        ("Var.index_select", "1.3.5.37", False),
        ("Var.index_select", ">=1.3.5,<1.3.11", None),
        ("Var.index_select", "1.3.99", True),
        ("compiler.anything", None, None),
        ("Var._private", None, None),
    ],
)
def test_has(path, version, expected):
    assert api.has(path, version) is expected


@pytest.mark.parametrize(
    ("path", "positional", "keywords", "version", "expected"),
    [
        ("Var.clamp", 0, ["min_v"], None, None),
        ("Var.clamp", 0, ["min"], None, Mismatch("keyword", "min")),
        ("Var.argmax", 0, [], None, Mismatch("missing", "dim")),
        ("Var.argmax", 1, ["dim"], None, Mismatch("duplicate", "dim")),
        ("optim.Adam", 1, [], None, Mismatch("missing", "lr")),
        ("nn.Linear", 4, [], None, Mismatch("surplus")),
        ("Var.sum", 0, ["dim", "keepdim"], None, None),
        ("Var.sum", 0, ["dim", "keepdim"], "1.3.4.0", Mismatch("keyword", "keepdim")),
        ("Var.sum", 0, ["axis"], None, Mismatch("keyword", "axis")),
        ("add", 2, ["alpha"], None, Mismatch("ignored", "alpha")),
        ("compiler.anything", 0, ["x"], None, None),
    ],
)
def test_mismatch(path, positional, keywords, version, expected):
    assert api.mismatch(path, positional, keywords, version) == expected


def test_an_upgrade_is_offered_only_to_a_later_release_that_has_the_name():
    since = api.added_after("Var.index_select", "1.3.5.37")
    assert api.has("Var.index_select", since)
    assert api.added_after("Var.index_select", since) is None
    assert api.added_after("nn.functional", "1.3.5.37") is None
    assert api.added_after("Var.sum", "1.3.4.0", ["keepdim"]) == "1.3.8.0"


@pytest.mark.parametrize(
    ("path", "meant"),
    [
        ("jittor.nn.Conv2D", "jittor.nn.Conv2d"),
        ("jittor.nn.Sequental", "jittor.nn.Sequential"),
        ("jittor.Var.rehsape", "jittor.Var.reshape"),
        ("jittor.flags.usecuda", "jittor.flags.use_cuda"),
        ("jittor.softmax", "jittor.nn.softmax"),
        ("jittor.optim.StepLR", "jittor.lr_scheduler.StepLR"),
    ],
)
def test_nearest(path, meant):
    assert api.nearest(path)[0] == meant


def test_another_number_is_no_misspelling():
    assert api.nearest("jittor.nn.Conv4d") == []
