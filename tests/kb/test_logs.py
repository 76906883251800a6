import json
import re

from click.testing import CliRunner

from jtriage import analyze, paths
from jtriage.cli import main
from jtriage.kb.reports import get_report


def test_an_imported_log_is_unwrapped_before_masking_changes_its_width(tmp_path):
    log = (
        (paths.bundled("examples") / "linear-shape.log")
        .read_text("utf-8")
        .replace("/home/user", "/home/somebody.long")
    )
    log = re.sub(r"\x1b\[[\d;]*m", "", log)
    wrapped = "\n".join(
        line[start : start + 60] for line in log.split("\n") for start in range(0, len(line), 60)
    )
    (tmp_path / "reports.jsonl").write_text(json.dumps({"id": "lab-1", "log": wrapped}), "utf-8")
    assert CliRunner().invoke(main, ["kb", "import", str(tmp_path / "reports.jsonl")]).exit_code == 0
    stored = get_report("lab-1").report.log
    assert "somebody" not in stored.replace("\n", "")
    assert analyze(stored).runs[0].environment == analyze(log).runs[0].environment
