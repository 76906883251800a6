"""How a run ended decides its status. The endings are model-written, after each program's own wording."""

import pytest

from jtriage import analyze, pipeline

BANNER = (
    "[i 0102 03:04:05.678901 12 compiler.py:956] Jittor(1.3.9.14) src: /venv/site-packages/jittor\n"
    "[i 0102 03:04:06.678901 12 jit_compiler.cc:28] Load cc_path: /usr/bin/g++\n"
)
MEMORY, TIME, STOPPED = "host-out-of-memory", "job-time-limit", "job-stopped"
CANCELLED = "slurmstepd-n1: error: *** STEP 7.0 ON n1 CANCELLED AT 2025-03-01T10:00:00"
ENDINGS = {
    MEMORY: [
        "[2025-03-01T10:00:00.120] error: Detected 2 oom_kill events in StepId=7.batch. Some were OOM Killed.",
        "srun: error: n1: tasks 0-3: Out Of Memory",
        "srun: error: n1: task 0: Killed",
        f"slurmstepd: error: Job 7 exceeded memory limit (9 > 8), being killed\n{CANCELLED} ***",
        "/var/spool/slurmd/job7/slurm_script: line 12:  4242 Killed                  python train.py",
        "State: OUT_OF_MEMORY (exit code 0)",
        "=>> PBS: job killed: mem 9000000kb exceeded limit 8000000kb",
        "TERM_MEMLIMIT: job killed after reaching LSF memory usage limit.\nExited with exit code 137.",
        "=   BAD TERMINATION OF ONE OF YOUR APPLICATION PROCESSES\n=   EXIT CODE: 9\n"
        "YOUR APPLICATION TERMINATED WITH THE EXIT STRING: Killed (signal 9)",
        "Primary job  terminated normally, but 1 process returned\na non-zero exit code.\n"
        "mpirun noticed that process rank 1 with PID 0 on node n1 exited on signal 9 (Killed).",
        "ERROR:torch.distributed.elastic.multiprocessing.api:failed (exitcode: -9) local_rank: 0 (pid: 42)",
        '        "OOMKilled": true,',
        "train-x7   0/1   OOMKilled   0   5m",
        "3f2a   jittor   python   5 minutes ago   Exited (137) 2 minutes ago   train",
        "command terminated with exit code 137",
        "train.service: A process of this unit has been killed by the OOM killer.",
        "train.service: Main process exited, code=killed, status=9/KILL",
        "[8123.4] Out of memory: Killed process 42 (python) total-vm:9kB, anon-rss:8kB",
        "[1]    42 killed     python train.py",
        "[1]+  已杀死               nohup python train.py",
        "fish: Job 1, 'python train.py' terminated by signal SIGKILL (Forced quit)",
        "Process finished with exit code 137 (interrupted by signal 9: SIGKILL)",
        "进程已结束,退出代码137",
        "您的会话因使用了所有可用 RAM 而崩溃。",
        "Your notebook tried to allocate more memory than is available. It has restarted.",
        'earlyoom: sending SIGTERM to process 42 uid 1000 "python": badness 900',
        "ERROR: Job failed: exit code 137",
        "Error: Process completed with exit code 137.",
        "exit status 137",
        "prterun noticed that process rank 0 with PID 42 on node n1 exited on\nsignal 9 (Killed).",
        "容器内存超限，进程已被终止",
    ],
    TIME: [
        f"{CANCELLED} DUE TO TIME LIMIT ***\nsrun: Job step aborted: Waiting up to 32 seconds for job step",
        "=>> PBS: job killed: walltime 3620 exceeded limit 3600",
        "TERM_RUNLIMIT: job killed after reaching LSF run time limit.",
        "timeout: sending signal TERM to command ‘python’",
        "任务运行超时，已被系统终止",
    ],
    STOPPED: [
        f"{CANCELLED} ***\nsrun: error: n1: task 0: Terminated",
        f"{CANCELLED} DUE TO PREEMPTION ***",
        f"{CANCELLED} DUE TO NODE FAILURE, SEE SLURMCTLD LOG FOR DETAILS ***",
        "TERM_OWNER: job killed by owner.",
        "Gracefully stopping... (press Ctrl+C again to force)\ntrain-1 exited with code 137",
        "已终止",
        "Hangup",
        "train-1 exited with code 143",
        "实例已关机",
    ],
    None: [
        "srun: error: n1: task 0: Exited with exit code 1",
        "srun: error: n1: task 0: Segmentation fault (core dumped)",
        "train-1 exited with code 1",
        "Process finished with exit code -1073740791 (0xC0000409)",
        "[Done] exited with code=3221225477 in 4.2 seconds",
        "[1]+  Exit 1                  nohup python train.py",
        "The Kernel crashed while executing code in the current cell or a previous cell.",
        "The kernel for a.ipynb appears to have died. It will restart automatically.",
        "内核似乎挂掉了，它很快将自动重启。",
        "Your session crashed for an unknown reason.",
        "[runner] worker 3 died unexpectedly",
        "Job 42 was aborted by the platform\nCleaning up the workspace",
        "2025-03-01 10:00:00 ERROR training stopped by the watchdog",
        "训练任务异常退出",
        "error waiting for container: unexpected EOF",
        "^C",
    ],
}
HARMLESS = [
    "Finished with 0 errors",
    "test error rate 0.031",
    "early stopping: terminated",
    "12 passed, 0 failed",
    "failed: 0, skipped: 2",
    "Training terminated normally",
    "episode 9 terminated after 200 steps",
    "Saved figures to out/failed_cases",
    "训练完成，失败 0 个",
    "train-1 exited with code 0",
    '"OOMKilled": false,',
    "Reached max steps, terminating",
    "All workers terminated",
    "kernel size 3, timeout 30",
    "Why was my other job killed?",
]


