from jtriage.evaluation.baseline import Bm25
from jtriage.pipeline import observe
from jtriage.similar.entries import entries_of
from tests.similar.logs import own_report

BANNER = "[i 0301 10:00:00.000001 64 compiler.py:956] Jittor(1.3.9.14) src: /opt/shared/env/lib/jittor\n"


def test_matches_the_error_and_not_the_banner():
    reports = [
        own_report("same-machine", BANNER + "KeyError: 'label'", cause="not-jittor"),
        own_report("same-error", "OSError: No space left on device", cause="disk-full"),
    ]
    baseline = Bm25(entries_of(reports, observe))
    assert baseline.causes_like(BANNER + "No space left", 3) == ["disk-full"]
