import pytest

from jtriage.model.errors import RuleError
from jtriage.paths import bundled
from jtriage.porting.rewriter import port
from jtriage.porting.rows import describe
from jtriage.porting.table import Table, load_table
from jtriage.porting.table_files import pack, read_record, read_rows
from jtriage.porting.trials import SNIPPET_SCOPE, disagreements, is_verified, trials_of

FOLDER = bundled("rules") / "porting"
ROWS = read_rows(FOLDER)
TABLE = Table(pack(ROWS))


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row.name)
def test_the_record_bears_out_the_row_and_rewriting_twice_changes_nothing(row):
    trials = trials_of(row, TABLE.rewrites)
    assert disagreements(row, trials, read_record(FOLDER, row.file)) == []
    for trial in trials:
        assert port(trial.ported, SNIPPET_SCOPE, TABLE.rewrites)[0] == trial.ported


@pytest.mark.parametrize("outcome", [None, ("fails", "differs"), ("same", "same"), ("differs", "same")])
def test_a_row_that_the_record_does_not_bear_out_is_not_verified(outcome):
    row = TABLE.row("torch.softmax")
    trials = trials_of(row, TABLE.rewrites)
    assert not is_verified(row, trials, {each.digest: outcome for each in trials if outcome})


def test_a_name_gives_its_rows_in_words():
    rows = load_table().named("clamp")
    assert [(row.name, row.verified) for row in rows] == [("torch.clamp", True), ("Tensor.clamp", True)]
    assert all("`min_v=`" in words for words in describe(rows[0]))


def test_a_bad_row_is_named(tmp_path):
    (tmp_path / "a.toml").write_text('["torch.f"]\nrewrite = [{ from = "torch.f(X)", to = "Y" }]')
    with pytest.raises(RuleError, match=r"torch\.f.*does not bind Y"):
        read_rows(tmp_path)
