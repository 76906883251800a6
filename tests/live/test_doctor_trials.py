"""The trials, the driver and the card, on made-up machines; and the record of doctor on real toolchains."""

import pytest

from jtriage.live.doctor.display import render_checkup
from jtriage.live.doctor.machine import CannotTellError
from jtriage.model.language import verbatim
from jtriage.processes import Finished
from tests.live.machines import add_card, add_toolkit, compiler_failing, healthy_machine
from tests.live.packages import COMPILER_PY, write
from tools import doctor_agreement

CL = "home/.cache/jittor/msvc/VC/_/_/_/_/_/bin/cl.exe"
CL_BANNER = "Microsoft (R) C/C++ Optimizing Compiler Version 19.29.30133 for x64"
NO_CSTDINT = "/env/jittor/src/types.h:22:9: error: 'uint8_t' does not name a type\n"
UNHEARD_OF = "/env/jittor/src/node.h:7:1: error: the moon is in the wrong phase\n    7 | moon;\n"
AT_HOME = {"shell": "bash", "root": True, "apt": True, "conda_found": True}


@pytest.fixture
def linux(tmp_path):
    return healthy_machine(tmp_path)


@pytest.fixture
def cuda(linux):
    add_card(linux, 86, "12.4")
    add_toolkit(linux, "12.4")
    return linux


def command_for(machine, file):
    machine.commands.clear()
    machine.checkup()
    (command,) = (each for each in machine.commands if len(each) > 1 and each[1].endswith(file))
    return command


def patch(machine, old, new):
    assert old in COMPILER_PY
    write(machine.root / "site/jittor/compiler.py", COMPILER_PY.replace(old, new))


def test_doctor_agrees_with_the_matrix_on_real_toolchains():
    verdicts = list(doctor_agreement.verdicts())
    assert [each for each in verdicts if not each.agrees] == []
    assert min(sum(each.failed == failed for each in verdicts) for failed in (True, False)) >= 20


def test_a_trial_has_the_users_flags_and_headers_but_not_the_linkers(linux):
    command = command_for(linux.but(variables={"cc_flags": "-DA='b c'"}), "py_var_tracer.cc")
    assert {"-DA=b c", "-std=c++14", f"-I{linux.root / 'base/include'}", "-fsyntax-only"} <= set(command)
    assert not {"-ldl", "-shared"} & set(command)


def test_following_the_flags_changes_nothing_in_the_install(cuda):
    before = set((cuda.root / "site").rglob("*"))
    assert cuda.checkup().notices == ()
    assert set((cuda.root / "site").rglob("*")) == before


def test_the_kernel_is_for_the_card_as_far_as_the_installed_release_goes(cuda):
    add_card(cuda, 120, "12.8")
    add_toolkit(cuda, "12.8")
    assert "-code=sm_90" in command_for(cuda, "kernel.cu")
    assert cuda.causes() == {"built-for-wrong-gpu-arch"}
    patch(cuda, "max_arch = 90", "max_arch = 120")
    assert "-code=sm_120" in command_for(cuda, "kernel.cu")
    assert cuda.causes() == set()


def test_cuda_archs_must_fit_the_card(cuda):
    assert cuda.but(variables={"cuda_archs": "80"}).causes() == set()
    assert cuda.but(variables={"cuda_archs": "75"}).causes() == {"built-for-wrong-gpu-arch"}


def test_nvcc_flags_do_not_reach_the_cores_own_cuda_file(cuda):
    refusal = "crt/host_config.h:143:2: error: #error -- unsupported GNU version! gcc versions later than 13"
    version, flag = cuda.programs["nvcc"], "-allow-unsupported-compiler"
    cuda.programs["nvcc"] = lambda c: (
        Finished(0, version) if {flag, "--version"} & set(c) else Finished(1, refusal)
    )
    assert cuda.but(variables={"nvcc_flags": flag}).causes() == {"compiler-too-new-for-nvcc"}
    patch(cuda, "-x cu", f"-x cu {flag}")
    assert cuda.but(variables={"nvcc_flags": "-O2"}).causes() == set()


