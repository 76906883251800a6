"""Every sheet is well formed, and every record, replayed through the pipeline, gives its own site."""

import pytest

from jtriage import pipeline
from jtriage.paths import bundled
from jtriage.sites.meanings import trials
from tools.sites.reach import log_of
from tools.sites.review import problems

FOLDER = bundled("rules") / "sites"
FILES = sorted(path.relative_to(FOLDER).as_posix().removesuffix(".toml") for path in FOLDER.rglob("*.*.toml"))


@pytest.mark.parametrize("file", FILES)
def test_a_sheet_has_no_problems(file: str) -> None:
    assert list(problems(file)) == []


@pytest.mark.parametrize(
    ("key", "cause"),
    [
        ("Expr:nodes-size-eq-1", "reindex-bad-expression"),
        ("Expr:is_unary_op-count-op", "code-op-compile-error"),
    ],
)
def test_a_check_that_two_calls_reach_takes_the_cause_of_the_one_in_the_log(key: str, cause: str) -> None:
    found = pipeline.analyze(log_of(trials("expr.cc")[key]), lang="en").findings[0]
    assert found.cause == cause
    assert "index or macro expression" in found.title
