import pytest

from jtriage.intake import read
from tests.intake.samples import TRACEBACK, banner, spans
from tests.samples import RUNS

DIAGNOSTIC = "/home/user/.cache/jittor/jit/op.cc:56:3: error: invalid operands\n"
RESTART = "[i 0301 08:15:02.000003 20 install_cuda.py:81] restart /usr/bin/python ['main.py']\n"
LOCK = "[i 0301 09:00:00.000001 20 lock.py:85] Create lock file:/home/user/.cache/jittor/jittor.lock\n"
ELSEWHERE = TRACEBACK.replace("/home/user", "/home/other")
ON_WINDOWS = TRACEBACK.replace("/home/user/project/", "D:\\project\\")


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        pytest.param([banner(), TRACEBACK, banner(), TRACEBACK], [(1, 6), (7, 12)], id="new-banner"),
        pytest.param(
            [banner(), "loss 0.1\n", banner(), TRACEBACK], [(1, 3), (4, 9)], id="after-a-healthy-run"
        ),
        pytest.param([banner(), TRACEBACK, LOCK, banner()], [(1, 6), (7, 9)], id="first-import"),
        pytest.param([banner(), RESTART, banner(time="08:16:00"), TRACEBACK], [(1, 9)], id="restart"),
        pytest.param([banner() * 4, TRACEBACK], [(1, 12)], id="mpi-ranks"),
        pytest.param([banner(), banner("1.3.9.14")], [(1, 2), (3, 4)], id="two-releases"),
        pytest.param([DIAGNOSTIC, banner(), TRACEBACK], [(1, 7)], id="buffered-banner"),
        pytest.param([TRACEBACK, "I get the same:\n", ELSEWHERE], [(1, 4), (5, 9)], id="another-home"),
        pytest.param([TRACEBACK, "我也遇到了\n", ON_WINDOWS], [(1, 4), (5, 9)], id="another-system"),
        pytest.param([banner(), "and then I see\n", TRACEBACK], [(1, 7)], id="same-machine"),
        pytest.param([DIAGNOSTIC, "然后是报错：\n", ELSEWHERE], [(1, 6)], id="compiler-then-traceback"),
        pytest.param([TRACEBACK, "user@host:~$ python b.py\n", TRACEBACK], [(1, 4), (5, 9)], id="prompt"),
        pytest.param(
            [TRACEBACK, "显卡是 3090\n\n换了版本之后：\n", banner()],
            [(1, 6), (7, 9)],
            id="prose-before-and-after",
        ),
        pytest.param(
            [TRACEBACK, "a commented on May 3\nTry again.\nb commented on May 4\n", TRACEBACK],
            [(1, 4), (5, 6), (7, 11)],
            id="post-headers",
        ),
        pytest.param(["报错如下\n", banner(), "1\n2\n", TRACEBACK], [(1, 9)], id="printed-numbers"),
        pytest.param(["只有文字，没有日志\n"], [(1, 1)], id="prose-alone"),
    ],
)
def test_runs(parts, expected):
    assert spans("".join(parts)) == expected


@pytest.mark.parametrize(
    ("thread", "expected"),
    [
        ("000", [(1, 133), (134, 141), (142, 167)]),
        ("001", [(1, 198)]),
        ("002", [(1, 85), (86, 89), (90, 130), (131, 139), (140, 217), (218, 224)]),
        ("003", [(1, 45)]),
        ("004", [(1, 10), (11, 14), (15, 18), (19, 102), (103, 105)]),
    ],
)
def test_threads(real_logs, thread, expected):
    assert spans(real_logs[f"thread-{thread}"]) == expected


def test_the_output_of_one_process_is_one_segment():
    for path in RUNS:
        assert len(read(path.read_bytes()).segments) == 1, path.name