def test_a_compiler_that_the_tables_refuse_is_judged_by_what_it_does(linux):
    linux.programs["g++"] = "g++ (GCC) 15.2.0"
    assert linux.causes() == set()
    compiler_failing(linux, "g++", "data.cc", NO_CSTDINT)
    (finding,) = linux.checkup().findings
    assert (finding.cause, finding.confidence) == ("compiler-too-new-for-jittor", "certain")
    assert finding.evidence[0].text == NO_CSTDINT.strip()


def test_a_patched_install_on_cuda_13_and_cudnn_9_is_not_condemned(linux):
    add_card(linux, 90, "13.0")
    add_toolkit(linux, "13.0", cudnn=9)
    assert linux.causes() == {"cudnn9-unsupported"}
    write(linux.root / "usr/local/cuda/lib64/libcudnn_ops_infer.so")
    assert linux.causes() == set()


def test_a_failure_stands_though_the_tables_see_none(cuda):
    error = "std_function.h:435:145: error: parameter packs not expanded with '...':"
    compiler_failing(cuda, "nvcc", "kernel.cu", f"/usr/include/c++/9/bits/{error}")
    assert cuda.checkup().failed
    assert f"FAIL  Trial: kernel    {error}" in render_checkup(cuda.checkup(), "text", width=200)


@pytest.mark.parametrize("output_format", ["text", "markdown"])
def test_an_unknown_error_is_reported_with_its_line(linux, output_format):
    compiler_failing(linux, "g++", "data.cc", UNHEARD_OF)
    report = linux.checkup()
    assert (report.status, report.failures[0].text) == ("unexplained", UNHEARD_OF.split("\n")[0])
    text = render_checkup(report, output_format)
    assert "Jittor will not work here" in text
    assert UNHEARD_OF.strip() in text


def test_a_trial_that_runs_out_of_time_leaves_the_tables_to_answer(linux):
    def slow(command):
        if "-fsyntax-only" in command:
            raise CannotTellError(verbatim("no answer"))
        return Finished(0, "g++ (GCC) 15.2.0")

    linux.programs["g++"] = slow
    report = linux.checkup()
    assert (report.headline.cause, report.headline.confidence) == ("compiler-too-new-for-jittor", "likely")
    assert "Nothing was compiled" in render_checkup(report, "text", width=200)


@pytest.mark.parametrize(("file", "text"), [("compiler.py", "def ("), ("utils/data.gz", "no gzip")])
def test_files_that_cannot_be_read_give_a_notice(linux, file, text):
    write(linux.root / "site/jittor" / file, text)
    assert [notice.id for notice in linux.checkup().notices] == ["not-checked"]


def test_no_shell_substitution_reaches_a_compiler(cuda):
    report = cuda.but(variables={"nvcc_flags": "$(date)"}).checkup()
    assert [notice.id for notice in report.notices] == ["not-checked"]
    assert not any("$(date)" in command for command in cuda.commands)


def test_windows_tries_the_cl_that_jittor_downloaded(tmp_path):
    windows = healthy_machine(tmp_path, "windows").but(jittor="1.3.9.14")
    windows.install(CL, CL_BANNER)
    command = command_for(windows, "data.cc")
    assert {"-Zs", "-FI", "-std:c++17", f"-I{tmp_path / 'home/.cache/jittor/msvc'}/VC/include"} <= set(
        command
    )
    assert "python3.lib" not in command
    assert windows.causes() == set()
    error = "error C2440: 'type cast': cannot convert from 'void (__cdecl jittor::Node::* )(void)' to 'x'"
    compiler_failing(windows, "cl.exe", "data.cc", f"data.cc\n{tmp_path}/data.cc(421): {error}")
    assert (windows.checkup().headline.cause, windows.checkup().headline.run) == ("msvc-data-cc-cast", 1)


def test_a_command_line_that_cl_refuses_is_no_verdict(tmp_path):
    windows = healthy_machine(tmp_path, "windows")
    windows.install(CL, CL_BANNER)
    compiler_failing(
        windows, "cl.exe", "data.cc", "cl : Command line error D8004 : '/FI' requires an argument"
    )
    assert (windows.checkup().status, len(windows.checkup().notices)) == ("healthy", 1)