def work(steps):
    return "".join(f"epoch 1 step {step} loss 0.{90 - step % 80}\n" for step in range(steps))


def traceback(function, ending):
    return (
        f'Traceback (most recent call last):\n  File "train.py", line 7, in {function}\n    go()\n{ending}\n'
    )


DISK = "OSError: [Errno 28] No space left on device"
CAUGHT, UNCAUGHT = traceback("save", DISK), traceback("<module>", DISK)
FATAL = traceback("<module>", "MemoryError")


def verdict(report):
    return report.status, report.headline and report.headline.cause


@pytest.mark.parametrize(("ending", "cause"), [(each, cause) for cause in ENDINGS for each in ENDINGS[cause]])
def test_an_announced_ending_gives_its_cause(ending, cause):
    report = analyze(BANNER + work(2) + ending)
    assert verdict(report) == ("diagnosed" if cause else "unexplained", cause)
    assert len(report.failures) == 1
    assert [ask.id for ask in report.ask] != ["failing-code"] or report.runs[0].failures[0].phase == "signal"


@pytest.mark.parametrize("last_line", HARMLESS)
def test_a_healthy_last_line_is_no_failure(last_line):
    assert verdict(analyze(BANNER + work(2) + last_line)) == ("healthy", None)


@pytest.mark.parametrize("ending", [f"{CANCELLED} DUE TO TIME LIMIT ***", "Killed", "Terminated"])
def test_an_ending_just_after_an_error_is_its_consequence(ending):
    assert [each.cause for each in analyze(BANNER + UNCAUGHT + ending).findings] == ["disk-full"]


@pytest.mark.parametrize(
    "log",
    [
        CAUGHT + work(2),
        UNCAUGHT + work(3) + "Training finished",
        UNCAUGHT + "Retrying in 5 seconds\n" + work(2),
        UNCAUGHT + work(1) + "Process finished with exit code 0",
        (CAUGHT + work(1)) * 5,
        work(2) + "Exception ignored in: <function Log.__del__ at 0x7f>\n" + traceback("__del__", DISK),
        "urllib.error.URLError: <urlopen error timed out>\n下载失败，正在重试\n" + work(4),
    ],
)
def test_an_error_that_the_program_went_on_from_leaves_it_healthy(log):
    report = analyze(BANNER + log)
    assert (report.status, report.failures) == ("healthy", ())
    assert [notice.id for notice in report.notices] == ["error-survived"]


@pytest.mark.parametrize(
    "after",
    [
        work(4),  # standard output, pasted after standard error
        work(10) + "Process finished with exit code 1",
        "\nOn another disk it works:\n" + work(10) + "done",
        "\n换成另一块盘就正常：\n" + work(10) + "done",
        "$ python train.py --out /data\n" + work(10) + "done",
        BANNER.replace("03:04", "03:09") + work(10) + "done",
    ],
)
def test_work_that_is_not_the_same_process_going_on_leaves_the_failure(after):
    assert verdict(analyze(BANNER + work(2) + UNCAUGHT + after)) == ("diagnosed", "disk-full")


@pytest.mark.parametrize("ending", [FATAL, "Killed"])
@pytest.mark.parametrize(
    "before",
    [CAUGHT + work(3), (CAUGHT + work(1)) * 1000, CAUGHT * 3000, UNCAUGHT * 1000, (CAUGHT + work(200)) * 300],
    ids=["once", "each step", "past the limit", "at the top level", "sieved"],
)
def test_the_fatal_failure_leads_whatever_was_caught_before(before, ending):
    if ending == "Killed":
        before += work(10)
    report = analyze(BANNER + work(1) + before + ending)
    assert [each.cause for each in report.findings] == [MEMORY]


def test_the_first_failure_leads_where_the_next_follows_from_it():
    assert analyze(BANNER + UNCAUGHT * 8 + FATAL).headline.cause == "disk-full"


@pytest.mark.parametrize(("status", "expected"), [(0, "healthy"), (3, "unexplained")])
def test_the_exit_status_decides(status, expected):
    observed = pipeline.observe(BANNER + UNCAUGHT + "bye" if status == 0 else work(3), exit_status=status)
    report = pipeline.diagnose(observed, pipeline.Options())
    assert (report.status, report.findings) == (expected, ())


@pytest.mark.parametrize(
    ("log", "asks"),
    [
        ("Aborted (core dumped)", ["doctor"]),
        ("The kernel appears to have died.", ["outside-notebook"]),
        (work(2) + "train-1 exited with code 1", ["whole-log"]),
        (traceback("<module>", "ValueError: no such split"), ["own-code"]),
    ],
)
def test_the_question_suits_the_ending(log, asks):
    assert [ask.id for ask in analyze(BANNER + log).ask] == asks


@pytest.mark.parametrize(
    ("alarm", "status"),
    [
        ("Download failed: <urlopen error timed out>", "healthy"),
        ("cudaErrorMemoryAllocation, so this batch is left out", "healthy"),
        ("step 1, loss = nan {'hold_vars': 13}", "diagnosed"),
    ],
)
def test_an_alarm_before_more_work_is_a_warning_unless_it_spoils_the_work(alarm, status):
    report = analyze(f"{BANNER}{alarm}\n{work(6)}")
    assert report.status == status
    assert report.findings


def test_work_alone_does_not_clear_the_last_traceback_since_another_rank_may_print_it():
    assert verdict(analyze(BANNER + work(2) + UNCAUGHT + work(10))) == ("diagnosed", "disk-full")
