from click.testing import CliRunner

from jtriage import analyze
from jtriage.cli import main
from jtriage.kb.index import refresh
from jtriage.similar.index_files import user_path
from tests.kb.samples import failure, thread


def test_a_command_refits_an_index_that_is_missing_stale_or_damaged():
    log = failure("the xylophone cog of the main drive slipped")
    assert not refresh()
    report = thread(("ann", log))
    assert CliRunner().invoke(main, ["kb", "stats"]).exit_code == 0
    assert analyze(log).similar[0].id == report
    assert not refresh()

    assert CliRunner().invoke(main, ["kb", "label", report, "gadget-broke"]).exit_code == 0
    assert analyze(log).similar[0].cause == "gadget-broke"

    user_path().unlink()
    user_path().write_bytes(b"damaged")
    assert refresh()
    assert analyze(log).notices == ()
