"""A made-up machine in a folder: real files where Jittor looks, and canned output in place of programs.

RECORDED_* is what those programs printed on a Windows PC, as posted on the Jittor forum. Every other
output here, the driver library's answers included, is made up.
"""

from dataclasses import dataclass, field, replace
from pathlib import Path

from jtriage.live.doctor.checkup import report_on
from jtriage.live.doctor.examination import observe
from jtriage.live.doctor.machine import Machine
from jtriage.live.interpreter import Interpreter
from jtriage.processes import Finished
from tests.live.packages import fake_packages, write

RECORDED_NVIDIA_SMI = """\
| NVIDIA-SMI 522.06 Driver Version: 522.06 CUDA Version: 11.8 |
|-------------------------------+----------------------+----------------------+
| 0 NVIDIA GeForce ... WDDM | 00000000:01:00.0 Off | N/A |
| N/A 48C P8 13W / N/A | 0MiB / 6144MiB | 0% Default |
"""
RECORDED_NVCC = """\
nvcc: NVIDIA (R) Cuda compiler driver
Copyright (c) 2005-2022 NVIDIA Corporation
Built on Wed_Sep_21_10:41:10_Pacific_Daylight_Time_2022
Cuda compilation tools, release 11.8, V11.8.89
Build cuda_11.8.r11.8/compiler.31833905_0
"""


@dataclass(frozen=True)
class FakeMachine(Machine):
    #: By file name: what the program prints, or a function from its command line to a `Finished`.
    programs: dict = field(default_factory=dict)
    answers: dict = field(default_factory=dict)
    commands: list = field(default_factory=list)

    def which(self, program):
        places = [Path(program)] if Path(program).is_absolute() else [self.root / "bin" / program]
        return next((str(place) for place in places if place.is_file()), None)

    def run(self, command, seconds=0):
        self.commands.append([str(word) for word in command])
        reply = self.programs.get(Path(command[0]).name) if self.which(command[0]) else None
        if reply is None:
            return Finished(127, f"{command[0]}: No such file or directory")
        return reply(command) if callable(reply) else Finished(0, reply)

    def ask(self, *question):
        return self.answers[question[0]]

    def install(self, place, reply):
        self.programs[write(self.root / place).name] = reply

    def but(self, **changes):
        return replace(self, interpreter=self.interpreter._replace(**changes))

    def checkup(self, lang="en", surroundings=None):
        return report_on(observe(self), lang, surroundings)

    def causes(self, severity="error"):
        return {finding.cause for finding in self.checkup().findings if finding.severity == severity}


def healthy_machine(root, system="linux"):
    """With no GPU. Windows has yet to download its compiler."""
    site = fake_packages(root / "site")
    interpreter = Interpreter(
        executable=str(root / "env/python"),
        version="3.9.18",
        system=system,
        processor="x86_64",
        bits=64,
        conda=False,
        home=str(root / "home"),
        encoding="utf-8",
        search_path=[str(root / "base")],
        extension_suffixes=[".cpython-39.so"],
        packages={package.name: str(package) for package in site.iterdir()},
        jittor="1.3.11.0" if system == "linux" else "1.3.8.5",
        numpy="1.26.4",
        variables={},
    )
    answers = {
        "gpus": {"driver": None, "cards": []},
        "find": {"name": "libgomp.so.1"},
        "load": {"error": None},
    }
    machine = FakeMachine("python", interpreter, root, root, answers=answers)
    include = write(root / "base/include/Python.h").parent
    write(include / "patchlevel.h", '#define PY_VERSION "3.9.18"')
    write(root / "base/libs/python39.lib")
    write(root / "proc/meminfo", "MemTotal: 16000000 kB\nMemAvailable: 12000000 kB\n")
    replies = {"--includes": f"-I{include} -I{include}\n", "--extension-suffix": ".cpython-39.so\n"}
    machine.install("env/python3.9-config", lambda command: Finished(0, replies[command[1]]))
    machine.install("bin/g++", "g++ (Ubuntu 9.4.0-1ubuntu1~20.04.2) 9.4.0\n")
    machine.install(
        "bin/clang++", "Apple clang version 14.0.3 (clang-1403.0.22.14.1)\nTarget: arm64-apple-darwin22.4.0\n"
    )
    return machine


def add_card(machine, arch, driver="11.8", free=(6000,), total=6144):
    """One for each figure of free memory. From CUDA 13.3 the driver words its version as 610 does."""
    cards = [["A card", arch, f"0000:0{number}:00.0"] for number in range(len(free))]
    machine.answers["gpus"] = {"driver": driver, "cards": cards}
    banner, stated = RECORDED_NVIDIA_SMI.replace("11.8", driver), driver
    if float(driver) >= 13.3:
        banner = banner.replace("Driver Version", "KMD Version").replace("CUDA Version", "CUDA UMD Version")
        stated += " [Deprecated; use CUDA UMD Version instead]"
    sizes = "".join(f"00000000:0{number}:00.0, {size}, {total}\n" for number, size in enumerate(free))
    replies = {1: banner, 3: sizes}
    machine.install(
        "bin/nvidia-smi",
        lambda command: Finished(
            0, f"CUDA Version : {stated}\n" if "-q" in command else replies[len(command)]
        ),
    )


def add_toolkit(machine, version="11.8", cudnn=8, home="usr/local/cuda"):
    machine.install(f"{home}/bin/nvcc", RECORDED_NVCC.replace("11.8", version))
    write(machine.root / home / "lib64/libcudart.so")
    for name in ("cublas", "cufft"):
        write(machine.root / home / f"include/{name}.h")
        write(machine.root / home / f"lib64/lib{name}.so")
    if cudnn == 8:
        write(machine.root / home / "lib64/libcudnn_ops_infer.so")
    if cudnn:
        write(machine.root / home / "lib64/libcudnn.so")
        write(machine.root / home / "include/cudnn.h")
        write(
            machine.root / home / "include/cudnn_version.h",
            f"#define CUDNN_MAJOR {cudnn}\n#define CUDNN_MINOR 1\n",
        )


def compiler_failing(machine, name, ending, message):
    """For a command with a word that has this ending."""
    version = machine.programs[name]

    def reply(command):
        fails = any(str(word).endswith(ending) for word in command)
        return Finished(1, message) if fails else Finished(0, version)

    machine.programs[name] = reply
