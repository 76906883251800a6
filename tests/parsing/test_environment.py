import pytest

from jtriage.model.versions import satisfies
from tests.parsing.logs import BANNER, CACHE, PACKAGE, failed_command, record, run_of, traceback

ERROR = traceback("ValueError: no")


def environment(log):
    return run_of(log).environment


def test_the_cache_path_stands_in_for_the_banner():
    found = environment(f"{CACHE}/cu11.2.152_sm_61_75/jit/k_op.cc(4): error: expected a type")
    assert (found.jittor, found.jittor_range) == (None, ">=1.3.9,<1.3.10")
    assert (found.compiler, found.python, found.os) == ("g++ 9.4.0", "3.9.19", "linux")
    assert (found.nvcc, found.archs, found.cuda_enabled) == ("11.2.152", (61, 75), True)


def test_finding_nvcc_does_not_show_a_cuda_build():
    log = BANNER + record("i", "__init__.py:412", "Found nvcc(13.0.88) at /usr/bin/nvcc.\n")
    assert (environment(log).nvcc, environment(log).cuda_enabled) == ("13.0.88", None)
    assert environment(log + record("i", "jit_compiler.cc:31", "Load nvcc_path: ")).cuda_enabled is False


def test_the_banners_archs_outrank_a_commands():
    command = failed_command('"/cuda/nvcc" "a.cc" -arch=compute_80')
    assert environment(command).archs == (80,)
    assert environment(record("i", "init.cc:62", "Found cuda archs: [86,]\n") + command).archs == (86,)


def test_the_log_outranks_the_prose():
    found = environment("I use jittor 1.3.5.1 with python 3.7 and numpy 2.1.0 on Windows.\n" + BANNER)
    assert (found.jittor, found.python, found.os, found.numpy) == ("1.3.9.14", "3.9.19", "linux", "2.1.0")
    assert found.inferred == ("numpy",)


@pytest.mark.parametrize(
    ("prose", "archs"),
    [
        ("我的显卡是1080ti，请问怎么办", (61,)),
        ("I have an RTX 4090 here.", (89,)),
        ("我用 1080ti 不行，RTX 3070 可以。", ()),
        ("My images are 1080 pixels wide.", ()),
    ],
)
def test_a_card_named_in_prose(prose, archs):
    assert environment(f"{prose}\n{ERROR}").archs == archs


def test_advice_names_no_version_in_use():
    assert environment(f"{ERROR}\n建议您升级到 jittor 1.3.9.14。").jittor is None


def test_the_output_of_other_tools():
    found = environment(
        "| NVIDIA-SMI 535.54   Driver Version: 535.54   CUDA Version: 12.2 |\n"
        "|   0  Tesla V100-SXM2-32GB    Off | 00000000:01:00.0 Off |\n"
        "Cuda compilation tools, release 11.8, V11.8.89\njittor     1.3.8.5\nnumpy      2.0.1\n" + ERROR
    )
    assert (found.driver_cuda, found.archs, found.nvcc) == ("12.2", (70,), "11.8.89")
    assert (found.jittor, found.numpy) == ("1.3.8.5", "2.0.1")


def test_frames_give_the_system_python_and_project():
    found = environment(
        'File "D:\\JDet-master\\tools\\run.py", line 3, in main\n'
        'File "D:\\Python310\\lib\\site-packages\\jittor\\nn.py", line 9, in f\nValueError: no'
    )
    assert (found.os, found.python, found.project) == ("windows", "3.10", "JDet")


def test_facts_are_absent_where_unknown():
    assert environment(ERROR).facts == {}
    assert environment(BANNER).facts == {"machine": "x86_64", "odd_path": False}
    odd = environment(BANNER.replace("/home/u/venv", "/home/张三/miniconda3")).facts
    assert (odd["odd_path"], odd["conda"]) == (True, True)


def test_marks_date_a_log():
    marks = record("f", "executor.cc:686", "\n[Reason]: ") + record("f", "log.cc:608", "no")
    found = environment(marks)
    assert "jittor_range" in found.inferred
    assert satisfies("1.3.8.5", found.jittor_range)
    assert not satisfies("1.3.3.0", found.jittor_range)


def test_a_frame_of_jittors_dates_a_log_and_the_users_own_does_not():
    frame = '  File "{}/__init__.py", line 1871, in vtos\nValueError: no'
    dated = environment(frame.format(PACKAGE)).jittor_range
    assert satisfies("1.3.5.37", dated)
    assert not satisfies("1.3.11.0", dated)
    script = '  File "/home/u/homework/jittor/train.py", line 3, in main\n'
    own = '  File "/home/u/homework/jittor/nn.py", line 155, in matmul\nValueError: no'
    assert environment(own).jittor_range is not None
    assert environment(script + own).jittor_range is None


def test_a_mark_of_no_known_release_gives_no_range():
    assert (
        environment(record("f", "executor.cc:99999", "") + record("f", "log.cc:608", "no")).jittor_range
        is None
    )


@pytest.mark.parametrize(
    "output",
    [
        "| NVIDIA-SMI 610.43.02      KMD Version: 610.43.02     CUDA UMD Version: 13.3     |",
        "Driver Version      : 610.43.02\nCUDA Version        : 13.3",
        "Driver Version   : 610.43.02 [Deprecated; use KMD Version]\nCUDA Version     : 13.3 [Deprecated]",
    ],
)
def test_each_form_in_which_a_driver_states_its_cuda(output):
    found = environment(f"{output}\n{ERROR}")
    assert (found.driver_cuda, found.nvcc) == ("13.3", None)
