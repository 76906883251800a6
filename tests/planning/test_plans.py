import json
import subprocess

import pytest
from click.testing import CliRunner

from jtriage.cli import main
from jtriage.model.language import verbatim
from jtriage.model.observed import Measurement, Observed
from jtriage.pipeline import Options, diagnose
from jtriage.planning import book
from jtriage.planning.described import described
from jtriage.planning.planner import plan_for
from jtriage.rules import load_rulebook

WORKING = {"os": "linux", "jittor": "1.3.11.0", "python": "3.10.4", "numpy": "1.26.4", "compiler": "g++"}
WORKING |= {"compiler_version": "11.4.0", "cuda": False, "gpu_visible": False}
CARD = {
    "cuda": True,
    "gpu_visible": True,
    "arch": (86,),
    "driver_cuda": "12.4",
    "nvcc": "11.8.89",
    "cudnn": "8.9",
}


def here(facts, **surroundings):
    observed = Observed(measurements=(Measurement(verbatim("All"), verbatim("found"), WORKING | facts),))
    return diagnose(observed, Options("en", surroundings=surroundings)).plan


def commands(plan):
    return "\n".join(step.command or step.text for step in plan.steps[:-1])


def run(*arguments):
    return CliRunner().invoke(main, ["plan", *arguments])


@pytest.mark.parametrize("facts", [{}, CARD])
def test_a_machine_that_works_gets_only_the_check(facts):
    (check,) = here(facts).steps
    assert ("use_cuda=1" in check.command) is bool(facts)
    assert "jittor.test" not in check.command


def test_the_toolkit_and_the_python_stay_when_a_compiler_will_do():
    plan = here(CARD | {"compiler_version": "13.2.0"}, root=True, apt=True)
    assert (plan.python, plan.cuda, plan.compiler) == ("3.10", "11.8", "g++ 11")


def test_without_root_the_compiler_and_the_python_are_condas():
    done = commands(here({"compiler_version": "4.8.5"}, root=False, conda_found=True))
    assert "apt" not in done
    assert "python=3.10" in done
    assert "gxx_linux-64=10" in done


def test_a_toolkit_without_a_driver_is_hidden():
    plan = here({"cuda": True, "nvcc": "12.2.140", "cudnn": "8.9"})
    assert commands(plan).startswith('export nvcc_path=""')
    assert any("cluster" in each for each in plan.assumed)


def test_driver_610_gets_no_download():
    done = commands(here(CARD | {"driver_cuda": "13.3", "nvcc": "13.0.88"}))
    assert "install_cuda" not in done
    assert "cuda-version=12.2" in done


def test_wsl_is_shown_the_drivers_library():
    assert "/usr/lib/wsl/lib" in commands(here(CARD | {"cudnn": "9.1"}, wsl=True))


def test_the_driver_changes_only_when_nothing_else_works_and_only_with_root():
    old = CARD | {"arch": (90,), "driver_cuda": "11.4", "nvcc": "11.2.152", "compiler_version": "9.4.0"}
    assert "Update the NVIDIA driver" in commands(here(old, root=True))
    assert "administrator" in here(old, root=False).blocked


def test_a_fault_that_no_version_clears_comes_first():
    plan = here({"cache_has_room": False, "numpy": "2.1.0"})
    assert len(plan.steps) == 3
    assert plan.steps[1].command == "python -m pip install numpy==1.26.4"


def test_a_system_python_without_jittor_gets_a_venv():
    done = commands(here({"jittor": None, "numpy": None, "jittor_installed": False}, venv=False))
    assert done.startswith("python3 -m venv")
    assert done.endswith("jittor==1.3.11.0 numpy==1.26.4")


def test_variables_hold_in_this_terminal_and_the_next(tmp_path):
    (step,) = here({"compiler_version": "15.1.0"}).steps[:-1]
    script = f'{step.command}\necho "$cc_flags"\ncc_flags=-g; . ~/.bashrc; echo "$cc_flags"'
    variables = {"HOME": str(tmp_path), "cc_flags": "-g", "PATH": "/usr/bin:/bin"}
    shown = subprocess.run(["bash", "-c", script], env=variables, capture_output=True, text=True, check=True)
    assert shown.stdout.splitlines() == ["-g --include=cstdint -Wno-template-body"] * 2


@pytest.mark.parametrize(
    ("shell", "line"), [("cmd", 'set "nvcc_path="'), ("powershell", "$env:nvcc_path=$null")]
)
def test_windows_is_spoken_to_in_its_shell(shell, line):
    plan = plan_for(described("windows", gpu="1080ti")._replace(shell=shell), load_rulebook(), "en")
    assert plan.jittor == "1.3.7.16"
    assert line in commands(plan)
    assert "export" not in commands(plan)


def test_a_notebooks_cells_are_python():
    machine = described("linux", gpu="t4", driver_cuda="13.3", python="3.8", root=False)
    plan = plan_for(machine._replace(shell="notebook"), load_rulebook(), "en")
    lines = [line for step in plan.steps for line in (step.command or "").split("\n")]
    compile("\n".join(line for line in lines if not line.startswith(("!", "%"))), "cell", "exec")
    assert any(line.startswith('os.environ["nvcc_path"]') for line in lines)
    assert "Restart" in plan.steps[-2].text


def test_both_languages_have_the_same_fields():
    texts = [*book.steps().values()]
    texts += [text for name in ("change", "assumed", "blocked") for text in book.phrases(name).values()]
    for text in texts:
        en, zh = ({part.partition("}")[0] for part in each.split("{")[1:]} for each in (text.en, text.zh))
        assert en == zh, text.en


def test_json_is_a_report_and_a_blocked_plan_exits_with_1():
    result = run("--os", "linux", "--gpu", "RTX 5090", "--compiler", "g++-12", "--format", "json")
    plan = json.loads(result.stdout)["plan"]
    assert (result.exit_code, plan["cuda"]) == (1, None)
    assert "sm_120" in plan["blocked"]
    assert 'export nvcc_path=""' in plan["steps"][-2]["command"]


@pytest.mark.parametrize("form", ["text", "markdown"])
def test_every_command_is_printed_whole(form):
    result = run("--os", "macos", "--python", "3.9", "--format", form, "--lang", "zh")
    plan = plan_for(described("macos", python="3.9"), load_rulebook(), "zh")
    assert result.exit_code == 0
    assert all(line in result.stdout for step in plan.steps for line in step.command.split("\n"))


@pytest.mark.parametrize(
    "option", ["--gpu=voodoo", "--python=3.9; rm x", "--driver-cuda=550.54", "--compiler=g++", "--gpu=4090"]
)
def test_a_value_that_makes_no_sense_is_refused(option):
    result = run("--os", "macos" if option == "--gpu=4090" else "linux", option)
    assert (result.exit_code, result.stdout) == (2, "")
