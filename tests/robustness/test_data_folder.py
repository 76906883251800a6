"""Whatever state the data folder is in, a scan answers and nothing stored is lost.

tests/cli/test_scan.py has the closed pipe, and first scans with an empty folder.
"""

import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from click.testing import CliRunner

from jtriage import analyze, paths
from jtriage.cli import main
from jtriage.similar.index_files import user_path
from tests.intake.samples import EXAMPLES
from tests.kb.samples import add_rule, failure, thread

LOG = failure("the xylophone cog of the main drive slipped") + EXAMPLES["linear-shape"]
CAUSES = ["gadget-broke", "matmul-shape-mismatch"]
SCAN = [sys.executable, "-m", "jtriage", "scan", "--format", "json", "-"]
# Copies the data folder to a small file system that only this process sees, spoils that, and scans.
ON_TMPFS = """
mount -t tmpfs -o size=8m none "$1" && cp -r "$JTRIAGE_HOME"/. "$1" || exit 99
export JTRIAGE_HOME=$1; after=$2; shift 2
{spoil}
"$@"; status=$?
cp "$JTRIAGE_HOME"/jtriage.sqlite* "$after"; exit $status
"""
SPOIL = {
    "full": 'cat /dev/zero > "$JTRIAGE_HOME/filler" 2> /dev/null',
    "read-only": 'mount -o remount,ro,bind "$JTRIAGE_HOME" || exit 99',
}
DAMAGE = {
    "empty": lambda data: b"",
    "cut": lambda data: data[: len(data) // 2],
    "overwritten": lambda data: data[:200] + b"\xa5" * (len(data) - 200),
    "another kind": lambda data: b"[1, 2]",
}


@pytest.fixture(scope="module")
def used_home(tmp_path_factory):
    """A rule, a labelled report and their caches."""
    folder = tmp_path_factory.mktemp("used-home")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("JTRIAGE_HOME", str(folder))
        add_rule("gadget")
        report = thread(("ann", failure("the xylophone cog of the main drive slipped")))
        assert CliRunner().invoke(main, ["kb", "label", report, "gadget-broke"]).exit_code == 0
    return folder


@pytest.fixture
def stored(used_home, home):
    """The bytes of the database in this test's copy of that folder."""
    shutil.copytree(used_home, home)
    assert [finding.cause for finding in analyze(LOG).findings] == CAUSES
    return paths.database().read_bytes()


def scan(*wrapper):
    done = subprocess.run([*wrapper, *SCAN], input=LOG.encode(), capture_output=True, check=False)
    if done.returncode == 99:
        pytest.skip("a tmpfs cannot be mounted here")
    assert (done.returncode, done.stderr) == (1, b"")
    report = json.loads(done.stdout)
    return [each["cause"] for each in report["findings"]], [each["id"] for each in report["notices"]]


@pytest.mark.parametrize("state", SPOIL)
def test_a_full_or_read_only_disk(state, stored, tmp_path):
    if not shutil.which("unshare") or subprocess.run(["unshare", "-rm", "true"], check=False).returncode:
        pytest.skip("needs a private mount namespace")
    (disk := tmp_path / "disk").mkdir()
    (after := tmp_path / "after").mkdir()
    script = ON_TMPFS.format(spoil=SPOIL[state])
    assert scan("unshare", "-rm", "sh", "-c", script, "sh", disk, after) == (CAUSES, [])
    assert (after / "jtriage.sqlite").read_bytes() == stored


@pytest.mark.parametrize("damage", DAMAGE)
def test_damaged_caches(damage, stored):
    assert user_path().is_file()
    for path in paths.caches().iterdir():
        path.write_bytes(DAMAGE[damage](path.read_bytes()))
    causes, notices = scan()
    assert (causes, len(notices)) == (CAUSES, 1)
    assert paths.database().read_bytes() == stored


@pytest.mark.parametrize("damage", ["cut", "overwritten", "another kind"])
def test_a_damaged_database_is_named_and_left_as_it_is(damage, stored):
    paths.database().write_bytes(damaged := DAMAGE[damage](stored))
    report = analyze(LOG)
    assert report.headline.cause == "matmul-shape-mismatch"
    assert [notice.id for notice in report.notices] == ["labels-unreadable"]
    assert paths.database().read_bytes() == damaged


def test_ten_scans_at_once_with_no_caches(stored):
    shutil.rmtree(paths.caches())
    with ThreadPoolExecutor(10) as pool:
        assert list(pool.map(lambda _: scan(), range(10))) == [(CAUSES, [])] * 10
    assert paths.database().read_bytes() == stored
    assert list(paths.caches().glob("*.tmp")) == []