def test_the_libraries_are_those_that_the_release_loads(cuda):
    (cuda.root / "usr/local/cuda/lib64/libcufft.so").unlink()
    assert cuda.causes() == {"cuda-library-not-found"}
    assert cuda.but(variables={"conv_opt": "1"}).causes() == set()


@pytest.mark.parametrize(
    ("free", "severities"), [((200,), ["error"]), ((700,), ["warning"]), ((4000, 0), []), (("[N/A]",), [])]
)
def test_the_first_card_needs_room(cuda, free, severities):
    add_card(cuda, 86, "12.4", free)
    found = [(each.cause, each.severity) for each in cuda.checkup().findings]
    assert found == [("cuda-out-of-memory", severity) for severity in severities]
    assert cuda.but(variables={"nvcc_path": ""}).checkup().findings == ()


def test_a_large_card_needs_more_to_start(cuda):
    add_card(cuda, 90, "12.4", (500,), total=143771)
    assert [remedy.command for remedy in cuda.checkup().headline.remedies] == ["nvidia-smi"]
    add_card(cuda, 90, "12.4", (800,), total=143771)
    assert cuda.causes() == set()


def test_a_freer_card_is_pointed_out(cuda):
    add_card(cuda, 86, "12.4", (200, 6000))
    assert cuda.checkup().headline.evidence[0].text.endswith("another has 5.9 GiB free")


def test_with_driver_610_no_download_is_predicted(linux):
    add_card(linux, 86, "13.3")
    environment = linux.checkup().runs[0].environment
    assert (environment.driver_cuda, environment.nvcc) == ("13.3", None)
    assert (linux.causes(), linux.causes("warning")) == (set(), {"driver-version-unreadable"})
    assert linux.but(variables={"nvcc_path": ""}).checkup().findings == ()


def test_with_driver_610_a_downloaded_toolkit_is_dropped_until_it_is_named(linux):
    home = "home/.cache/jittor/jtcuda/cuda12.2_cudnn8_linux"
    add_card(linux, 86, "12.4")
    add_toolkit(linux, "12.2", home=home)
    assert linux.checkup().findings == ()
    add_card(linux, 86, "13.3")
    assert linux.causes() == {"driver-version-unreadable"}
    assert linux.but(variables={"nvcc_path": str(linux.root / home / "bin/nvcc")}).checkup().findings == ()
    add_toolkit(linux, "12.4")
    assert (linux.causes(), linux.causes("warning")) == (set(), {"driver-version-unreadable"})


@pytest.mark.parametrize("output_format", ["text", "markdown"])
def test_a_healthy_machine_ends_with_nothing_to_change(cuda, output_format):
    text = render_checkup(cuda.checkup(surroundings=AT_HOME), output_format)
    assert "Nothing needs to change" in text.partition("Plan")[2]


def test_the_plan_keeps_a_patched_install_and_changes_only_what_is_wrong(linux):
    add_card(linux, 90, "13.0")
    add_toolkit(linux, "13.0", cudnn=9)
    write(linux.root / "usr/local/cuda/lib64/libcudnn_ops_infer.so")
    linux.programs["g++"] = "g++ (GCC) 15.2.0"
    assert len(linux.checkup(surroundings=AT_HOME).plan.steps) == 1
    plan = linux.but(numpy="2.2.6").checkup(surroundings=AT_HOME).plan
    assert (plan.cuda, plan.compiler, plan.numpy) == ("13.0", "g++ 15.2.0", "1.26.4")
    assert not any("jittor==" in (step.command or "") for step in plan.steps)


def test_the_plan_replaces_a_compiler_that_failed_though_the_tables_accept_it(linux):
    linux.programs["g++"] = "g++ (GCC) 13.2.0"
    compiler_failing(linux, "g++", "data.cc", NO_CSTDINT)
    report = linux.checkup(surroundings=AT_HOME)
    assert report.plan.compiler == "g++ 12"
    assert "  Fix " not in render_checkup(report, "text")


def test_the_plan_promises_nothing_after_an_unknown_error(linux):
    compiler_failing(linux, "g++", "data.cc", UNHEARD_OF)
    report = linux.checkup(surroundings=AT_HOME)
    assert "unknown reason" in report.plan.blocked
    assert "Nothing needs to change" not in render_checkup(report, "text")
